#include "engine/health.h"

#include <algorithm>
#include <set>

#include "base/planted_bug.h"
#include "engine/erasure.h"
#include "engine/guard.h"
#include "engine/reports.h"
#include "store/attempts.h"

namespace anydelta {
namespace {

using Status = Request::Status;

constexpr int64_t kRecentRequests = 14;
/// Two machines that share a store need not agree on the time to the second.
constexpr Micros kClockSlack = kMinute;
/// A request is overdue when it has run this long, and five times as long as the last green one.
constexpr Micros kShortestOverdue = 5 * kMinute;

/// Unset if the clock has gone back since then, so that the age cannot be known.
std::optional<Micros> age_of(const Request& request, Micros now) {
  if (request.started > now + kClockSlack) return std::nullopt;
  return std::max<Micros>(now - request.started, 0);
}

api::Condition feed_condition(const FeedView& view, Micros now) {
  api::Condition condition{.request = view.feed().active_request};
  view.scan_requests(condition.request - 1, [&](const Request& request) {
    condition.status = status_name(request.status);
    condition.error = request.error;
    if (request.status == Status::staged) ++condition.waiting;
    return true;
  });
  const auto active = view.request(condition.request);
  if (!active) return condition;
  const auto is_green_run = [](const Request& request) { return request.status == Status::green && request.is_run(); };
  condition.age = age_of(active->is_run() ? *active : view.newest_request(is_green_run).value_or(*active), now);
  return condition;
}

api::Condition target_condition(const FeedView& view, const std::string& name, Micros now) {
  const TargetRecord record = view.target(name).value_or(TargetRecord());
  api::Condition condition{.request = record.position, .age = 0, .error = record.error};
  view.scan_requests(record.position, [&](const Request& request) {
    if (request.status == Status::green && condition.waiting++ == 0) condition.age = age_of(request, now);
    // Past this many, red requests are not told from green ones, so that the answer stays quick.
    if (condition.waiting < 1000) return true;
    condition.waiting += std::max<int64_t>(view.feed().active_request - request.number, 0);
    return false;
  });
  if (record.position > 0) condition.status = condition.waiting > 0 ? "behind" : "green";
  if (!record.error.empty()) condition.status = "red";
  return condition;
}

/// Each function gives one kind of reason why a feed is not healthy, or nothing.
class HealthJudge {
 public:
  HealthJudge(const Project& project, const FeedSettings& settings, const FeedView& view, const api::FeedStatus& facts)
      : store_(project.store), project_(project), settings_(settings), view_(view), facts_(facts) {}

  void pass_verdict(api::FeedStatus& status) const {
    const auto verdict = [&](const char* health, const char* light, std::string why) {
      status.health = health;
      status.light = light;
      status.why = std::move(why);
    };
    if (view_.feed().retired) return verdict("retired", "idle", "it was retired, and no run reads it");
    if (settings_.leaves_out(view_.feed()) && !settings_.method->uses_triggers() && !facts_.retained_log)
      return verdict("retired", "idle", "its table is listed in `except`, and no run reads it");
    for (const auto find : {&HealthJudge::failed_attempt, &HealthJudge::failed_request, &HealthJudge::failed_target}) {
      const std::string why = (this->*find)();
      if (why.empty()) continue;
      // Scripts that know only a feed's status must not see green either. A target has a status of its own.
      if (find != &HealthJudge::failed_target && status.condition.error.empty()) {
        status.condition.error = why;
        if (status.condition.status != "staged") status.condition.status = "red";
      }
      return verdict("failing", "red", why);
    }
    if (facts_.condition.waiting > 0)
      return verdict("waiting", "yellow", counted(facts_.condition.waiting, "request") + " staged and not activated");
    if (facts_.stored.request == 0)
      return verdict("not_run", "idle", facts_.running ? "the first load is running" : "has not run yet");
    for (const auto find : {&HealthJudge::discarded, &HealthJudge::overdue, &HealthJudge::lagging_target,
                            &HealthJudge::moved_target, &HealthJudge::open_erasure}) {
      if (std::string why = (this->*find)(); !why.empty()) return verdict("waiting", "yellow", std::move(why));
    }
    verdict(
        "ok", "green",
        cat("request ", facts_.stored.request, " is green", facts_.targets.empty() ? "" : ", and each target has it"));
  }

 private:
  TargetRecord record_of(const std::string& target) const { return view_.target(target).value_or(TargetRecord()); }

  std::string failed_attempt() const {
    std::string failure = attempts_on(store_, settings_.name).failure;
    const FeedSettings* stanza = project_.stanza_of(settings_.name);
    if (failure.empty() && stanza != nullptr && stanza->is_pattern()) return attempts_on(store_, stanza->name).failure;
    return failure;
  }

  /// A process that ends with its request still running has left no word of why.
  bool was_killed(const Request& running) const {
    return !attempts_on(store_, settings_.name).under_way &&
           view_.request(running.number).value().status == Status::running;
  }

  /// The newest request that says whether the feed has what its source has. A green repair or rollback does not: it
  /// makes up only for the failures of its own kind.
  std::optional<Request> deciding_request() const {
    std::set<Request::Kind> made_up_for;
    return view_.newest_request([&](const Request& request) {
      if (request.status == Status::running && !was_killed(request)) return false;
      if (!request.is_run() && request.status == Status::green) made_up_for.insert(request.kind);
      return !made_up_for.contains(request.kind);
    });
  }

  std::string failed_request() const {
    std::string failure;
    view_.scan_requests(view_.feed().active_request, [&](const Request& request) {
      if (request.status == Status::staged) failure = request.error;
      return failure.empty();
    });
    if (!failure.empty() || !deciding_) return failure;
    if (deciding_->status == Status::running)
      return cat("request ", deciding_->number, " was killed before its commit. Run the feed again");
    if (!deciding_->unresolved.empty()) return deciding_->unresolved;
    if (deciding_->exit == Exit::guard && facts_.stopped == 0)
      return cat("the guard stopped request ", deciding_->number,
                 ". Run the feed again, to see and approve what it would delete now");
    return deciding_->exit == Exit::done ? "" : deciding_->error;
  }

  std::string failed_target() const {
    for (const auto& [target, condition] : facts_.targets) {
      if (!condition.error.empty()) return cat("target ", target.name, ": ", condition.error);
      if (const uint64_t differences = record_of(target.name).differences; differences > 0) {
        return cat("target ", target.name, ": `verify` found ", counted(differences, "difference"),
                   " from the image. Run `anydelta verify ", target.name, " --repair`");
      }
    }
    return {};
  }

  std::string discarded() const {
    if (!deciding_ || deciding_->status != Status::red) return {};
    return cat("request ", deciding_->number, " was discarded, and no run has read its rows again");
  }

  std::string overdue() const {
    const Micros now = store_.clock();
    if (!facts_.condition.age)
      return "the last green request is dated in the future, so its age is not known. Run the feed again";
    const Schedule& schedule = settings_.schedule;
    if (schedule.is_set() && schedule.due_after(schedule.due_after(now - *facts_.condition.age, 0), 0) + kMinute < now)
      return "stale: two scheduled runs have passed with no green request";
    const api::Request& newest = facts_.recent.at(0);
    const Micros usual = deciding_ ? deciding_->finished - deciding_->started : 0;
    if (newest.status != "running" || now - newest.started < std::max(kShortestOverdue, 5 * usual)) return {};
    return cat("request ", newest.number, " has been running for ", describe_duration(now - newest.started),
               ", and the last one took ", describe_duration(usual));
  }

  std::string lagging_target() const {
    for (const auto& [target, condition] : facts_.targets) {
      if (condition.waiting > 0 && !is_planted("lagging target called healthy"))
        return cat("target ", target.name, " lacks ", counted(condition.waiting, "request"));
      if (record_of(target.name).delivered == 0 && condition.waiting == 0)
        return cat("target ", target.name, " is being rebuilt. If that was cut off, `anydelta deliver` finishes it");
    }
    return {};
  }

  std::string moved_target() const {
    for (const TargetSettings& target : project_.targets_of(settings_.name)) {
      const std::string before = record_of(target.name).place;
      const std::string now = target.place_digest();
      if (!before.empty() && !now.empty() && before != now)
        return cat("target ", target.name, " has had no delivery since its place was changed. Run `anydelta deliver`");
    }
    return {};
  }

  std::string open_erasure() const {
    for (const api::Erasure& erasure : erasures_of(project_, view_)) {
      if (!erasure.waits.empty()) return cat("erasure ", erasure.number, " is not finished: ", erasure.waits);
    }
    return {};
  }

  const Store& store_;
  const Project& project_;
  const FeedSettings& settings_;
  const FeedView& view_;
  const api::FeedStatus& facts_;
  std::optional<Request> deciding_ = deciding_request();
};

}  // namespace

api::FeedStatus feed_status(const Project& project, const FeedSettings& feed) {
  const FeedView view(project.store, feed.name);
  const Micros now = project.store.clock();
  const std::optional<Request> stopped = stopped_request(view);
  api::FeedStatus status{.running = attempts_on(project.store, feed.name).under_way,
                         .stopped = stopped ? stopped->number : 0,
                         .condition = feed_condition(view, now),
                         .stored = report_of(view.feed()),
                         .recent = report_of(view.requests_before(INT64_MAX, kRecentRequests)),
                         .retained_log = feed.method->retained_log(view.feed().state)};
  for (const TargetSettings& target : feed.is_stanza() ? std::vector<TargetSettings>() : project.targets_of(feed.name))
    status.targets.push_back({report_of(target), target_condition(view, target.name, now)});
  HealthJudge(project, feed, view, status).pass_verdict(status);
  return status;
}

}  // namespace anydelta
