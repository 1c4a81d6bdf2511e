#pragma once

#include "config/project.h"

namespace anydelta {

/// Stores hold these digests: a change to what they cover makes each feed's next read full. `rules` are the feed's,
/// with its key resolved.
SettingsDigests digests_of(const FeedSettings& feed, const RowRules& rules, bool reads_file_by_file);

}  // namespace anydelta
