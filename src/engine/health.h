#pragma once

#include "anydelta/reports.h"
#include "config/project.h"

namespace anydelta {

/// The one judge of health: how a feed and its targets are doing, by what the store says. For a pattern's own stanza,
/// it tells how the last look-up of its tables went.
api::FeedStatus feed_status(const Project& project, const FeedSettings& feed);

}  // namespace anydelta
