#pragma once

#include <string>

#include "dice.h"

namespace simulation {

struct Meddling {
  /// For the story; empty if there was no file to meddle with.
  std::string words;
  /// A delivered file has other bytes than before.
  bool damaged = false;
};

/// Copies, cuts or replaces one of the newest files in a followed directory, as a careless user or tool might.
Meddling meddle_in(const std::string& directory, Dice& dice);

}  // namespace simulation
