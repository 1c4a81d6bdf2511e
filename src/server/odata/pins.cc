#include "server/odata/pins.h"

#include <algorithm>

#include "server/http.h"

namespace anydelta {
namespace {

constexpr size_t kMostStates = 64;
constexpr Micros kLongestPause = 15 * kMinute;

uint64_t stamp_of(const Request& request, const std::vector<FileId>& segments) {
  std::string bytes = request.uuid;
  for (const FileId id : segments) bytes += bytes_of(id);
  return hash64(bytes);
}

std::shared_ptr<const Pinned> open(const FeedView& view, const Request& request, const std::vector<FileId>& segments) {
  return std::make_shared<Pinned>(request.number, request.uuid, stamp_of(request, segments), request.layout,
                                  Image(view.data_folder(), segments));
}

}  // namespace

std::shared_ptr<const Pinned> Pins::held(uint64_t stamp) {
  const std::scoped_lock lock(mutex_);
  const auto found = held_.find(stamp);
  return found == held_.end() ? nullptr : found->second.first;
}

std::shared_ptr<const Pinned> Pins::present(const FeedView& view) {
  const Request request = view.request(view.feed().active_request).value();
  const auto known = held(stamp_of(request, view.feed().segments));
  return known ? known : open(view, request, view.feed().segments);
}

std::shared_ptr<const Pinned> Pins::earlier(const FeedView& view, int64_t request, uint64_t stamp) {
  const auto then = view.request(request);
  if (auto known = held(stamp); known && then && known->uuid == then->uuid) return known;
  // Until a compaction, an earlier state is a prefix of the present segments.
  for (std::vector<FileId> segments = view.feed().segments; then; segments.pop_back()) {
    if (stamp_of(*then, segments) == stamp) return open(view, *then, segments);
    if (segments.empty()) break;
  }
  reject(410, "the state that this page belongs to is gone. Start again from the first page");
}

void Pins::hold(const std::shared_ptr<const Pinned>& state) {
  const std::scoped_lock lock(mutex_);
  held_[state->stamp] = {state, steady_time()};
  if (held_.size() > kMostStates)
    held_.erase(std::ranges::min_element(held_, {}, [](const auto& entry) { return entry.second.second; }));
}

void Pins::release_idle() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(held_, [](const auto& entry) { return steady_time() - entry.second.second > kLongestPause; });
}

}  // namespace anydelta
