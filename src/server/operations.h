#pragma once

#include <future>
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
  /// When the work that is under way began, if that is known.
  std::optional<Micros> running_since;
};

/// Runs a project's feeds by their schedules and on request, and remembers what came of it. Safe to share between
/// threads.
class Operations {
 public:
  using Work = std::function<api::Outcome(const api::Feed&, const api::Limits&)>;
  struct Totals {
    uint64_t green = 0;
    uint64_t red = 0;
    api::Counts counts;
  };
  /// A feed's latest actions by their numbers, which count up from 1. One that has not ended has no outcome.
  using Actions = std::map<uint64_t, std::optional<api::Outcome>>;

  /// `limits` are shared among the jobs. `report` may be called on several threads at once.
  Operations(const api::Project& project, unsigned jobs, const api::Limits& limits, api::Project::Report report);
  Operations(const Operations&) = delete;
  Operations& operator=(const Operations&) = delete;
  ~Operations() { stop(); }

  // These three are for one thread.

  /// Starts the schedules if need be, and hands on the actions that wait. Call it often. Throws what ended a scheduler.
  void keep_going();
  /// Work that begins from here on goes by this project. Work that is under way ends under the one that it began with.
  void take_up(const api::Project& project);
  /// Waits for the work that is under way at `stop`.
  void finish();
  /// No more work begins.
  void stop();

  api::Project project() const;
  size_t scheduled_feeds() const { return edition().scheduler.standings().size(); }
  /// Why the project file as it stands is not in use; empty if it is.
  std::string project_error() const;
  void set_project_error(const std::string& error);

  /// Throws 404 for an unknown feed.
  api::Feed feed(const std::string& name) const;
  /// A fault in the store makes the feed failing and is not thrown.
  WatchedFeed state(const std::string& name) const;
  /// Of the feeds of the project file, and those that its patterns have found.
  std::vector<WatchedFeed> states() const;
  /// Patterns whose last look-up failed, with the cause.
  std::map<std::string, std::string> problems() const;
  /// Since the server started.
  std::map<std::string, Totals> totals() const;
  Actions actions(const std::string& feed) const;

  /// Has `work` done once the feed is free. Returns the action's number. Throws 409 if another is waiting.
  uint64_t submit(const std::string& feed, Work work);

 private:
  /// One reading of the project file, with the scheduler that goes by it.
  struct Edition {
    api::Project project;
    api::Scheduler scheduler;
    std::stop_source stopper;
  };
  /// Number 0 is a scheduled run.
  struct Task {
    uint64_t number = 0;
    Work work;
  };

  Edition edition() const;
  WatchedFeed state_of(const api::Feed& feed, const api::Standing& standing) const;
  bool offer_action(const std::string& feed);
  api::Outcome take_turn(const api::Feed& feed, const std::stop_token& superseded, bool for_action);
  void end_task(const std::string& feed, uint64_t number, const api::Outcome& outcome);

  unsigned jobs_;
  api::Limits limits_;
  api::Project::Report report_;

  mutable std::mutex mutex_;
  std::unique_ptr<Edition> edition_;
  api::Limits job_limits_;
  bool stopping_ = false;
  std::string project_error_;
  std::map<std::string, Totals> totals_;
  std::map<std::string, Actions> actions_;
  uint64_t submitted_ = 0;
  // These two outlast an edition, so that an edit neither loses an action nor lets a feed overlap itself.
  std::map<std::string, Task> waiting_;
  std::map<std::string, Micros> at_work_since_;

  bool edition_started_ = false;
  /// Last, since it waits for threads that use the rest.
  std::vector<std::future<void>> schedulers_;
};

}  // namespace anydelta
