#pragma once

#include "config/project.h"

namespace anydelta {

/// The changes of some requests under one layout. It holds on to the files that they lie in.
struct ChangeSet {
  using Visit = std::function<bool(const Change&)>;

  std::string feed;
  Layout layout;
  std::vector<Request> requests;
  /// Output tells the requests apart.
  bool numbered = false;
  std::function<void(const Request&, const Visit&)> play;

  /// Of one request; by default the last green one.
  static ChangeSet of_request(const Project& project, const std::string& feed, std::optional<int64_t> number);
  static ChangeSet since(const Project& project, const std::string& feed, int64_t number);
  static ChangeSet between(const SourceSettings& old_source, const SourceSettings& new_source, const RowRules& rules,
                           const Resources& resources);
};

/// Throws a usage error if the feed has no such request.
Request require_request(const FeedView& view, int64_t number);

}  // namespace anydelta
