#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace anydelta {

/// What one piece of work may use, and where it reports how far it has come.
struct Resources {
  unsigned threads = 1;
  uint64_t memory_limit = uint64_t{1} << 30U;
  /// Called on one thread at a time with the rows done so far, and their share of all, which is negative if unknown.
  std::function<void(uint64_t rows, double share)> progress;

  /// With no `threads`, one per core, as far as the memory allows.
  static Resources within(uint64_t memory_limit, unsigned threads);
};

/// Reads "256MB" or "2GB", in powers of 1024.
std::optional<uint64_t> parse_size(std::string_view text);

}  // namespace anydelta
