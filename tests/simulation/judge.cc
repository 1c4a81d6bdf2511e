#include "judge.h"

#include <algorithm>
#include <ranges>

#include "target_rows.h"

namespace simulation {
namespace {

using namespace anydelta;

Record record_of(Cells cells, const Schema& columns) {
  Record row;
  for (size_t i = 0; i < cells.size(); ++i) {
    if (!cells[i].value_or("").empty()) row[columns[i].name] = cells[i].value_or("");
  }
  return row;
}

/// The image as of an earlier request, by undoing the change log.
Bag undo(const FeedView& view, Bag image, int64_t to) {
  const std::vector<Request> later = view.log_since(to);
  for (const Request& request : std::views::reverse(later)) {
    const Schema& columns = request.layout.columns;
    Bag restored;
    LogReader(view.area(), request.log, columns).play([&](const Change& change) {
      if (change.operation != Operation::remove)
        take(image, record_of(change.after, columns), "promise 2: the image lacks a logged row");
      if (change.operation != Operation::insert) restored.insert(record_of(change.before, columns));
      return true;
    });
    image.merge(restored);
  }
  return image;
}

}  // namespace

void Judge::hear(const FeedOutcome& outcome) {
  for (const Request& request : outcome.requests) {
    if (request.status == Request::Status::green) acknowledged_ = std::max(acknowledged_, request.number);
  }
  for (const DeliveryReport& delivery : outcome.deliveries) {
    if (delivery.error.empty()) acknowledged_by_target_[delivery.target] = delivery.position;
  }
}

void Judge::check_request(const Request& request, const Bag& image) const {
  if (request.kind == "rollback") {
    const int64_t to = parse_integer(split(request.reason, ' ').back()).value();
    if (images_.contains(to)) require_equal(image, images_.at(to), "a rollback must restore the image");
    return;
  }
  const Bag* from_file = world_.rows_after(split(request.selection, ':').front());
  const Bag& source = from_file != nullptr ? *from_file : sources_.at(request.uuid);
  if (request.kind == "full" || !world_.has_pointer()) {
    require_equal(image, source, "promise 1: the image must equal the source");
    return;
  }
  // A pointer sees no deletes, and all else.
  Bag rest = image;
  for (const Record& row : source) take(rest, row, "promise 3: the pointer has passed over a row");
}

void Judge::check_target(const FeedView& view, const TargetSettings& target) const {
  const TargetState state = read_target(target);
  const auto heard = acknowledged_by_target_.find(target.name);
  require(heard == acknowledged_by_target_.end() || state.position >= heard->second, "promise 4: ", target.name,
          " has lost a delivery");
  require(state.position <= active_, "promise 4: ", target.name, " is ahead of the store");
  if (state.position == 0) return;
  const Bag then = undo(view, image(), state.position);
  require_equal(state.rows, target.mode == TargetMode::additive ? summed(then) : then,
                cat("promise 4: ", target.name, " must hold the image of request ", state.position));
}

void Judge::inspect() {
  const FeedView view(project_.store, "f");
  const FeedRecord& feed = view.feed();
  Bag image;
  view.image().scan(feed.layout.columns,
                    [&](Cells cells) { return image.insert(record_of(cells, feed.layout.columns)) != image.end(); });
  require(image.size() == feed.rows, "promise 3: the catalog counts other rows than the image has");
  require(feed.active_request >= acknowledged_, "promise 3: green request ", acknowledged_, " is lost");
  for (const Request& request : view.requests(std::min(active_, feed.active_request))) {
    sources_.try_emplace(request.uuid, world_.rows());
    require(request.status != Request::Status::green || request.number <= feed.active_request,
            "promise 3: a green request is not active");
  }
  if (feed.active_request <= active_) {
    // Only a commit that nobody was told of may fall to a power cut.
    images_.erase(images_.upper_bound(feed.active_request), images_.end());
    if (images_.contains(feed.active_request))
      require_equal(image, images_.at(feed.active_request), "promise 3: the image moved with no request");
  } else {
    const Request request = view.request(feed.active_request).value();
    require(request.status == Request::Status::green, "promise 3: the active request is not green");
    check_request(request, image);
  }
  active_ = feed.active_request;
  images_[active_] = image;
  const auto oldest = images_.lower_bound(feed.expired_through);
  require_equal(undo(view, image, oldest->first), oldest->second, "promise 2: the change log must lead to the image");
  for (const TargetSettings& target : project_.targets_of("f")) check_target(view, target);
}

}  // namespace simulation
