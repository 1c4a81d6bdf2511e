#pragma once

#include "base/text.h"

namespace anydelta {

/// What can be typed after some words.
struct CommandWords {
  struct Word {
    std::string text;
    std::string description;
    bool takes_value = false;
  };

  /// Empty for the program itself.
  Names path;
  std::vector<Word> commands;
  /// With their two dashes.
  std::vector<Word> flags;
};

/// `shell` is "bash", "zsh" or "fish". A command comes after its parent in `commands`.
std::string completion_script(const std::string& shell, const std::vector<CommandWords>& commands);

}  // namespace anydelta
