#pragma once

#include "anydelta/reports.h"
#include "base/resources.h"
#include "delivery/feed_rows.h"
#include "store/feed_store.h"
#include "targets/target.h"

namespace anydelta {

using api::DeliveryReport;

/// Whether a living process holds the target.
bool is_being_delivered(const Store& store, const std::string& target);

/// A target held for work: other processes on this store wait for it, and the feed is seen as it stands once it is
/// held.
class Delivery {
 public:
  Delivery(const Store& store, TargetSettings settings);

  /// Each of these leaves its outcome in the store's record of the target and never throws for a fault in the target.
  DeliveryReport catch_up();
  /// Rebuilds the target from the image, or with `since` sends the later requests again.
  DeliveryReport resend(std::optional<int64_t> since);

  /// Applies the target's `keep`, as each delivery does too. Throws for a fault in the target.
  void expire();

  using Findings = api::Differences;
  /// Compares the target's rows with the image. Throws for a fault in the target.
  Findings verify(bool repair, const Resources& resources);

 private:
  DeliveryReport attempt(const std::function<void(DeliveryReport&)>& work);
  Target& target();
  Position position_of(const Request& request) const;
  Shipment image_shipment() const;
  Position start(DeliveryReport& report);
  Position load_image(const std::optional<Position>& from, DeliveryReport& report);
  /// Notes that rows of a request that `started` then are about to be written.
  void note_lateness(Micros started);
  void check_position(const Position& at, DeliveryReport& report) const;
  void advance(Position at, DeliveryReport& report);
  void repeat(const Position& at, const std::vector<Request>& requests, DeliveryReport& report);
  Shipment shipment_of(const Request& request, const Layout& layout) const;

  Store store_;
  TargetSettings settings_;
  std::unique_ptr<FileLock> lock_;
  FeedView view_;
  std::unique_ptr<FeedRows> rows_;
  TargetRecord record_;
  std::unique_ptr<Target> target_;
};

}  // namespace anydelta
