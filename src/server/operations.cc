#include "server/operations.h"

#include <algorithm>

#include "base/resources.h"
#include "server/http.h"

namespace anydelta {

Operations::Operations(const api::Project& project, unsigned jobs, const api::Limits& limits,
                       api::Project::Report report)
    : project_(project),
      limits_{.threads = Resources::within(limits.memory, limits.threads).threads, .memory = limits.memory},
      scheduler_(
          project, {.jobs = jobs}, [this](const api::Feed& due) { return due.run({.limits = limits_}); },
          [this, pass_on = std::move(report)](const api::Outcome& outcome) {
            remember(outcome);
            pass_on(outcome);
          }) {
  limits_.memory /= std::clamp<size_t>(scheduler_.standings().size(), 1, jobs);
}

void Operations::remember(const api::Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  const auto action = acting_.extract(outcome.feed);
  if (action) results_[outcome.feed] = {.number = action.mapped(), .error = outcome.error};
  early_faults_.erase(outcome.feed);
  for (const api::Request& request : outcome.requests) {
    // A busy feed is being run by someone else, and a refused action is no fault of the feed.
    if (request.number == 0 && (static_cast<Exit>(request.exit_status) == Exit::busy || action)) continue;
    if (request.number == 0) early_faults_[outcome.feed] = {request.error, steady_time()};
    Totals& totals = totals_[outcome.feed];
    ++(request.status == "green" ? totals.green : totals.red);
    totals.counts.inserted += request.counts.inserted;
    totals.counts.updated += request.counts.updated;
    totals.counts.deleted += request.counts.deleted;
  }
}

api::Feed Operations::feed(const std::string& name) const try {
  return scheduler_.feed(name);
} catch (const api::Error& error) {
  if (exit_of(error) != Exit::usage) throw;
  reject(404, error.what());
}

WatchedFeed Operations::state_of(const api::Feed& feed, const api::Standing& standing) const {
  WatchedFeed state{.info = feed.info(), .standing = standing};
  try {
    state.status = feed.status();
  } catch (const api::Error& error) {
    state.status = {.health = "failing", .why = error.what(), .light = "red"};
  }
  const std::scoped_lock lock(mutex_);
  if (const auto fault = early_faults_.find(feed.name()); fault != early_faults_.end()) {
    state.status.light = "red";
    state.status.why = fault->second.first;
  }
  return state;
}

WatchedFeed Operations::state(const std::string& name) const {
  return state_of(feed(name), scheduler_.standings()[name]);
}

std::vector<WatchedFeed> Operations::states() const {
  auto standings = scheduler_.standings();
  std::map<std::string, api::Feed> feeds;
  for (const auto& [name, standing] : standings) feeds.emplace(name, feed(name));
  // The tables of a pattern whose database is down, or that are gone, still have their rows in the store.
  for (const api::Feed& known : project_.feeds()) feeds.emplace(known.name(), known);
  std::vector<WatchedFeed> all;
  all.reserve(feeds.size());
  for (const auto& [name, one] : feeds) all.push_back(state_of(one, standings[name]));
  return all;
}

std::map<std::string, std::string> Operations::problems() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, std::string> found;
  for (const auto& [name, fault] : early_faults_) {
    // A look-up that fails is tried again after a minute.
    if (name.find("{table}") != std::string::npos && steady_time() - fault.second < 3 * kMinute)
      found[name] = fault.first;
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

uint64_t Operations::submit(const std::string& feed, api::Scheduler::Work work) {
  const std::scoped_lock lock(mutex_);
  const auto numbered = [this, number = ++submitted_, act = std::move(work)](const api::Feed& free) {
    {
      const std::scoped_lock starting(mutex_);
      acting_[free.name()] = number;
    }
    return act(free);
  };
  if (!scheduler_.submit(feed, numbered))
    reject(409, "the feed has an action waiting, or its table was not found at the last look. Try again later");
  return submitted_;
}

}  // namespace anydelta
