#include "server/operations.h"

#include <algorithm>

#include "server/http.h"

namespace anydelta {
namespace {

using Light = WatchedFeed::Light;
using Status = Request::Status;

constexpr int64_t kRecentRequests = 14;

/// Two runs were due since the last green one began, and the second is more than a minute late.
bool is_stale(const WatchedFeed& feed, Micros now) {
  const Schedule& schedule = feed.settings.schedule;
  return schedule.is_set() && feed.health.age &&
         schedule.due_after(schedule.due_after(now - *feed.health.age, 0), 0) + kMinute < now;
}

std::pair<Light, std::string> judge(const WatchedFeed& feed, Micros now) {
  const auto settled =
      std::ranges::find_if(feed.recent, [](const Request& request) { return request.status != Status::running; });
  if (settled != feed.recent.end() && !settled->error.empty() && settled->error != "discarded")
    return {Light::red, settled->error};
  for (const auto& [target, health] : feed.targets) {
    if (!health.error.empty()) return {Light::red, cat("target ", target.name, ": ", health.error)};
  }
  if (feed.health.waiting > 0)
    return {Light::yellow, counted(feed.health.waiting, "request") + " staged and not activated"};
  if (feed.record.active_request == 0)
    return {Light::idle, feed.standing.busy ? "the first load is running" : "has not run yet"};
  if (is_stale(feed, now)) return {Light::yellow, "stale: two scheduled runs have passed with no green request"};
  for (const auto& [target, health] : feed.targets) {
    if (health.waiting > 0 && !feed.standing.busy)
      return {Light::yellow, cat("target ", target.name, " lacks ", counted(health.waiting, "request"))};
  }
  return {Light::green, ""};
}

}  // namespace

Operations::Operations(const Project& project, unsigned jobs, Resources resources, Scheduler::Report report)
    : project_(project),
      resources_(std::move(resources)),
      scheduler_(
          project, {.jobs = jobs},
          [this](const FeedSettings& feed) { return run_feed(project_, feed, {.resources = resources_}, true); },
          [this, pass_on = std::move(report)](const FeedOutcome& outcome) {
            remember(outcome);
            pass_on(outcome);
          }) {
  resources_.memory_limit /= std::clamp<size_t>(scheduler_.standings().size(), 1, jobs);
}

void Operations::remember(const FeedOutcome& outcome) {
  const std::scoped_lock lock(mutex_);
  early_faults_.erase(outcome.feed);
  for (const Request& request : outcome.requests) {
    // A busy feed is being run by someone else, and a refused action is no fault of the feed.
    if (request.number == 0 && (request.exit == Exit::busy || outcome.on_request)) continue;
    if (request.number == 0) early_faults_[outcome.feed] = {request.error, steady_time()};
    Totals& totals = totals_[outcome.feed];
    ++(request.status == Status::green ? totals.green : totals.red);
    totals.counts += request.counts;
  }
}

Names Operations::feeds() const {
  Names names;
  for (const auto& [name, standing] : scheduler_.standings()) names.push_back(name);
  // The tables of a pattern whose database is down, or that are gone, still have their rows in the store.
  for (const std::string& name : project_.known_feeds()) names.push_back(name);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

FeedSettings Operations::settings(const std::string& feed) const {
  if (auto scheduled = scheduler_.settings(feed)) return std::move(*scheduled);
  try {
    return project_.feed(feed);
  } catch (const Error& error) {
    if (error.exit() != Exit::usage) throw;
    reject(404, error.what());
  }
}

std::vector<WatchedFeed> Operations::states(const Names& feeds) const {
  auto standings = scheduler_.standings();
  const Micros now = system_time();
  std::vector<WatchedFeed> all;
  for (const std::string& name : feeds) {
    WatchedFeed& feed = all.emplace_back(WatchedFeed{.settings = settings(name), .standing = standings[name]});
    try {
      const FeedView view(project_.store, name);
      feed.record = view.feed();
      feed.health = feed_health(view, now);
      feed.recent = view.requests_before(INT64_MAX, kRecentRequests);
      for (const TargetSettings& target : project_.targets_of(name))
        feed.targets.emplace_back(target, target_health(view, target.name, now));
      std::tie(feed.light, feed.attention) = judge(feed, now);
    } catch (const Error& error) {
      std::tie(feed.light, feed.attention) = std::pair(Light::red, redact(error.what()));
    }
    const std::scoped_lock lock(mutex_);
    if (early_faults_.contains(name))
      std::tie(feed.light, feed.attention) = std::pair(Light::red, early_faults_.at(name).first);
  }
  return all;
}

std::map<std::string, std::string> Operations::problems() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::string> found;
  for (const FeedSettings& feed : project_.feeds) {
    const auto fault = early_faults_.find(feed.name);
    // A look-up that fails is tried again after a minute.
    if (feed.is_pattern() && fault != early_faults_.end() && steady_time() - fault->second.second < 3 * kMinute)
      found[feed.name] = fault->second.first;
  }
  return found;
}

std::map<std::string, Operations::Totals> Operations::totals() const {
  const std::scoped_lock lock(mutex_);
  return totals_;
}

Operations::Result Operations::last_result(const std::string& feed) const {
  const std::scoped_lock lock(mutex_);
  return results_.contains(feed) ? results_.at(feed) : Result();
}

uint64_t Operations::submit(const std::string& feed, Scheduler::Work work) {
  const std::scoped_lock lock(mutex_);
  const bool taken =
      scheduler_.submit(feed, [this, number = ++submitted_, act = std::move(work)](const FeedSettings& settings) {
        FeedOutcome outcome;
        try {
          outcome = act(settings);
        } catch (const std::exception& error) {
          outcome = failed_outcome(settings.name, error);
        }
        outcome.on_request = true;
        const std::scoped_lock finished(mutex_);
        results_[settings.name] = {.number = number, .error = outcome.first_error()};
        return outcome;
      });
  if (!taken)
    reject(409, "the feed has an action waiting, or its table was not found at the last look. Try again later");
  return submitted_;
}

}  // namespace anydelta
