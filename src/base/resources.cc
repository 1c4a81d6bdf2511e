#include "base/resources.h"

#include <algorithm>

#include "base/platform.h"
#include "base/text.h"

namespace anydelta {

Resources Resources::within(uint64_t memory_limit, unsigned threads) {
  // Each thread holds a chunk, which may be a whole Parquet row group.
  const uint64_t affordable = std::clamp<uint64_t>(memory_limit / (64 << 20), 1, available_cores());
  return {.threads = threads > 0 ? threads : static_cast<unsigned>(affordable), .memory_limit = memory_limit};
}

std::optional<uint64_t> parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_integer(text.substr(0, digits));
  const std::string unit = lower(trim(text.substr(digits)));
  if (!count || *count > 1'000'000) return std::nullopt;
  if (unit == "mb" || unit == "mib" || unit == "m") return static_cast<uint64_t>(*count) << 20U;
  if (unit == "gb" || unit == "gib" || unit == "g") return static_cast<uint64_t>(*count) << 30U;
  return std::nullopt;
}

}  // namespace anydelta
