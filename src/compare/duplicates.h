#pragma once

#include "rows/chunk.h"
#include "rows/layout.h"
#include "store/key_index.h"

namespace anydelta {

/// Two rows of a segment that share a key.
struct Duplicate {
  uint32_t first;
  uint32_t repeat;
  /// In words.
  std::string key;
};

/// Unpacks a record of a segment, and returns false for one that does not count.
using UnpackRecord = std::function<bool(std::string_view record, const Schema& columns, Row& out)>;

/// Of the segment's colliding rows that really share a key, the pair whose repeat was written first. With no `unpack`,
/// its records are packed rows.
std::optional<Duplicate> first_duplicate(const Layout& layout, const Collisions& collisions,
                                         const DataFolder& data_folder, FileId segment_id,
                                         const UnpackRecord& unpack = {});

[[noreturn]] void throw_duplicate(const std::string& key, const std::string& where);

/// Remembers where in the source each written row stood, for naming duplicates.
class SourcePlaces {
 public:
  /// The positions of the next rows.
  void add(const HeaderPtr& header, std::span<const uint64_t> positions);
  /// Throws, naming both its places.
  [[noreturn]] void reject(const Duplicate& duplicate) const;

 private:
  /// Rows from `first_row` on stood one after the other.
  struct Run {
    uint32_t first_row;
    uint32_t header;
    uint64_t position;
  };

  std::string describe(uint64_t row) const;

  std::vector<HeaderPtr> headers_;
  std::vector<Run> runs_;
  uint32_t rows_ = 0;
};

}  // namespace anydelta
