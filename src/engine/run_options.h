#pragma once

#include "base/resources.h"
#include "sources/source.h"

namespace anydelta {

struct RunOptions {
  bool full = false;
  /// Makes the run a repair of the rows that meet it.
  std::string where;
  std::optional<Micros> as_of;
  bool allow_mass_delete = false;
  /// The first request may delete this many rows, whatever the guard says.
  uint64_t approved_deletes = 0;
  /// As in `ReadContext`.
  bool allow_repeats = false;
  bool activate = true;
  bool baseline = false;
  /// Read in place of the feed's own source, for a baseline.
  std::optional<SourceSettings> from;
  Resources resources;
};

}  // namespace anydelta
