#pragma once

#include "engine/extraction.h"

namespace anydelta {

/// What one request reads: the whole source, or one new file, as under `pick = "each"`.
struct Input {
  FeedSettings settings;
  std::string name;
  /// For the method's state: which files count as done once this one is.
  MethodState done;
  Names notes;
};

Input one_file(const FeedSettings& settings, const std::string& name);

/// Empty if the source is a folder with nothing new. Adds a warning for each file that is passed over.
std::vector<Input> inputs_of(const FeedSettings& settings, const MethodState& state, const RunOptions& options,
                             Names& warnings);

}  // namespace anydelta
