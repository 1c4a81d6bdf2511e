#include "server/odata/pins.h"

#include <algorithm>

#include "server/http.h"

namespace anydelta {
namespace {

constexpr size_t kMostStates = 64;
constexpr Micros kLongestPause = 15 * kMinute;

}  // namespace

std::optional<api::Image> Pins::held(uint64_t stamp) {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(stamp);
  return found == held_.end() ? std::nullopt : std::optional(found->second.first);
}

api::Image Pins::present(const api::View& view) {
  const auto known = held(view.stamp());
  return known ? *known : view.image();
}

api::Image Pins::earlier(const api::View& view, int64_t request, uint64_t stamp) {
  const auto then = view.request(request);
  if (const auto known = held(stamp); known && then && known->request().uuid == then->uuid) return *known;
  if (const auto opened = view.image(request, stamp)) return *opened;
  reject(410, "the state that this page belongs to is gone. Start again from the first page");
}

void Pins::hold(const api::Image& state) {
  const std::scoped_lock lock(mutex_);
  held_.insert_or_assign(state.stamp(), std::pair(state, steady_time()));
  if (held_.size() > kMostStates)
    held_.erase(std::ranges::min_element(held_, {}, [](const auto& entry) { return entry.second.second; }));
}

void Pins::release_idle() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(held_, [](const auto& entry) { return steady_time() - entry.second.second > kLongestPause; });
}

}  // namespace anydelta
