#pragma once

#include "methods/method.h"

// Sources that are read file by file, each file in a request of its own.

namespace anydelta {

Batches in_turn(std::vector<Batch> batches);
Batch one_file(SourceSettings source, const std::string& name);

/// The files' names as the source's pattern spells them, each with its size and time.
StringMap present_files(SourceSettings source);

/// What becomes of a new file whose name sorts before one that is loaded.
enum class LateFiles : uint8_t { pass_over, read };
/// Those of the files that the feed has not read yet. Adds a warning for each that is passed over.
std::vector<Batch> unread_files(const RunContext& run, const StringMap& present, LateFiles late);

}  // namespace anydelta
