#include "delivery/delivery.h"

#include <algorithm>
#include <utility>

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
      record_(view_.target(settings_.name).value_or(TargetRecord{.name = settings_.name, .feed = settings_.feed})) {}

Target& Delivery::target() {
  if (!target_) target_ = settings_.kind->open(settings_);
  return *target_;
}

Position Delivery::position_of(const Request& request) const {
  assert_that(request.status == Request::Status::green && !request.uuid.empty(), "a target takes only green requests");
  return {settings_.feed, request.number, request.uuid, settings_.meaning(), request.layout};
}

Shipment Delivery::shipment_of(const Request& request, const Layout& layout) const {
  Shipment shipment{
      .position = position_of(request), .time = request.started, .relation = rows_->changes_sql(request, layout)};
  shipment.position.layout = layout;
  shipment.play = [this, request, layout](const auto& emit) {
    rows_->play(request, layout, [&](const Change& change) {
      emit(change);
      return true;
    });
  };
  return shipment;
}

Shipment Delivery::image_shipment() const {
  const Request active = view_.request(view_.feed().active_request).value();
  Shipment shipment{.position = position_of(active), .time = active.started, .relation = rows_->image_sql()};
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
    for (const auto& [from, to] : settings_.rename) {
      const std::string name = fold_name(from);
      if (!name.starts_with('_') && name != "dflag" && name != "recordmode") require_column(columns, from, "`rename`");
    }
    view_.make_durable();
    work(report);
    record_.delivered = store_.clock();
    if (settings_.keep) expire();
  } catch (const std::exception& error) {
    report.error = redact(error.what());
    target_.reset();
  }
  record_.position = report.position;
  record_.error = report.error;
  view_.save(record_);
  return report;
}

/// Gives a target with no position its first one.
Position Delivery::start(DeliveryReport& report) {
  const bool occupied = target().has_rows();
  if (report.position == 0 && (occupied || settings_.mode->is_log)) {
    const std::vector<Request> requests = view_.requests(std::max<int64_t>(view_.feed().expired_through - 1, 0));
    const auto baseline = std::ranges::find_if(requests.rbegin(), requests.rend(), [&](const Request& request) {
      return request.status == Request::Status::green &&
             std::ranges::count(request.adopted_targets, settings_.name) > 0;
    });
    if (baseline != requests.rend()) {
      target().adopt(position_of(*baseline));
      report.notes.push_back(cat("adopted as it is, at baseline request ", baseline->number));
      return position_of(*baseline);
    }
  }
  if (occupied && report.position > 0) {
    throw_fault(
        "it had taken request ", report.position, " and has lost ", settings_.kind->position_holder,
        ". Restore that, or empty the target and deliver again",
        settings_.kind->load_spares_others ? cat(". `anydelta resend ", settings_.name, "` also rebuilds it") : "");
  }
  if (occupied) {
    throw_fault(settings_.kind->when_occupied,
                " that anydelta did not write. Empty it, or adopt it with `anydelta run ", settings_.feed,
                " --baseline`");
  }
  if (report.position > 0) {
    report.notes.push_back(
        cat("warning: it had taken request ", report.position, " and is now gone, so it starts again from the image"));
  }
  return load_image(std::nullopt, report);
}

Position Delivery::load_image(const std::optional<Position>& from, DeliveryReport& report) {
  const Shipment image = image_shipment();
  // Housekeeping must go on sparing the requests after an earlier load that was never recorded.
  if (from && record_.position == 0)
    record_.position = report.position = std::min(from->request, image.position.request);
  record_.loading = image.position.request;
  // Until this delivery ends, the target may hold nothing, whatever its position was.
  record_.delivered = 0;
  note_lateness(image.time);
  view_.save(record_);
  target().load(from, image);
  report.position = image.position.request;
  report.loaded = true;
  report.changes = view_.feed().rows;
  return image.position;
}

void Delivery::note_lateness(Micros started) {
  if (!settings_.keep) return;
  const Micros now = store_.clock();
  if (now >= record_.late_until) record_.late_by = 0;
  // Prompt deliveries must not prolong the allowance for a late one.
  if (now - started < record_.late_by / 2) return;
  record_.late_by = std::max(record_.late_by, now - started);
  record_.late_until = now + *settings_.keep;
}

void Delivery::check_position(const Position& at, DeliveryReport& report) const {
  const std::string next_step = cat(". Run `anydelta resend ", settings_.name, "` to rebuild it");
  at.require_feed(settings_.feed);
  const auto known = view_.request(at.request);
  if (!known && at.request < view_.feed().expired_through)
    throw_fault("it stands at request ", at.request, ", and the change log no longer reaches that far", next_step);
  if (!known || known->uuid != at.uuid) {
    throw_fault("it is ahead of the store, at ", known ? "another" : "an unknown", " request ", at.request,
                ": the store was restored from a backup or replaced", next_step,
                ", but if the source holds only changes, first load those that the store has missed");
  }
  if (at.meaning != settings_.meaning())
    throw_fault("its `mode`, `shape`, `group_by`, `rename` or `date_format` has changed", next_step);
  if (at.request < report.position) {
    const std::string finding = cat("it had taken request ", report.position, " and is back at ", at.request,
                                    ": it was restored from a backup");
    if (at.request < view_.feed().expired_through)
      throw_fault(finding, ", and the change log no longer reaches that far", next_step);
    report.notes.push_back(cat("warning: ", finding, ", and catches up"));
  }
}

void Delivery::advance(Position at, DeliveryReport& report) {
  report.position = at.request;
  std::vector<Request> requests;
  try {
    requests = view_.log_since(at.request);
  } catch (const Error& error) {
    settings_.throw_needs_resend(error.what());
  }
  const Request taken = view_.request(at.request).value();
  assert_that(taken.uuid == at.uuid, "a target goes on from a request of this store");
  Layout earlier = taken.layout;
  for (const Request& request : requests) {
    assert_that(request.number > at.request, "a target takes each request once, in order");
    if (settings_.mode->is_log &&
        !replays_alike(std::exchange(earlier, request.layout), request.layout, settings_.shape)) {
      target().note_mismatch(at, request.number);
      report.notes.push_back(cat("warning: the key, types, measures or columns changed in request ", request.number,
                                 ", so its changes may not match earlier rows. A reader that replays them must start "
                                 "afresh after `anydelta resend ",
                                 settings_.name, '`'));
    }
    const Position next = position_of(request);
    const bool reshaped = settings_.kind->has_one_layout && next.layout.serialize() != at.layout.serialize();
    if (request.log.changes > 0 || reshaped) {
      note_lateness(request.started);
      target().apply(at, shipment_of(request, request.layout));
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
    advance(at ? *at : start(report), report);
  });
}

DeliveryReport Delivery::resend(std::optional<int64_t> since) {
  if (since && !settings_.mode->can_repeat(view_.feed().layout)) {
    throw_usage("--since would count rows twice in this target. Leave it out to rebuild the target from the image");
  }
  const std::vector<Request> repeated = since ? view_.log_since(*since) : std::vector<Request>();
  return attempt([&](DeliveryReport& report) {
    const auto at = target().position();
    if (!at && !since && report.position > 0 && settings_.kind->load_spares_others) {
      load_image(std::nullopt, report);
    } else if (!at) {
      advance(start(report), report);
    } else if (since) {
      check_position(*at, report);
      repeat(*at, repeated, report);
    } else {
      at->require_feed(settings_.feed);
      load_image(at, report);
    }
  });
}

/// Each request that the target has taken is applied again where it stands; then it catches up as usual.
void Delivery::repeat(const Position& at, const std::vector<Request>& requests, DeliveryReport& report) {
  std::vector<Shipment> again;
  for (const Request& request : requests) {
    if (request.number > at.request || request.log.changes == 0) continue;
    const Layout& layout = settings_.kind->has_one_layout ? at.layout : request.layout;
    if (!layout.continues(request.layout))
      throw_fault("the key or a type has changed since request ", request.number, ". Leave out --since");
    if (settings_.mode->is_log && request.number <= record_.loading &&
        !(request.number == record_.loading && request.log.rows_only)) {
      throw_fault("it starts from the image of request ", record_.loading,
                  ", which holds all earlier changes. Use --since ", record_.loading, " or later");
    }
    note_lateness(request.started);
    again.push_back(shipment_of(request, layout));
    report.changes += request.log.changes;
  }
  target().repeat(at, again);
  advance(at, report);
  report.requests += again.size();
}

void Delivery::expire() {
  const Micros now = store_.clock();
  const Micros limit = now - settings_.keep.value_or(0) - (now < record_.late_until ? record_.late_by : 0);
  const int64_t last = view_.last_started_before(limit);
  if (last > 0 && target().position()) target().expire(last, limit);
}

}  // namespace anydelta
