#pragma once

#include <cstdint>
#include <vector>

namespace simulation {

/// SplitMix64, so that a seed means the same with any standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
    return mixed ^ (mixed >> 31U);
  }
  int64_t below(uint64_t limit) { return static_cast<int64_t>(next() % limit); }
  bool one_in(uint64_t count) { return below(count) == 0; }
  template <typename Value>
  Value pick(const std::vector<Value>& values) {
    return values[below(values.size())];
  }

 private:
  uint64_t state_;
};

}  // namespace simulation
