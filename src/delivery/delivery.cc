#include "delivery/delivery.h"

#include <algorithm>
#include <utility>

#include "delivery/replay.h"
#include "delivery/retention.h"
#include "targets/modes/mode.h"

namespace anydelta {
namespace {

std::string target_lock_path(const Store& store, const std::string& name) {
  return cat(store.directory, "/targets/", to_hex(hash128(name)), ".lock");
}

std::unique_ptr<FileLock> lock_target(const Store& store, const std::string& name) {
  if (!path_exists(store.directory)) return nullptr;
  store.disk->make_directory(store.directory + "/targets");
  return store.disk->lock(target_lock_path(store, name), LockMode::exclusive);
}

/// Whether changes under `later` still fit the rows that a reader has rebuilt from those under `earlier`.
bool replays_alike(const Layout& earlier, const Layout& later, Shape shape) {
  if (earlier.columns.empty()) return true;
  if (!later.continues(earlier) || (!later.keyed() && later.columns.size() != earlier.columns.size())) return false;
  if ((shape == Shape::bw || shape == Shape::additive) &&
      !std::ranges::is_permutation(later.measures, earlier.measures))
    return false;
  // A reader may hold "2.50" as text, which "2.500" would not find.
  return std::ranges::all_of(earlier.identity_columns(), [&](size_t i) {
    const Type& now = later.columns[i].type;
    return now.kind != Kind::decimal || now.scale == earlier.columns[i].type.scale;
  });
}

/// The target has the last word on its position, so a record that is damaged is simply made anew.
TargetRecord record_of(const FeedView& view, const TargetSettings& settings) {
  TargetRecord blank{.name = settings.name, .feed = settings.feed};
  try {
    return view.target(settings.name).value_or(blank);
  } catch (const TransientError&) {
    throw;
  } catch (const Error&) {
    return blank;
  }
}

void note_nulled(const Nulled& nulled, DeliveryReport& report) {
  if (nulled.count == 0) return;
  report.notes.push_back(redact(cat("warning: wrote NULL for ", counted(nulled.count, "value"),
                                    " that the target cannot hold, as `on_unfit` says. See ", nulled.first)));
}

}  // namespace

bool is_being_delivered(const Store& store, const std::string& target) {
  return is_locked(target_lock_path(store, target));
}

Delivery::Delivery(const Store& store, TargetSettings settings)
    : store_(store),
      settings_(std::move(settings)),
      lock_(lock_target(store, settings_.name)),
      view_(store, settings_.feed),
      rows_(open_feed_rows(view_, settings_.cluster)),
      record_(record_of(view_, settings_)) {
  settings_.clock = store.clock;
}

Target& Delivery::target() {
  if (!target_) target_ = settings_.kind->open(settings_);
  return *target_;
}

Position Delivery::position_of(const Request& request) const {
  assert_that(request.status == Request::Status::green && !request.uuid.empty(), "a target takes only green requests");
  return {settings_.feed, request.number, request.uuid, settings_.meaning(), request.layout};
}

Shipment Delivery::shipment_of(const Request& request, const Layout& layout) const {
  Shipment shipment{.position = position_of(request),
                    .time = request.started,
                    .relation = rows_->changes_sql(request, layout),
                    .origin = cat("request ", request.number)};
  shipment.position.layout = layout;
  shipment.play = [this, request, layout](const auto& emit) {
    rows_->play(request, layout, [&](const Change& change) {
      emit(change);
      return true;
    });
  };
  return shipment;
}

Shipment Delivery::image_shipment(Shipment::Content content) const {
  const Request active = view_.request(view_.feed().active_request).value();
  Shipment shipment{.position = position_of(active),
                    .time = active.started,
                    .relation = rows_->image_sql(),
                    .content = content,
                    .origin = cat("the image of request ", active.number)};
  shipment.play = [this](const auto& emit) {
    rows_->scan([&](Cells cells) {
      emit(Change{.operation = Operation::insert, .after = cells});
      return true;
    });
  };
  return shipment;
}

DeliveryReport Delivery::attempt(const std::function<void(DeliveryReport&)>& work) {
  DeliveryReport report{.target = settings_.name, .position = record_.position};
  if (view_.feed().layout.columns.empty()) return report;
  try {
    const Schema& columns = view_.feed().layout.columns;
    // The feeds of a pattern need not all have a column.
    const bool serves_pattern = settings_.name.ends_with('/' + settings_.feed);
    for (const auto& [from, to] : settings_.rename) {
      const std::string name = fold_name(from);
      if (!serves_pattern && !name.starts_with('_') && name != "dflag" && name != "recordmode")
        require_column(columns, from, "`rename`");
    }
    view_.make_durable();
    work(report);
    carry_out_erasures(report);
    record_.delivered = store_.clock();
    if (settings_.keep) expire(view_.time_for_keep());
  } catch (const std::exception& error) {
    if (awaited_.empty()) report.error = redact(error.what());
    target_.reset();
  }
  record_.position = report.position;
  if (awaited_.empty()) record_.error = report.error;
  view_.save(record_);
  return report;
}

bool Delivery::has_lost_position() {
  const auto taken = view_.request(record_.position);
  return record_.place == settings_.place_digest() && target().could_be_of(taken ? taken->layout : view_.feed().layout);
}

std::optional<Position> Delivery::adopt_baseline(int64_t after, DeliveryReport& report) {
  const std::vector<Request> requests = view_.requests(std::max(view_.feed().expired_through - 1, after));
  const auto baseline = std::ranges::find_if(requests.rbegin(), requests.rend(), [&](const Request& request) {
    return request.status == Request::Status::green && std::ranges::count(request.adopted_targets, settings_.name) > 0;
  });
  if (baseline == requests.rend()) return std::nullopt;
  target().adopt(position_of(*baseline));
  report.notes.push_back(cat("adopted as it is, at baseline request ", baseline->number));
  return position_of(*baseline);
}

/// Gives a target with no position its first one.
Position Delivery::start(Shipment::Content content, DeliveryReport& report) {
  const bool occupied = target().has_rows();
  const bool was_loaded = report.position > 0;
  if (occupied && was_loaded) {
    const std::string finding =
        cat("it had taken request ", report.position, " and has lost ", settings_.kind->position_holder);
    // The first release did not record the place, so the rows may be anyone's.
    if (record_.place.empty() && !settings_.kind->load_spares_others)
      throw_fault(finding, ". Restore that as it was last, or empty the target and deliver again");
    if (record_.place.empty() || has_lost_position()) {
      if (content == Shipment::Content::resent_image) return load_image(std::nullopt, content, report);
      throw_fault(finding, ". Restore that only as it was last, since an older one would repeat changes. ",
                  settings_.resend_step("empty the target and load it again"));
    }
  }
  if (occupied || (settings_.mode->is_log && !was_loaded)) {
    if (const auto adopted = adopt_baseline(report.position, report)) return *adopted;
  }
  if (occupied) {
    throw_fault(settings_.kind->when_occupied,
                " that anydelta did not write. Empty it, or adopt it with `anydelta run ", settings_.feed,
                " --baseline`");
  }
  if (was_loaded) {
    report.notes.push_back(
        cat("warning: it had taken request ", report.position, " and is now gone, so it starts again from the image"));
  }
  return load_image(std::nullopt, content, report);
}

Position Delivery::load_image(const std::optional<Position>& from, Shipment::Content content, DeliveryReport& report) {
  const Shipment image = image_shipment(content);
  // Housekeeping must go on sparing the requests after an earlier load that was never recorded.
  if (from && record_.position == 0)
    record_.position = report.position = std::min(from->request, image.position.request);
  record_.loading = image.position.request;
  // Until this delivery ends, the target may hold nothing, whatever its position was.
  record_.delivered = 0;
  arriving(image.time);
  view_.save(record_);
  ship([&](Target& into, const Shipment& rows) { into.load(from, rows); }, image, report);
  record_.place = settings_.place_digest();
  report.position = image.position.request;
  record_.differences = 0;
  report.loaded = true;
  report.changes = view_.feed().rows;
  return image.position;
}

void Delivery::ship(const TargetWrite& write, const Shipment& shipment, DeliveryReport& report) {
  RefusedShipment refused(settings_, write, shipment);
  for (bool taken = false; !taken;) {
    try {
      write(target(), refused.mended());
      taken = true;
    } catch (const RefusedData& refusal) {
      target_.reset();
      if (may_wait_ && refusal.cause == RefusedData::Cause::rule) awaited_ = target().tied_tables();
      if (!awaited_.empty()) throw;
      target_.reset();
      refused.mend(refusal);
    }
  }
  note_nulled(*shipment.nulled, report);
  note_nulled(refused.nulled(), report);
}

void Delivery::apply(const Position& at, const Shipment& changes, DeliveryReport& report) {
  arriving(changes.time);
  ship([&](Target& into, const Shipment& rows) { into.apply(at, rows); }, changes, report);
}

Shipment Delivery::net_shipment(std::span<const Request> requests) {
  const Request& last = requests.back();
  for (const Request& request : requests) {
    if (last.layout.continues(request.layout)) continue;
    settings_.throw_needs_resend(
        cat("it cannot take request ", requests.front().number, ", and the key or a type has changed since"));
  }
  const auto in_sequence = [&](const std::function<void(const Change&)>& emit) {
    for (const Request& request : requests) shipment_of(request, last.layout).play(emit);
  };
  const NetChange& net = net_.emplace(in_sequence, last.layout, store_.disk);
  return {.position = position_of(last),
          .time = last.started,
          .play = [&net](const auto& emit) { net.play(emit); },
          .origin = cat("requests ", requests.front().number, " to ", last.number)};
}

/// One transaction takes the target past all the requests, so it never holds a value that a later one has corrected.
void Delivery::apply_net_change(const Position& at, std::span<const Request> requests, DeliveryReport& report) {
  const Shipment changes = net_shipment(requests);
  apply(at, changes, report);
  report.notes.push_back(cat("took the net change of ", changes.origin, ", since it could not take the first alone"));
  report.position = changes.position.request;
  report.changes += net_.value().size();
}

/// Notes that rows of a request that `started` then are about to be written.
void Delivery::arriving(Micros started) {
  if (settings_.keep) note_lateness(record_, view_, *settings_.keep, started, store_.clock());
}

void Delivery::check_position(const Position& at, DeliveryReport& report) const {
  at.require_feed(settings_.feed);
  if (settings_.kind->has_one_layout && at.layout.columns.empty())
    settings_.throw_needs_resend(cat(settings_.kind->position_holder, " is damaged"));
  const auto known = view_.request(at.request);
  if (!known && at.request < view_.feed().expired_through)
    settings_.throw_needs_resend(
        cat("it stands at request ", at.request, ", and the change log no longer reaches that far"));
  if (!known || known->uuid != at.uuid) {
    throw_fault("it is ahead of the store, at ", known ? "another" : "an unknown", " request ", at.request,
                ": the store was restored from a backup or replaced, or the feed was purged. ", settings_.resend_step(),
                ". If the source holds only changes, first load those that the store has missed");
  }
  if (at.meaning != settings_.meaning())
    settings_.throw_needs_resend("its `mode`, `shape`, `group_by`, `rename` or `date_format` has changed");
  if (at.request < report.position) {
    const std::string finding = cat("it had taken request ", report.position, " and is back at ", at.request,
                                    ": it was restored from a backup");
    if (at.request < view_.feed().expired_through)
      settings_.throw_needs_resend(finding + ", and the change log no longer reaches that far");
    report.notes.push_back(
        cat("warning: ", finding, ", and catches up. If its rows were not restored too, run `anydelta verify`"));
  }
}

void Delivery::advance(Position at, DeliveryReport& report) {
  report.position = at.request;
  // The first release recorded no place, and left the stamps of a wrong clock as they were.
  bool may_hold_wrong_stamps = record_.place.empty();
  record_.place = settings_.place_digest();
  if (at.request < view_.feed().erased_through)
    settings_.throw_needs_resend(cat("it stands at request ", at.request, ", and some later changes have been erased"));
  std::vector<Request> requests;
  try {
    requests = view_.log_since(at.request);
  } catch (const Error& error) {
    settings_.throw_needs_resend(error.what());
  }
  const Request taken = view_.request(at.request).value();
  assert_that(taken.uuid == at.uuid, "a target goes on from a request of this store");
  const Request* previous = &taken;
  for (const Request& request : requests) {
    assert_that(request.number > at.request, "a target takes each request once, in order");
    const Request& earlier = *std::exchange(previous, &request);
    if (settings_.mode->is_log && !replays_alike(earlier.layout, request.layout, settings_.shape)) {
      target().note_mismatch(at, request.number);
      report.notes.push_back(cat("warning: the key, types, measures or columns changed in request ", request.number,
                                 ", so its changes may not match earlier rows. A reader that replays them must start "
                                 "afresh after `anydelta resend ",
                                 settings_.name, '`'));
    }
    const Position next = position_of(request);
    const bool reshaped = settings_.kind->has_one_layout && next.layout.serialize() != at.layout.serialize();
    const bool redated =
        settings_.mode->dates_rows &&
        (clock_came_back(view_, earlier, request) ||
         (std::exchange(may_hold_wrong_stamps, false) && clock_came_back_earlier(view_, earlier, request)));
    if (request.log.changes > 0 || reshaped || redated) {
      Shipment changes = shipment_of(request, request.layout);
      changes.clock_came_back = redated;
      try {
        apply(at, changes, report);
      } catch (const UnfitRow&) {
        if (!settings_.mode->takes_net_change || &request == &requests.back()) throw;
        target_.reset();
        apply_net_change(at, {&request, &requests.back() + 1}, report);
        break;
      }
    } else if (&request == &requests.back()) {
      target().move(at, next);
    } else {
      continue;
    }
    at = next;
    report.position = at.request;
    report.changes += request.log.changes;
  }
  report.requests = requests.size();
}

DeliveryReport Delivery::catch_up() {
  return attempt([&](DeliveryReport& report) {
    const auto at = target().position();
    if (at) check_position(*at, report);
    advance(at ? *at : start(Shipment::Content::image, report), report);
  });
}

DeliveryReport Delivery::catch_up_or_wait() {
  may_wait_ = true;
  return catch_up();
}

DeliveryReport Delivery::resume(const DeliveryReport& waiting) {
  DeliveryReport report = catch_up();
  report.notes.insert(report.notes.begin(), waiting.notes.begin(), waiting.notes.end());
  report.loaded = report.loaded || waiting.loaded || (waiting.position == 0 && report.position > 0);
  report.changes = report.loaded ? view_.feed().rows : waiting.changes;
  if (report.loaded || waiting.position < view_.feed().expired_through) return report;
  report.requests = 0;
  for (const Request& request : view_.log_since(waiting.position)) {
    if (request.number > report.position) break;
    ++report.requests;
    report.changes += request.log.changes;
  }
  return report;
}

std::optional<JointPart> Delivery::pending() {
  if (!settings_.mode->takes_net_change) return std::nullopt;
  view_.make_durable();
  JointPart part{.settings = &settings_, .from = target().position()};
  if (part.from) {
    DeliveryReport unused;
    check_position(*part.from, unused);
    const std::vector<Request> requests = view_.log_since(part.from->request);
    if (requests.empty()) return std::nullopt;
    part.shipment = net_shipment(requests);
  } else {
    if (target().has_rows()) return std::nullopt;
    part.shipment = image_shipment();
    record_.loading = part.shipment.position.request;
  }
  arriving(part.shipment.time);
  view_.save(record_);
  target_.reset();
  return part;
}

DeliveryReport Delivery::resend(std::optional<int64_t> since) {
  if (since && !settings_.mode->can_repeat(view_.feed().layout)) {
    throw_usage("--since would count rows twice in this target. Leave it out to rebuild the target from the image");
  }
  if (const int64_t erased = std::max(record_.erased_at, view_.feed().erased_through); since && *since < erased)
    throw_usage("an erasure has changed the past up to request ", erased, ". Use --since ", erased,
                " or later, or leave it out");
  const std::vector<Request> repeated = since ? view_.log_since(*since) : std::vector<Request>();
  if (since && !settings_.mode->is_log) require_no_merged_keys(view_.request(*since).value_or(Request()), repeated);
  return attempt([&](DeliveryReport& report) {
    auto at = target().position();
    if (!at) {
      advance(start(since ? Shipment::Content::image : Shipment::Content::resent_image, report), report);
    } else if (since) {
      check_position(*at, report);
      repeat(*at, repeated, report);
    } else {
      at->require_feed(settings_.feed);
      // If only the position's own copy of the layout is damaged, the table need not be made anew.
      const auto taken = view_.request(at->request);
      if (taken && taken->uuid == at->uuid && at->layout.columns.empty()) at->layout = taken->layout;
      load_image(at, Shipment::Content::resent_image, report);
    }
  });
}

/// Each request that the target has taken is applied again where it stands; then it catches up as usual.
void Delivery::repeat(const Position& at, const std::vector<Request>& requests, DeliveryReport& report) {
  std::vector<Shipment> again;
  for (const Request& request : requests) {
    if (settings_.mode->is_log && std::ranges::count(request.adopted_targets, settings_.name) > 0) {
      throw_fault("it was adopted at request ", request.number, ", and has only the later changes. Use --since ",
                  request.number, " or later");
    }
    if (request.number > at.request || request.log.changes == 0) continue;
    const Layout& layout = settings_.kind->has_one_layout ? at.layout : request.layout;
    if (!layout.continues(request.layout))
      throw_fault("the key or a type has changed since request ", request.number, ". Leave out --since");
    if (settings_.mode->is_log && request.number <= record_.loading &&
        !(request.number == record_.loading && request.log.rows_only)) {
      throw_fault("it starts from the image of request ", record_.loading,
                  ", which holds all earlier changes. Use --since ", record_.loading, " or later");
    }
    arriving(request.started);
    again.push_back(shipment_of(request, layout));
    report.changes += request.log.changes;
  }
  if (!settings_.mode->is_log) spare_rows_that_return(again);
  target().repeat(at, again);
  for (const Shipment& shipment : again) note_nulled(*shipment.nulled, report);
  advance(at, report);
  report.requests += again.size();
}

void Delivery::expire() {
  const Micros late_until = record_.late_until;
  expire(store_.clock());
  if (record_.late_until != late_until) view_.save(record_);
}

void Delivery::expire(Micros now) {
  const Micros limit = find_expired(record_, view_, settings_.keep.value_or(0), now, store_.clock());
  const auto at = record_.expired > 0 ? target().position() : std::nullopt;
  if (!at) return;
  // `cleanup` comes with no delivery before it, and the place may be another feed's by now.
  DeliveryReport unused;
  check_position(*at, unused);
  target().expire(record_.expired, limit);
}

}  // namespace anydelta
