#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace anydelta {

class Bitmap {
 public:
  explicit Bitmap(size_t size = 0) : words_((size + 63) / 64) {}

  bool operator[](size_t bit) const { return ((words_[bit / 64] >> (bit % 64)) & 1U) != 0; }
  void set(size_t bit) { words_[bit / 64] |= uint64_t{1} << (bit % 64); }

  /// Calls `visit` with each bit below `end` that is clear, in order.
  template <typename Visit>
  void for_each_clear(size_t end, const Visit& visit) const {
    for (size_t base = 0; base < end; base += 64) {
      for (uint64_t rest = ~words_[base / 64]; rest != 0; rest &= rest - 1) {
        const size_t bit = base + std::countr_zero(rest);
        if (bit < end) visit(bit);
      }
    }
  }

 private:
  std::vector<uint64_t> words_;
};

}  // namespace anydelta
