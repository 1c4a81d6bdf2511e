#pragma once

#include "methods/method.h"

// A follower reads the directory targets of other feeds. It goes by their manifests alone: they tell which files count,
// which one holds a whole image, and what each one's bytes are.

namespace anydelta {

/// The files that manifests list and the feed has still to read. Throws if they would give wrong rows. Takes all files
/// of those directories out of `present`, and is unset if the feed follows no directory.
std::optional<std::vector<Batch>> followed_files(const RunContext& run, StringMap& present);

}  // namespace anydelta
