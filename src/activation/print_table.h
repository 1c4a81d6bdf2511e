#pragma once

#include <atomic>
#include <mutex>

#include "store/image.h"

namespace anydelta {

/// The image's rows by fingerprint, for a source that has lost its order. A look-up costs one cache miss and needs no
/// decoding, where the key index costs three and needs the key. It is built only once enough rows have come out of
/// order, and only if it fits in memory. Safe to share between threads.
class PrintTable {
 public:
  PrintTable(const Image& image, const Resources& resources);
  PrintTable(const PrintTable&) = delete;
  PrintTable& operator=(const PrintTable&) = delete;
  ~PrintTable();

  /// Counts unchanged rows that were found out of order. Once there are enough, returns with the table built.
  void note_out_of_order(size_t rows);
  bool is_ready() const { return ready_.load(std::memory_order_acquire); }

  void prefetch(const Fingerprint& print) const {
    __builtin_prefetch(slots_ + home_of(print));
    __builtin_prefetch(slots_ + home_of(print) + 4);
  }
  /// The live row with this fingerprint, or kNoRow.
  RowId find(const Fingerprint& print) const {
    for (const Slot* slot = slots_ + home_of(print); slot->id_plus_one != 0; ++slot) {
      if (slot->high == print.high && slot->low == static_cast<uint32_t>(print.low)) return slot->id_plus_one - 1;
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

  /// The method checksum leaves some bits of a fingerprint zero, so the others are mixed in.
  size_t home_of(const Fingerprint& print) const {
    return (static_cast<uint32_t>((print.low >> 32U) ^ print.low ^ print.high) * homes_) >> 32U;
  }
  size_t bytes() const;
  void build();
  void insert(std::span<const Fingerprint> prints, RowId first);

  const Image& image_;
  unsigned threads_;
  uint64_t homes_;
  bool affordable_;
  std::atomic<uint64_t> out_of_order_ = 0;
  std::once_flag built_;
  std::atomic<bool> ready_ = false;
  Slot* slots_ = nullptr;
};

}  // namespace anydelta
