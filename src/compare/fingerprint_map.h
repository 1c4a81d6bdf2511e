#pragma once

#include <atomic>

#include "base/hash.h"
#include "base/platform.h"
#include "store/segment.h"

namespace anydelta {

/// Row numbers by fingerprint, in memory of a fixed size. Threads may insert together or find together, but not both.
/// It may drop a row when crowded, so a miss proves nothing.
class FingerprintMap {
 public:
  /// How many rows ahead of its use a fingerprint is best prefetched.
  static constexpr size_t kAhead = 32;
  static uint64_t rows_in(uint64_t bytes) { return std::min<uint64_t>(bytes / sizeof(Slot), UINT32_MAX) / 4 * 3; }

  explicit FingerprintMap(uint64_t rows)
      : homes_(rows * 4 / 3),
        bytes_((homes_ + kLongestProbe + 1) * sizeof(Slot)),
        slots_(static_cast<Slot*>(map_zeroed_pages(bytes_))) {}
  FingerprintMap(const FingerprintMap&) = delete;
  FingerprintMap& operator=(const FingerprintMap&) = delete;
  ~FingerprintMap() { unmap_pages(slots_, bytes_); }

  void prefetch(const Fingerprint& fingerprint) const {
    __builtin_prefetch(slots_ + home_of(fingerprint));
    __builtin_prefetch(slots_ + home_of(fingerprint) + 4);
  }
  /// Numbers the fingerprints from `first` on, and takes those that are `wanted`.
  template <typename Wanted>
  void insert(std::span<const Fingerprint> fingerprints, RowId first, const Wanted& wanted) {
    for (size_t i = 0; i < fingerprints.size(); ++i) {
      if (i + kAhead < fingerprints.size()) prefetch(fingerprints[i + kAhead]);
      if (fingerprints[i] && wanted(first + i)) insert(fingerprints[i], first + i);
    }
  }
  /// The row with this fingerprint, or kNoRow.
  RowId find(const Fingerprint& fingerprint) const {
    for (const Slot* slot = slots_ + home_of(fingerprint); slot->id_plus_one != 0; ++slot) {
      if (slot->high == fingerprint.high && slot->low == static_cast<uint32_t>(fingerprint.low))
        return slot->id_plus_one - 1;
    }
    return kNoRow;
  }

 private:
  /// Holds 96 bits of the fingerprint; the other 32 choose where it lies.
  struct Slot {
    uint64_t high;
    uint32_t low;
    RowId id_plus_one;
  };

  /// Keeps many copies of one row from going quadratic. So much room lies past the last home that no probe wraps.
  static constexpr size_t kLongestProbe = 512;
  /// The method checksum leaves some bits of a fingerprint zero, so the others are mixed in.
  size_t home_of(const Fingerprint& fingerprint) const {
    return (static_cast<uint32_t>((fingerprint.low >> 32U) ^ fingerprint.low ^ fingerprint.high) * homes_) >> 32U;
  }
  void insert(const Fingerprint& fingerprint, RowId id) {
    Slot* const home = slots_ + home_of(fingerprint);
    for (Slot* slot = home; slot < home + kLongestProbe; ++slot) {
      const std::atomic_ref owner(slot->id_plus_one);
      RowId nobody = 0;
      if (owner.load(std::memory_order_relaxed) != 0 ||
          !owner.compare_exchange_strong(nobody, id + 1, std::memory_order_relaxed))
        continue;
      slot->high = fingerprint.high;
      slot->low = static_cast<uint32_t>(fingerprint.low);
      return;
    }
  }

  uint64_t homes_;
  size_t bytes_;
  Slot* slots_;
};

}  // namespace anydelta
