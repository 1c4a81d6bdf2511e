#include "judge.h"

#include <algorithm>
#include <ranges>

#include "target_rows.h"

namespace simulation {
namespace {

using namespace anydelta;

Bag image_of(const FeedView& view) {
  const Schema& columns = view.feed().layout.columns;
  Bag image;
  view.image().scan(columns, [&](Cells cells) { return image.insert(record_of(cells, columns)) != image.end(); });
  return image;
}

std::multiset<std::string> prices_in(const FeedView& view) {
  const Schema& columns = view.feed().layout.columns;
  const size_t price = require_column(columns, "price", "the model");
  std::multiset<std::string> prices;
  view.image().scan(columns, [&](Cells cells) { return prices.emplace(cells[price].value_or("")) != prices.end(); });
  return prices;
}

/// The image as of an earlier request, by undoing the change log.
Bag undo(const FeedView& view, Bag image, int64_t to) {
  const std::vector<Request> later = view.log_since(to);
  for (const Request& request : std::views::reverse(later)) {
    const Schema& columns = request.layout.columns;
    Bag restored;
    LogReader(view.data_folder(), request.log, columns).play([&](const Change& change) {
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
  if (request.kind == Request::Kind::rollback) {
    const int64_t to = parse_integer(split(request.reason, ' ').back()).value();
    // An ignored column is no reason for an update, in a rollback as in any request.
    Names ignored;
    for (const size_t i : request.layout.ignored) ignored.push_back(request.layout.columns[i].name);
    if (images_.contains(to)) {
      require_equal(erasures_.spared(without(image, ignored), to),
                    erasures_.spared(without(images_.at(to), ignored), to), "a rollback must restore the image");
    }
    return;
  }
  Truth truth = truths_.at(request.uuid);
  if (const Bag* from_file = world_.rows_after(split(request.selection, ':').front())) truth.rows = *from_file;
  truth.rows = without(truth.rows, truth.ignored);
  Bag rest = without(image, truth.ignored);
  // An erasure takes its keys out of a staged request that a later one replaces.
  truth.rows = erasures_.spared(truth.rows, request.number);
  rest = erasures_.spared(rest, request.number);
  if (request.kind == Request::Kind::repair) {
    if (request.selection != "(erased)") check_repair(request, rest, truth);
  } else if (request.kind == Request::Kind::full || truth.unseen_deletes.empty()) {
    require_equal(rest, truth.rows, "promise 1: the image must equal the source");
  } else {
    for (const Record& row : truth.rows) take(rest, row, "promise 3: the pointer has passed over a row");
    std::erase_if(rest, [&](const Record& row) { return truth.unseen_deletes.contains(row.at("id")); });
    require_equal(rest, {}, "promise 3: the pointer has passed over rows that left `where`");
  }
}

/// Within its selection the image must equal the source. Outside it, a repair may only bring a row up to date.
void Judge::check_repair(const Request& request, const Bag& image, const Truth& truth) const {
  const Condition& selection = repairs_.at(request.selection);
  const auto selected = [&](Bag rows) {
    std::erase_if(rows, std::not_fn(selection.holds));
    return rows;
  };
  require_equal(selected(image), selected(truth.rows), "promise 1: a repair must mend its selection");
  if (request.number != active_ + 1) return;
  const Bag before = without(this->image(), truth.ignored);
  const auto has_id = [](const Bag& rows, const Record& row) {
    return std::ranges::any_of(rows, [&](const Record& other) { return other.at("id") == row.at("id"); });
  };
  for (const Record& row : before) {
    if (!request.layout.keyed() || !has_id(truth.rows, row)) continue;
    require(has_id(image, row), "promise 1: a repair has deleted a live row", describe({row}));
  }
  for (const Record& row : image) {
    require(before.contains(row) || truth.rows.contains(row), "promise 1: a repair has altered a row", describe({row}));
  }
}

void Judge::check_target(const FeedView& view, const TargetSettings& target) const {
  if (is_being_erased(target)) return;
  const TargetState state = read_target(target);
  const auto heard = acknowledged_by_target_.find(target.name);
  require(heard == acknowledged_by_target_.end() || state.position >= heard->second, "promise 4: ", target.name,
          " has lost a delivery");
  require(state.position <= active_, "promise 4: ", target.name, " is ahead of the store");
  if (state.position == 0) return;
  const Bag then = undo(view, image(), state.position);
  require_equal(state.rows, target.mode->holds_sums ? summed(then) : then,
                cat("promise 4: ", target.name, " must hold the image of request ", state.position));
}

/// The feed g must hold the image of the request whose file it read last, as the settings of its last green run see it.
void Judge::check_follower(const FeedView& leader) {
  const FeedView view(project_.store, "g");
  const std::vector<Request> requests = view.requests(0);
  for (const Request& request : requests) followers_.try_emplace(request.uuid, world_.setup().follower);
  for (const Request& request : std::views::reverse(requests)) {
    if (request.status != Request::Status::green || request.selection.empty()) continue;
    const int64_t followed = std::stoll(request.selection.substr(request.selection.find("/f-") + 3));
    require(request.selection.find("copy") == std::string::npos, "promise 4: g has read a stray file");
    if (followed < leader.feed().expired_through) return;
    const Follower& follower = followers_.at(view.request(view.feed().active_request).value().uuid);
    require_equal(erasures_.spared(without(image_of(view), follower.ignore), followed),
                  erasures_.spared(follower.rows_of(undo(leader, image(), followed)), followed),
                  cat("promise 4: g must hold the image of request ", followed));
    return;
  }
}

void Judge::check_follower_has_caught_up() const {
  const Follower& follower = world_.setup().follower;
  require_equal(without(image_of(FeedView(project_.store, "g")), follower.ignore), follower.rows_of(image()),
                "promise 4: g must end with the image of f");
}

void Judge::inspect() {
  const FeedView view(project_.store, "f");
  const FeedRecord& feed = view.feed();
  const Bag image = image_of(view);
  erasures_.check(view);
  require(image.size() == feed.rows, "promise 3: the catalog counts other rows than the image has");
  require(feed.active_request >= acknowledged_, "promise 3: green request ", acknowledged_, " is lost");
  for (const Request& request : view.requests(std::min(active_, feed.active_request))) {
    truths_.try_emplace(request.uuid, world_.truth());
    require(request.status != Request::Status::green || request.number <= feed.active_request,
            "promise 3: a green request is not active");
    if (request.status == Request::Status::green && request.reason.starts_with("the clock has gone back"))
      full_for_clock_.insert(request.uuid);
  }
  std::erase_if(full_for_clock_, [&](const std::string& uuid) {
    return std::ranges::count(view.requests(0), uuid, &Request::uuid) == 0;
  });
  require(std::ssize(full_for_clock_) <= world_.steps_back(), "a step of the clock has cost more than one full read");
  if (feed.active_request <= active_) {
    // Only a commit that nobody was told of may fall to a power cut.
    images_.erase(images_.upper_bound(feed.active_request), images_.end());
    if (images_.contains(feed.active_request))
      require_equal(image, images_.at(feed.active_request), "promise 3: the image moved with no request");
  } else {
    const Request request = view.request(feed.active_request).value();
    require(request.status == Request::Status::green, "promise 3: the active request is not green");
    check_request(request, image);
    if (request.kind == Request::Kind::full && world_.setup().method != "changes" &&
        erasures_.spares_nothing_of(request.number))
      require(prices_in(view) == truths_.at(request.uuid).prices, "promise 1: a price is not spelled as its type asks");
  }
  active_ = feed.active_request;
  images_[active_] = image;
  const auto oldest = images_.lower_bound(feed.expired_through);
  require_equal(erasures_.spared(undo(view, image, oldest->first), oldest->first),
                erasures_.spared(oldest->second, oldest->first), "promise 2: the change log must lead to the image");
  for (const TargetSettings& target : project_.targets_of("f"))
    target.name == "relay" ? check_follower(view) : check_target(view, target);
  // While an erasure of all keys waits for a staged request, any delivery rebuilds a history.
  for (const ErasureRecord& erasure : feed.erasures) {
    if (erasure.is_of_all_keys() && view.last_staged(erasure.through) != 0) expect_rebuild();
  }
}

}  // namespace simulation
