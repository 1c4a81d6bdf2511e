#pragma once

#include <set>

#include "sql/database.h"
#include "targets/unfit.h"

namespace anydelta {

/// Loads or applies a shipment.
using TargetWrite = std::function<void(Target&, const Shipment&)>;

/// Does the write in a session of its own, and rolls it back. Unset if the database took it.
std::optional<RefusedData> rehearse(const TargetSettings& settings, const TargetWrite& write, const Shipment& shipment);

/// A shipment that a database has refused, without saying for which row. Rehearsals with parts of it find the row, and
/// rehearsals with NULL in place of its values find the column.
class RefusedShipment {
 public:
  RefusedShipment(const TargetSettings& settings, const TargetWrite& write, const Shipment& shipment)
      : settings_(settings), write_(write), shipment_(shipment) {}

  /// The shipment with NULL for the values found so far.
  Shipment mended() const { return part({.end = UINT64_MAX}, {}); }
  /// Finds what `mended` was refused for. Throws `UnfitRow`, unless `on_unfit` allows NULL in its place.
  void mend(const RefusedData& refusal);
  const Nulled& nulled() const { return nulled_; }

 private:
  /// Changes by their place in the shipment.
  struct Span {
    uint64_t begin = 0;
    uint64_t end = 0;
  };
  struct Spot {
    uint64_t change = 0;
    size_t column = 0;
    bool in_before = false;
    auto operator<=>(const Spot&) const = default;
  };
  using Spots = std::vector<Spot>;

  Shipment part(Span span, const Spots& also_null) const;
  bool is_refused_alike(Span span, const RefusedData& refusal) const;
  /// A span that is refused alike, and is not without its last change. Empty if no change is to blame.
  Span find_change(const RefusedData& refusal) const;
  Spots find_values(Span span, const Change& change, const RefusedData& refusal) const;

  const TargetSettings& settings_;
  const TargetWrite& write_;
  const Shipment& shipment_;
  std::set<Spot> nulls_;
  Nulled nulled_;
};

}  // namespace anydelta
