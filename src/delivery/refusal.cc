#include "delivery/refusal.h"

#include "targets/modes/mode.h"

namespace anydelta {
namespace {

/// Each costs a search of its own.
constexpr uint64_t kMostRefusedValues = 100;

}  // namespace

std::optional<RefusedData> rehearse(const TargetSettings& settings, const TargetWrite& write,
                                    const Shipment& shipment) {
  const auto target = settings.kind->open(settings);
  target->rehearse();
  try {
    write(*target, shipment);
  } catch (const RefusedData& refusal) {
    return refusal;
  }
  return std::nullopt;
}

Shipment RefusedShipment::part(Span span, const Spots& also_null) const {
  std::set<Spot> nulls = nulls_;
  nulls.insert(also_null.begin(), also_null.end());
  Shipment result = shipment_;
  if (nulls.empty() && span.end == UINT64_MAX) return result;
  result.play = [this, span, nulls](const auto& emit) {
    uint64_t next = 0;
    shipment_.play([&](const Change& change) {
      const uint64_t place = next++;
      if (place < span.begin || place >= span.end) return;
      std::vector<Cell> before(change.before.begin(), change.before.end());
      std::vector<Cell> after(change.after.begin(), change.after.end());
      for (auto spot = nulls.lower_bound({.change = place}); spot != nulls.end() && spot->change == place; ++spot)
        (spot->in_before ? before : after)[spot->column].reset();
      emit({.operation = change.operation, .before = before, .after = after});
    });
  };
  return result;
}

bool RefusedShipment::is_refused_alike(Span span, const RefusedData& refusal) const {
  const auto again = rehearse(settings_, write_, part(span, {}));
  // The words may quote a sum, which differs from part to part.
  return again && (again->gist == refusal.gist || settings_.mode->holds_sums);
}

RefusedShipment::Span RefusedShipment::find_change(const RefusedData& refusal) const {
  if (is_refused_alike({}, refusal)) return {};
  uint64_t low = 0;
  uint64_t high = 0;
  shipment_.play([&](const Change&) { ++high; });
  // A rule or a sum may be broken only together with earlier rows, which each rehearsal must then include.
  const bool stands_alone = refusal.cause == RefusedData::Cause::value && !settings_.mode->holds_sums;
  while (high - low > 1) {
    const uint64_t middle = low + ((high - low) / 2);
    (is_refused_alike({stands_alone ? low : 0, middle}, refusal) ? high : low) = middle;
  }
  if (is_refused_alike({low, high}, refusal)) return {low, high};
  return is_refused_alike({0, high}, refusal) ? Span{0, high} : Span();
}

RefusedShipment::Spots RefusedShipment::find_values(Span span, const Change& change, const RefusedData& refusal) const {
  const Layout& layout = shipment_.position.layout;
  for (size_t column = 0; column < layout.columns.size(); ++column) {
    const Spot after{.change = span.end - 1, .column = column};
    const Spot before{.change = span.end - 1, .column = column, .in_before = true};
    const bool has_after = !change.after.empty() && change.after[column];
    // Sums, and rows with no key, must be taken back with the very values that were written.
    const bool has_before = !change.before.empty() && change.before[column] && !settings_.mode->holds_sums &&
                            (settings_.mode->is_log || layout.keyed());
    std::vector<Spots> candidates;
    if (has_after) candidates.push_back({after});
    if (has_before) candidates.push_back({before});
    if (has_after && has_before) candidates.push_back({after, before});
    for (const Spots& spots : candidates) {
      const auto again = rehearse(settings_, write_, part(span, spots));
      // The row may have a second value that is refused.
      if (!again || (again->cause == RefusedData::Cause::value && again->gist != refusal.gist)) return spots;
    }
  }
  return {};
}

void RefusedShipment::mend(const RefusedData& refusal) {
  const Layout& layout = shipment_.position.layout;
  const Mode& mode = *settings_.mode;
  const bool of_value = refusal.cause == RefusedData::Cause::value;
  Misfit misfit{.reason =
                    cat(refusal.what(), ". ",
                        of_value && mode.holds_sums ? "If a sum is too large, make the measure a decimal in `types`"
                                                    : "Change the table so that it takes this")};
  const Span span = find_change(refusal);
  if (span.end == 0) misfit.stop(shipment_, settings_);
  part({span.end - 1, span.end}, {}).play([&](const Change& change) {
    const Spots spots = find_values(span, change, refusal);
    misfit.row = change.latest();
    if (spots.empty()) misfit.stop(shipment_, settings_);
    misfit.column = spots.front().column;
    misfit.is_nullable = of_value && !mode.holds_sums && (mode.is_log || layout.keyed()) &&
                         !is_target_key(settings_, layout, spots.front().column) && nulled_.count < kMostRefusedValues;
    if (!misfit.is_nullable || settings_.on_unfit == OnUnfit::fail) misfit.stop(shipment_, settings_);
    if (nulled_.count++ == 0) nulled_.first = misfit.describe(shipment_);
    nulls_.insert(spots.begin(), spots.end());
  });
}

}  // namespace anydelta
