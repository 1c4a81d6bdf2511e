#pragma once

#include <condition_variable>
#include <mutex>

#include "engine/batch.h"

namespace anydelta {

/// Runs feeds by their schedules until it is stopped. A feed never overlaps itself, and one that fails waits longer
/// each time. All functions but `run` may be called from any thread.
class Scheduler {
 public:
  using Work = std::function<FeedOutcome(const FeedSettings&)>;
  using Report = std::function<void(const FeedOutcome&)>;

  struct Options {
    /// Feeds or patterns; empty for all.
    Names names;
    unsigned jobs = 1;
    /// For feeds with no schedule. If set, every feed also runs at the start.
    std::optional<Micros> default_every;
  };

  struct Standing {
    bool busy = false;
    /// Unset if the feed runs only on request.
    std::optional<Micros> due;
    unsigned failures = 0;
  };

  /// `report` is called on one thread at a time. Throws for a name that means no feed.
  Scheduler(const Project& project, Options options, Work work, Report report);

  /// Returns after `stop`, once the runs that had begun are done.
  void run();
  void stop();
  /// Has `work` done for a feed as soon as it is free. False if the feed is unknown, or has such work waiting.
  bool submit(const std::string& feed, Work work);
  std::map<std::string, Standing> standings() const;
  /// For a feed of a pattern, with its table.
  std::optional<FeedSettings> settings(const std::string& feed) const;

 private:
  struct Entry {
    FeedSettings settings;
    Standing standing;
    Work submitted;
  };

  void find_feeds();
  std::optional<Micros> first_due(const FeedSettings& feed) const;
  Entry* next_ready(Micros& wake_at);
  void work_on(Entry& entry, std::unique_lock<std::mutex>& lock);
  void serve();
  void report(const FeedOutcome& outcome);

  const Project& project_;
  Options options_;
  Work work_;
  Report report_;
  std::mutex report_mutex_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Entry> entries_;
  SessionCount sessions_;
  /// When `tables` patterns are next looked up.
  Micros find_at_ = INT64_MAX;
  bool stopping_ = false;
};

}  // namespace anydelta
