#include "delivery/retention.h"

#include <algorithm>

namespace anydelta {
namespace {

/// A clock that is off by less is not told from a pause between runs.
constexpr Micros kLeap = 40 * kDay;

}  // namespace

void note_lateness(TargetRecord& record, const FeedView& view, Micros keep, Micros started, Micros now) {
  if (view.time_for_keep() >= record.late_until) record.late_by = 0;
  // Prompt deliveries must not prolong the allowance for a late one.
  if (now - started < record.late_by / 2) return;
  record.late_by = std::max(record.late_by, now - started);
  record.late_until = now + keep;
}

Micros find_expired(TargetRecord& record, const FeedView& view, Micros keep, Micros now, Micros clock) {
  // An allowance that was granted under a clock that ran ahead lasts no longer than any other.
  record.late_until = std::min(record.late_until, clock + keep);
  const Micros limit = now - keep - (now < record.late_until ? record.late_by : 0);
  const auto known = view.request(record.expired);
  if (!known || known->started >= limit) record.expired = 0;
  // A request that is dated in the future, or well before an earlier one, goes with those after it.
  Micros newest = INT64_MIN;
  view.scan_requests(std::max<int64_t>(record.expired - 1, 0), [&](const Request& request) {
    if (request.number > view.feed().active_request) return false;
    if (request.started > clock + kDay || request.started + kLeap < newest) return true;
    if (request.started >= limit) return false;
    newest = request.started;
    record.expired = request.number;
    return true;
  });
  return limit;
}

bool clock_came_back_earlier(const FeedView& view, const Request& previous, const Request& request) {
  const Micros far_ahead = request.started + kLeap;
  bool found = false;
  view.scan_requests(0, [&](const Request& earlier) {
    found = earlier.number < previous.number && earlier.started > far_ahead;
    return !found && earlier.number < previous.number;
  });
  return found && previous.started <= request.started;
}

bool clock_came_back(const FeedView& view, const Request& previous, const Request& request) {
  const Micros far_ahead = request.started + kLeap;
  for (int64_t before = previous.number; previous.started > far_ahead;) {
    const std::vector<Request> page = view.requests_before(before, 256);
    if (page.empty()) break;
    const auto sane = std::ranges::find_if(page, [&](const Request& earlier) { return earlier.started <= far_ahead; });
    if (sane != page.end()) return sane->started <= request.started;
    before = page.back().number;
  }
  return false;
}

}  // namespace anydelta
