#pragma once

#include "targets/target.h"

namespace anydelta {

/// Applies a target's `rename` and `date_format` to rows.
class Presentation {
 public:
  /// Rows are matched by the `matched` columns, so `present` throws if it would blur a value in one.
  Presentation(const TargetSettings& settings, Schema columns, std::vector<size_t> matched = {});

  const Schema& columns() const { return presented_; }
  /// Valid until the next call.
  Cells present(Cells cells);

 private:
  std::string pattern_;
  Schema original_;
  Schema presented_;
  std::vector<size_t> matched_;
  std::vector<size_t> formatted_;
  Row row_;
};

}  // namespace anydelta
