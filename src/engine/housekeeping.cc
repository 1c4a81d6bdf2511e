#include "engine/housekeeping.h"

#include <algorithm>

#include "base/planted_bug.h"

namespace anydelta {
namespace {

/// The last request that no target still needs.
int64_t taken_by_all(const Project& project, const FeedView& view) {
  // The active request's changes stay, so that `changes` always has an answer.
  int64_t taken = view.feed().active_request - 1;
  for (const TargetSettings& target : project.targets_of(view.feed().name)) {
    const TargetRecord record = view.target(target.name).value_or(TargetRecord());
    int64_t position = record.position > 0 ? record.position : record.loading;
    if (position == 0) {
      // It will start from the image, unless it is to be adopted at a baseline.
      position = taken;
      view.scan_requests(view.feed().expired_through, [&](const Request& request) {
        if (std::ranges::count(request.adopted_targets, target.name) > 0) position = request.number - 1;
        return true;
      });
    }
    if (!is_planted("housekeeping forgets targets")) taken = std::min(taken, position);
  }
  return taken;
}

}  // namespace

Tidied tidy(const Project& project, const FeedSettings& settings, FeedWriter& writer, const Resources& resources,
            bool thoroughly) {
  FeedRecord feed = writer.feed();
  const int64_t taken = taken_by_all(project, writer);
  const Micros limit = project.store.clock() - settings.keep;
  std::vector<Request> expired;
  writer.scan_requests(feed.expired_through, [&](Request& request) {
    if (request.number > taken || request.started > limit) return false;
    request.log = {};
    request.inbound = 0;
    feed.expired_through = request.number;
    expired.push_back(std::move(request));
    return true;
  });
  // A rollback can still reach the last expired request. The method's state in those before it is dead weight.
  if (!expired.empty()) {
    if (auto previous = writer.request(writer.feed().expired_through))
      expired.insert(expired.begin(), std::move(*previous));
    const auto last_green =
        std::ranges::find(expired.rbegin(), expired.rend(), Request::Status::green, &Request::status);
    for (Request& request : expired) {
      if (last_green != expired.rend() && request.number < last_green->number) request.state = {};
    }
  }
  const size_t newly_expired = feed.expired_through - writer.feed().expired_through;
  if (feed.segments.size() > 1)
    feed.segments = compact(writer.image(), feed.layout, writer.data_folder(), resources, thoroughly);
  if (!expired.empty() || feed.segments != writer.feed().segments) writer.commit(feed, expired);
  // Finding unlisted files reads the whole kept request log, so with a long one it is done less often.
  const int64_t removal_every = ((feed.active_request - feed.expired_through) / 1000) + 1;
  const bool removes = thoroughly || feed.active_request % removal_every == 0;
  return {.expired_requests = newly_expired, .removed_files = removes ? writer.remove_unlisted_files() : 0};
}

void check_feed_files(const FeedView& view) {
  view.require_local("`verify`");
  const Image image = view.image();
  for (const Image::Part& part : image.parts()) part.segment->check();
  if (image.live_rows() != view.feed().rows)
    throw_damaged(view.data_folder().directory, "the image has the wrong number of rows");
  for (const Request& request : view.requests(view.feed().expired_through)) {
    LogReader log(view.data_folder(), request.log, request.layout.columns);
    while (log.next() != nullptr) {
    }
    if (request.inbound != 0) Segment(view.data_folder(), request.inbound).check();
  }
}

}  // namespace anydelta
