#pragma once

#include "anydelta/reports.h"
#include "config/project.h"

namespace anydelta {

using api::Tidied;

/// Drops from the change log what is older than `keep` and taken by every target, merges the image's segments if it
/// has grown many, or with `thoroughly` more than one, and removes the files that nothing lists.
Tidied tidy(const Project& project, const FeedSettings& settings, FeedWriter& writer, const Resources& resources,
            bool thoroughly);

/// Reads every file of a feed, and throws for the first that is missing or damaged.
void check_feed_files(const FeedView& view);

}  // namespace anydelta
