#pragma once

#include "compare/binder.h"

namespace anydelta {

/// The column that says what each row of a list of changes does, such as BW's RECORDMODE.
struct RecordModes {
  /// Empty if every row is a current one.
  std::string field;
  /// Whose codes the column holds; empty to go by its name.
  std::string shape;

  Names control_columns() const { return {field, "_request", "_seq", "_rows"}; }
  /// This object and `rules` must outlive the result.
  Inspection inspection(const RowRules& rules, bool is_additive) const;
};

}  // namespace anydelta
