#include "engine/health.h"

#include <algorithm>

#include "engine/reports.h"

namespace anydelta {
namespace {

using Status = Request::Status;

constexpr int64_t kRecentRequests = 14;

api::Condition feed_condition(const FeedView& view, Micros now) {
  api::Condition condition{.request = view.feed().active_request};
  view.scan_requests(condition.request - 1, [&](const Request& request) {
    condition.status = status_name(request.status);
    condition.error = request.error;
    if (request.status == Status::green) condition.age = now - request.started;
    if (request.status == Status::staged) ++condition.waiting;
    return true;
  });
  return condition;
}

api::Condition target_condition(const FeedView& view, const std::string& name, Micros now) {
  const TargetRecord record = view.target(name).value_or(TargetRecord());
  api::Condition condition{.request = record.position, .age = 0, .error = record.error};
  view.scan_requests(record.position, [&](const Request& request) {
    if (request.status == Status::green && condition.waiting++ == 0) condition.age = now - request.started;
    // Past this many, red requests are not told from green ones, so that the answer stays quick.
    if (condition.waiting < 1000) return true;
    condition.waiting += std::max<int64_t>(view.feed().active_request - request.number, 0);
    return false;
  });
  if (record.position > 0) condition.status = condition.waiting > 0 ? "behind" : "green";
  if (!record.error.empty()) condition.status = "red";
  return condition;
}

/// Two runs were due since the last green one began, and the second is more than a minute late.
bool is_stale(const Schedule& schedule, std::optional<Micros> age, Micros now) {
  return schedule.is_set() && age && schedule.due_after(schedule.due_after(now - *age, 0), 0) + kMinute < now;
}

/// The light, and why it is not green.
std::pair<std::string, std::string> judge(const api::FeedStatus& feed, bool busy, bool stale) {
  const auto settled =
      std::ranges::find_if(feed.recent, [](const api::Request& request) { return request.status != "running"; });
  if (settled != feed.recent.end() && !settled->error.empty() && settled->error != "discarded")
    return {"red", settled->error};
  for (const auto& [target, condition] : feed.targets) {
    if (!condition.error.empty()) return {"red", cat("target ", target.name, ": ", condition.error)};
  }
  if (feed.condition.waiting > 0)
    return {"yellow", counted(feed.condition.waiting, "request") + " staged and not activated"};
  if (feed.stored.request == 0) return {"idle", busy ? "the first load is running" : "has not run yet"};
  if (stale) return {"yellow", "stale: two scheduled runs have passed with no green request"};
  for (const auto& [target, condition] : feed.targets) {
    if (condition.waiting > 0 && !busy)
      return {"yellow", cat("target ", target.name, " lacks ", counted(condition.waiting, "request"))};
  }
  return {"green", ""};
}

}  // namespace

api::FeedStatus feed_status(const Project& project, const FeedSettings& feed, bool busy) {
  const FeedView view(project.store, feed.name);
  const Micros now = project.store.clock();
  api::FeedStatus status{.condition = feed_condition(view, now),
                         .stored = report_of(view.feed()),
                         .recent = report_of(view.requests_before(INT64_MAX, kRecentRequests))};
  for (const TargetSettings& target : project.targets_of(feed.name))
    status.targets.push_back({report_of(target), target_condition(view, target.name, now)});
  std::tie(status.light, status.attention) = judge(status, busy, is_stale(feed.schedule, status.condition.age, now));
  return status;
}

bool has_failed(const Project& project, const std::string& feed) {
  const FeedView view(project.store, feed);
  const std::vector<Request> later = view.requests(view.feed().active_request);
  if (!later.empty() && later.back().status != Status::staged) return true;
  if (std::ranges::any_of(
          later, [](const Request& request) { return request.status == Status::staged && !request.error.empty(); }))
    return true;
  return std::ranges::any_of(project.targets_of(feed), [&](const TargetSettings& target) {
    return !view.target(target.name).value_or(TargetRecord()).error.empty();
  });
}

}  // namespace anydelta
