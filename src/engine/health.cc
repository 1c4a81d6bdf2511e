#include "engine/health.h"

#include <algorithm>

namespace anydelta {

using Status = Request::Status;

Health feed_health(const FeedView& view, Micros now) {
  Health health{.request = view.feed().active_request};
  view.scan_requests(health.request - 1, [&](const Request& request) {
    health.status = status_name(request.status);
    health.error = request.error;
    if (request.status == Status::green) health.age = now - request.started;
    if (request.status == Status::staged) ++health.waiting;
    return true;
  });
  return health;
}

Health target_health(const FeedView& view, const std::string& name, Micros now) {
  const TargetRecord record = view.target(name).value_or(TargetRecord());
  Health health{.request = record.position, .age = 0, .error = record.error};
  view.scan_requests(record.position, [&](const Request& request) {
    if (request.status == Status::green && health.waiting++ == 0) health.age = now - request.started;
    // Past this many, red requests are not told from green ones, so that the answer stays quick.
    if (health.waiting < 1000) return true;
    health.waiting += std::max<int64_t>(view.feed().active_request - request.number, 0);
    return false;
  });
  if (record.position > 0) health.status = health.waiting > 0 ? "behind" : "green";
  if (!record.error.empty()) health.status = "red";
  return health;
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
