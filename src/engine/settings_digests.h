#pragma once

#include "config/project.h"

// A feed's state keeps these digests, so that a run notices which of its settings were edited. Stores hold them: a
// change to what they cover makes each feed's next read full.
namespace anydelta {

/// Changes whenever an edit changes which rows are read or what they mean.
std::string meaning_of(const FeedSettings& feed, const RowRules& rules);
/// Changes with the columns that are kept and their types.
std::string types_of(const RowRules& rules);
// `pattern` is that of the files under `pick = "each"`, and otherwise empty.
/// Changes when the rows come from another place.
std::string origin_of(const SourceSettings& source, const std::string& pattern);
/// Changes when the same bytes would give other rows, or the same files other names.
std::string spelling_of(const FileOptions& options, const std::string& pattern);

}  // namespace anydelta
