#pragma once

#include "delivery/target.h"

namespace anydelta {

/// The name that a target gives a column.
std::string renamed(const TargetSettings& settings, const std::string& column);

/// Applies a target's `rename` and `date_format` to rows.
class Presentation {
 public:
  Presentation(const TargetSettings& settings, Schema columns);

  const Schema& columns() const { return presented_; }
  /// Valid until the next call.
  Cells present(Cells cells);

 private:
  std::string pattern_;
  Schema original_;
  Schema presented_;
  std::vector<size_t> formatted_;
  Row row_;
};

}  // namespace anydelta
