#pragma once

#include "rows/chunk.h"
#include "rows/layout.h"
#include "store/key_index.h"

namespace anydelta {

/// Remembers where in the source each written row stood, for naming duplicates.
class Places {
 public:
  /// The positions of the next rows.
  void add(const HeaderPtr& header, std::span<const uint64_t> positions);
  std::string describe(uint64_t row) const;

 private:
  /// Rows from `first_row` on stood one after the other.
  struct Run {
    uint32_t first_row;
    uint32_t header;
    uint64_t position;
  };

  std::vector<HeaderPtr> headers_;
  std::vector<Run> runs_;
  uint32_t rows_ = 0;
};

[[noreturn]] void fail_duplicate(const Layout& layout, Cells row, const std::string& where);

/// Unpacks a written row, and returns false for one that does not count.
using FetchRow = std::function<bool(uint32_t row, Row& out)>;

struct Duplicate {
  uint32_t first;
  uint32_t repeat;
};

/// Of the colliding rows that really share a key, the pair whose repeat was written first.
std::optional<Duplicate> first_duplicate(const Layout& layout, const Collisions& collisions, const FetchRow& fetch);
/// Throws if there is one, naming both its places.
void reject_duplicates(const Layout& layout, const Collisions& collisions, const Places& places, const FetchRow& fetch);

}  // namespace anydelta
