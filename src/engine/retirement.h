#pragma once

#include "config/project.h"

namespace anydelta {

/// Ends a feed, and removes what its method installed in the source. Its targets keep their rows, and so does the
/// store, unless `purge` is set. If the source cannot be reached the feed is retired all the same, and this throws; it
/// can be repeated. Returns what was done, in words.
Names retire_feed(const Project& project, FeedSettings settings, bool purge);

/// Takes a retired feed up again. Its next run compares in full.
void resume_feed(const Project& project, const FeedSettings& settings);

}  // namespace anydelta
