#pragma once

#include "base/error.h"
#include "targets/target.h"

namespace anydelta {

/// A target cannot take some row as it is. Other changes to that row may make up for it.
class UnfitRow : public Error {
 public:
  explicit UnfitRow(const std::string& message) : Error(Exit::fault, message) {}
};

/// What a target cannot hold, and why.
struct Misfit {
  Cells row;
  /// Of the feed; unset if no single one is to blame.
  std::optional<size_t> column;
  std::string reason;
  /// `on_unfit` can put NULL in its place.
  bool is_nullable = false;

  /// Request, key, column and reason.
  std::string describe(const Shipment& shipment) const;
  /// With the steps that lead out.
  [[noreturn]] void stop(const Shipment& shipment, const TargetSettings& settings) const;
};

/// Whether the target finds its rows by this column of the feed, which is then never replaced by NULL.
bool is_target_key(const TargetSettings& settings, const Layout& layout, size_t column);

/// The shipment with each value that fails its check treated as `on_unfit` says. The settings must outlive it.
Shipment screened(const Shipment& shipment, const TargetSettings& settings, ValueChecks checks);

/// The checks of a target that writes files.
ValueChecks file_checks(const TargetSettings& settings, const Layout& layout);

}  // namespace anydelta
