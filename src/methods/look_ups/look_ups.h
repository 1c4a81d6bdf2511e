#pragma once

#include "methods/read.h"

// Reads that ask the source for certain keys before they let a row be deleted.

namespace anydelta {

/// For a source that may skip a row: makes a full read look up each missing key before it is deleted.
std::unique_ptr<Read> confirm_deletes(std::unique_ptr<Read> read);
/// For a partial read, where the source can be read twice: looks up the key of each row that fails the feed's `where`,
/// before that deletes a stored one.
std::unique_ptr<Read> confirm_leavers(std::unique_ptr<Read> read, const SourceSettings& source);
/// Reads the rows that meet `where`, and leaves the feed's own method and its pointer alone.
std::unique_ptr<Read> repair(std::string where, const SourceSettings& source);

}  // namespace anydelta
