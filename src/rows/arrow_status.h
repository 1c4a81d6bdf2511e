#pragma once

#include <arrow/result.h>

#include "base/error.h"

namespace anydelta {

/// Throws Arrow's own words, after `context`.
inline void check(const arrow::Status& status, std::string_view context) {
  if (status.ok()) return;
  const std::string message = cat(context, ": ", printable(status.message()));
  if (message.find("NETWORK_CONNECTION") != std::string::npos) throw TransientError(message);
  throw_fault(message);
}

template <typename Value>
Value unwrap(arrow::Result<Value> result, std::string_view context) {
  check(result.status(), context);
  return std::move(result).ValueUnsafe();
}

}  // namespace anydelta
