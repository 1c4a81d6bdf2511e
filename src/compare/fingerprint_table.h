#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "compare/fingerprint_map.h"
#include "store/image.h"

namespace anydelta {

/// The image's rows by fingerprint, for a source that has lost its order. A look-up costs one cache miss and needs no
/// decoding, where the key index costs three and needs the key. It is built only once enough rows have come out of
/// order, and only if it fits in memory. Safe to share between threads.
class FingerprintTable {
 public:
  FingerprintTable(const Image& image, const Resources& resources);

  /// Counts unchanged rows that were found out of order. Once there are enough, returns with the table built.
  void note_out_of_order(size_t rows);
  /// Null until it is built.
  const FingerprintMap* map() const { return ready_.load(std::memory_order_acquire); }
  /// It does not fit, and so many of the rows `read` came out of order that a `ReverseJoin` pays.
  bool calls_for_reverse_join(uint64_t read) const;

 private:
  void build();

  const Image& image_;
  unsigned threads_;
  bool fits_in_memory_;
  uint64_t worth_building_at_;
  std::atomic<uint64_t> out_of_order_ = 0;
  std::once_flag built_;
  std::optional<FingerprintMap> map_;
  std::atomic<const FingerprintMap*> ready_ = nullptr;
};

}  // namespace anydelta
