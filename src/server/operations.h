#pragma once

#include "engine/health.h"
#include "engine/scheduler.h"

namespace anydelta {

/// All that the monitor and the metrics tell about one feed.
struct WatchedFeed {
  enum class Light : uint8_t { red, yellow, idle, green };

  FeedSettings settings;
  FeedRecord record;
  Health health;
  std::vector<std::pair<TargetSettings, Health>> targets;
  /// Newest first.
  std::vector<Request> recent;
  Scheduler::Standing standing;
  Light light = Light::green;
  /// Why the light is not green.
  std::string attention;
};

/// Runs a project's feeds by their schedules and on request, and remembers what came of it. Safe to share between
/// threads.
class Operations {
 public:
  struct Totals {
    uint64_t green = 0;
    uint64_t red = 0;
    Counts counts;
  };
  /// The end of the last thing that someone asked for.
  struct Result {
    /// Counts up from 1.
    uint64_t number = 0;
    std::string error;
  };

  /// `resources` are shared among the jobs. `report` is called on one thread at a time.
  Operations(const Project& project, unsigned jobs, Resources resources, Scheduler::Report report);

  const Project& project() const { return project_; }
  const Resources& resources() const { return resources_; }
  Scheduler& scheduler() { return scheduler_; }

  /// Those of the project file, and those that its patterns have found.
  Names feeds() const;
  /// Throws 404 for an unknown feed.
  FeedSettings settings(const std::string& feed) const;
  /// A fault in the store turns the light red and is not thrown.
  std::vector<WatchedFeed> states(const Names& feeds) const;
  /// Patterns that could not be looked up just now, with the cause.
  std::map<std::string, std::string> problems() const;
  /// Since the server started.
  std::map<std::string, Totals> totals() const;
  Result last_result(const std::string& feed) const;

  /// Has `work` done once the feed is free. Returns the number that its result will have. Throws 409 if something else
  /// is waiting.
  uint64_t submit(const std::string& feed, Scheduler::Work work);

 private:
  void remember(const FeedOutcome& outcome);

  const Project& project_;
  Resources resources_;
  mutable std::mutex mutex_;
  std::map<std::string, Totals> totals_;
  std::map<std::string, Result> results_;
  uint64_t submitted_ = 0;
  /// Faults that came before any request could start, and when.
  std::map<std::string, std::pair<std::string, Micros>> early_faults_;
  Scheduler scheduler_;
};

}  // namespace anydelta
