#pragma once

#include <condition_variable>
#include <mutex>

#include "anydelta/project.h"
#include "engine/batch.h"

namespace anydelta {

/// What stands behind `api::Scheduler`, whose promises it keeps.
class Scheduler {
 public:
  /// Throws for a name that means no feed.
  Scheduler(const Project& project, api::ScheduleOptions options, FeedWork work, OutcomeReport report);

  void run(const std::stop_token& stop);
  bool submit(const std::string& feed, FeedWork work);
  std::map<std::string, api::Standing> standings() const;
  /// For a feed of a pattern, with its table.
  std::optional<FeedSettings> settings(const std::string& feed) const;

 private:
  struct Entry {
    FeedSettings settings;
    api::Standing standing;
    FeedWork submitted;
  };

  void find_feeds();
  std::optional<Micros> first_due(const FeedSettings& feed) const;
  void follow_the_clock();
  void notice_mended_feeds();
  Entry* next_ready(Micros& wake_at);
  void work_on(Entry& entry, std::unique_lock<std::mutex>& lock);
  void serve();
  void report(const api::Outcome& outcome);
  /// With a `failure`, `run` throws it.
  void stop(std::exception_ptr failure = nullptr);

  const Project& project_;
  api::ScheduleOptions options_;
  FeedWork work_;
  OutcomeReport report_;
  std::mutex report_mutex_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Entry> entries_;
  SessionCount sessions_;
  /// When `tables` patterns are next looked up.
  Micros find_at_ = INT64_MAX;
  Micros last_time_ = 0;
  /// By `steady_time`.
  Micros review_at_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
};

}  // namespace anydelta
