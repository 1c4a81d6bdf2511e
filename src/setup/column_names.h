#pragma once

#include <cstdint>
#include <string_view>

namespace anydelta {

/// What a column's name suggests, by the habits of SAP and of common databases.
enum class Hint : uint8_t {
  none,
  client,
  /// A data frame's index, which moves when a row above is deleted.
  row_number,
  /// Such as `id`, `order_no` or `zip`: digits that are no quantity.
  identifier,
  quantity,
  /// A number that makes no sense when summed.
  rate,
  created,
  changed,
  created_time,
  changed_time,
  /// When the row was exported or loaded.
  load_stamp,
  date,
};

Hint hint_of(std::string_view column);

}  // namespace anydelta
