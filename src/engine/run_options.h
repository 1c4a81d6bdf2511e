#pragma once

#include "base/resources.h"
#include "sources/source.h"
#include "store/records.h"

namespace anydelta {

class HeldOutcomes;

struct RunOptions {
  bool full = false;
  /// Makes the run a repair of the rows that meet it.
  std::string where;
  std::optional<Micros> as_of;
  bool allow_mass_delete = false;
  /// A request that the guard stopped, whose deletes this run may make.
  std::optional<Request> approved;
  /// As in `ReadContext`.
  bool allow_repeats = false;
  bool activate = true;
  bool baseline = false;
  /// It is a dry run.
  bool previews = false;
  /// Read in place of the feed's own source, for a baseline.
  std::optional<SourceSettings> from;
  /// Columns that the feed's targets add, which are left out if `from` has them.
  Names added_by_targets;
  Resources resources;
  /// A smaller image is renewed in one read.
  uint64_t fewest_rows_for_slices = 1'000'000;
  /// In a run of several feeds: takes an outcome whose targets wait for others.
  HeldOutcomes* held = nullptr;
};

}  // namespace anydelta
