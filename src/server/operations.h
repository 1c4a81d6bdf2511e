#pragma once

#include <mutex>

#include "anydelta/project.h"
#include "base/clock.h"
#include "base/text.h"

namespace anydelta {

/// All that the monitor and the metrics tell about one feed.
struct WatchedFeed {
  api::FeedInfo info;
  api::Standing standing;
  api::FeedStatus status;
};

/// Runs a project's feeds by their schedules and on request, and remembers what came of it. Safe to share between
/// threads.
class Operations {
 public:
  struct Totals {
    uint64_t green = 0;
    uint64_t red = 0;
    api::Counts counts;
  };
  /// The end of the last thing that someone asked for.
  struct Result {
    /// Counts up from 1.
    uint64_t number = 0;
    std::string error;
  };

  /// `limits` are shared among the jobs. `report` is called on one thread at a time.
  Operations(const api::Project& project, unsigned jobs, const api::Limits& limits, api::Project::Report report);

  const api::Project& project() const { return project_; }
  /// Of one job.
  const api::Limits& limits() const { return limits_; }
  const api::Scheduler& scheduler() const { return scheduler_; }

  /// Throws 404 for an unknown feed.
  api::Feed feed(const std::string& name) const;
  /// A fault in the store turns the light red and is not thrown.
  WatchedFeed state(const std::string& name) const;
  /// Of the feeds of the project file, and those that its patterns have found.
  std::vector<WatchedFeed> states() const;
  /// Patterns that could not be looked up just now, with the cause.
  std::map<std::string, std::string> problems() const;
  /// Since the server started.
  std::map<std::string, Totals> totals() const;
  Result last_result(const std::string& feed) const;

  /// Has `work` done once the feed is free. Returns the number that its result will have. Throws 409 if something else
  /// is waiting.
  uint64_t submit(const std::string& feed, api::Scheduler::Work work);

 private:
  WatchedFeed state_of(const api::Feed& feed, const api::Standing& standing) const;
  void remember(const api::Outcome& outcome);

  api::Project project_;
  api::Limits limits_;
  mutable std::mutex mutex_;
  std::map<std::string, Totals> totals_;
  std::map<std::string, Result> results_;
  uint64_t submitted_ = 0;
  /// For each feed that is at work on request, the number that its result will have.
  std::map<std::string, uint64_t> acting_;
  /// Faults that came before any request could start, and when.
  std::map<std::string, std::pair<std::string, Micros>> early_faults_;
  api::Scheduler scheduler_;
};

}  // namespace anydelta
