#pragma once

#include "config/project.h"

namespace anydelta {

/// How a feed or a target is doing.
struct Health {
  /// "new", a request's status, or for a target "behind".
  std::string status = "new";
  int64_t request = 0;
  /// For a feed, since its last green request; for a target, since the oldest request that it lacks.
  std::optional<Micros> age;
  /// Staged requests, or those that a target lacks.
  uint64_t waiting = 0;
  std::string error;
};

Health feed_health(const FeedView& view, Micros now);
Health target_health(const FeedView& view, const std::string& name, Micros now);
/// Whether the feed's last request, or the last delivery to one of its targets, failed.
bool has_failed(const Project& project, const std::string& feed);

}  // namespace anydelta
