#pragma once

#include "anydelta/reports.h"
#include "config/project.h"

namespace anydelta {

/// How a feed and its targets are doing, by what the store says. `busy` tells that work on the feed is under way.
api::FeedStatus feed_status(const Project& project, const FeedSettings& feed, bool busy);

/// Whether the feed's last request, or the last delivery to one of its targets, failed.
bool has_failed(const Project& project, const std::string& feed);

}  // namespace anydelta
