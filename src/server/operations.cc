#include "server/operations.h"

#include <algorithm>
#include <utility>

#include "base/resources.h"
#include "server/http.h"

namespace anydelta {
namespace {

constexpr size_t kRememberedActions = 16;

api::FeedStatus status_or_fault(const api::Feed& feed) try { return feed.status(); } catch (const api::Error& error) {
  return {.health = "failing", .why = error.what(), .light = "red"};
}

api::Outcome run_as_scheduled(const api::Feed& feed, const api::Limits& limits) { return feed.run({.limits = limits}); }

}  // namespace

Operations::Operations(const api::Project& project, unsigned jobs, const api::Limits& limits,
                       api::Project::Report report)
    : jobs_(jobs),
      limits_{.threads = Resources::within(limits.memory, limits.threads).threads, .memory = limits.memory},
      report_(std::move(report)) {
  take_up(project);
}

void Operations::take_up(const api::Project& project) {
  const std::stop_source stopper;
  const auto run_due = [this, token = stopper.get_token()](const api::Feed& due) {
    return take_turn(due, token, false);
  };
  // This looks up the patterns, which takes time. The old schedules hold meanwhile.
  const api::Scheduler scheduler(project, {.jobs = jobs_}, run_due, report_);
  const std::scoped_lock lock(mutex_);
  if (stopping_) return;
  if (edition_) edition_->stopper.request_stop();
  edition_ = std::make_unique<Edition>(Edition{.project = project, .scheduler = scheduler, .stopper = stopper});
  edition_started_ = false;
  job_limits_ = limits_;
  job_limits_.memory /= std::clamp<size_t>(scheduler.standings().size(), 1, jobs_);
  project_error_.clear();
}

void Operations::keep_going() {
  if (!std::exchange(edition_started_, true))
    schedulers_.push_back(
        std::async(std::launch::async, [now = edition()] { now.scheduler.run(now.stopper.get_token()); }));
  for (std::future<void>& scheduler : schedulers_) {
    if (scheduler.wait_for(std::chrono::seconds(0)) == std::future_status::ready) scheduler.get();
  }
  std::erase_if(schedulers_, [](const std::future<void>& scheduler) { return !scheduler.valid(); });

  const std::scoped_lock lock(mutex_);
  std::erase_if(waiting_, [&](const auto& entry) {
    const auto& [feed, task] = entry;
    if (at_work_since_.contains(feed) || offer_action(feed) || edition_->scheduler.standings().contains(feed))
      return false;
    actions_[feed][task.number] = api::Outcome{.error = "the feed was taken out before the action could begin"};
    return true;
  });
}

void Operations::stop() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  edition_->stopper.request_stop();
}

void Operations::finish() {
  for (std::future<void>& scheduler : std::exchange(schedulers_, {})) scheduler.get();
}

uint64_t Operations::submit(const std::string& feed, Work work) {
  const std::scoped_lock lock(mutex_);
  if (waiting_.contains(feed)) reject(409, "the feed has an action waiting. Try again when that has begun");
  if (stopping_) reject(409, "the server is stopping. Try again when it is back");
  if (!offer_action(feed) && !edition_->scheduler.standings().contains(feed))
    reject(409,
           "at the last look the feed was retired, or its table was not found. Touch the project file to have the "
           "server look again");
  waiting_[feed] = {.number = ++submitted_, .work = std::move(work)};
  Actions& known = actions_[feed];
  known[submitted_] = std::nullopt;
  if (known.size() > kRememberedActions) known.erase(known.begin());
  return submitted_;
}

bool Operations::offer_action(const std::string& feed) {
  return edition_->scheduler.submit(feed, [this, token = edition_->stopper.get_token()](const api::Feed& free) {
    return take_turn(free, token, true);
  });
}

api::Outcome Operations::take_turn(const api::Feed& feed, const std::stop_token& superseded, bool for_action) {
  const std::string& name = feed.name();
  std::unique_lock lock(mutex_);
  // The turn is passed over, with nothing to report. An action keeps waiting, and is offered again.
  if (superseded.stop_requested() || at_work_since_.contains(name) || (for_action && !waiting_.contains(name)))
    return {.exit_status = static_cast<int>(Exit::busy)};
  const Task task = for_action ? waiting_.extract(name).mapped() : Task{.work = run_as_scheduled};
  const api::Limits limits = job_limits_;
  at_work_since_[name] = system_time();
  lock.unlock();
  try {
    api::Outcome outcome = task.work(feed, limits);
    end_task(name, task.number, outcome);
    return outcome;
  } catch (const std::exception& error) {
    end_task(name, task.number, {.error = redact(error.what())});
    throw;
  }
}

void Operations::end_task(const std::string& feed, uint64_t number, const api::Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  at_work_since_.erase(feed);
  if (number > 0) actions_[feed][number] = outcome;
  for (const api::Request& request : outcome.requests) {
    // A busy feed is being run by someone else, and a refused action is no run.
    if (request.number == 0 && (static_cast<Exit>(request.exit_status) == Exit::busy || number > 0)) continue;
    Totals& totals = totals_[feed];
    ++(request.status == "green" ? totals.green : totals.red);
    totals.counts.inserted += request.counts.inserted;
    totals.counts.updated += request.counts.updated;
    totals.counts.deleted += request.counts.deleted;
  }
}

Operations::Edition Operations::edition() const {
  const std::scoped_lock lock(mutex_);
  return *edition_;
}

api::Project Operations::project() const { return edition().project; }

std::string Operations::project_error() const {
  const std::scoped_lock lock(mutex_);
  return project_error_;
}

void Operations::set_project_error(const std::string& error) {
  const std::scoped_lock lock(mutex_);
  project_error_ = error;
}

api::Feed Operations::feed(const std::string& name) const try {
  return edition().scheduler.feed(name);
} catch (const api::Error& error) {
  if (exit_of(error) != Exit::usage) throw;
  reject(404, error.what());
}

WatchedFeed Operations::state_of(const api::Feed& feed, const api::Standing& standing) const {
  WatchedFeed state{.info = feed.info(), .standing = standing, .status = status_or_fault(feed)};
  const std::vector<api::Request>& recent = state.status.recent;
  if (state.status.running && !recent.empty() && recent.front().status == "running")
    state.running_since = recent.front().started;
  if (state.status.health == "retired") state.standing.due.reset();
  const std::scoped_lock lock(mutex_);
  if (at_work_since_.contains(feed.name())) state.running_since = at_work_since_.at(feed.name());
  state.standing.busy = at_work_since_.contains(feed.name()) || waiting_.contains(feed.name());
  return state;
}

WatchedFeed Operations::state(const std::string& name) const {
  return state_of(feed(name), edition().scheduler.standings()[name]);
}

std::vector<WatchedFeed> Operations::states() const {
  const Edition now = edition();
  auto standings = now.scheduler.standings();
  std::map<std::string, api::Feed> feeds;
  for (const auto& [name, standing] : standings) feeds.emplace(name, now.scheduler.feed(name));
  // The tables of a pattern whose database is down, or that are gone, still have their rows in the store.
  for (const api::Feed& known : now.project.feeds()) feeds.emplace(known.name(), known);
  std::vector<WatchedFeed> all;
  all.reserve(feeds.size());
  for (const auto& [name, one] : feeds) all.push_back(state_of(one, standings[name]));
  return all;
}

std::map<std::string, std::string> Operations::problems() const {
  std::map<std::string, std::string> found;
  for (const api::Feed& pattern : project().patterns()) {
    const api::FeedStatus status = status_or_fault(pattern);
    if (status.health == "failing") found[pattern.name()] = status.why;
  }
  return found;
}

std::map<std::string, Operations::Totals> Operations::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

Operations::Actions Operations::actions(const std::string& feed) const {
  const std::scoped_lock lock(mutex_);
  return actions_.contains(feed) ? actions_.at(feed) : Actions();
}

}  // namespace anydelta
