#include "compare/fingerprint_table.h"

namespace anydelta {

FingerprintTable::FingerprintTable(const Image& image, const Resources& resources)
    : image_(image),
      threads_(resources.threads),
      fits_in_memory_(image.live_rows() <= FingerprintMap::rows_in(resources.memory_limit / 3 * 2)),
      worth_building_at_((image.live_rows() / 1024) + 1000) {}

void FingerprintTable::note_out_of_order(size_t rows) {
  if (out_of_order_.fetch_add(rows) + rows >= worth_building_at_ && fits_in_memory_)
    std::call_once(built_, [this] { build(); });
}

bool FingerprintTable::calls_for_reverse_join(uint64_t read) const {
  return !fits_in_memory_ && out_of_order_ >= std::max(worth_building_at_, read / 4);
}

void FingerprintTable::build() {
  image_.release_pages();
  FingerprintMap& map = map_.emplace(image_.live_rows());
  image_.scan_fingerprints(threads_, [&](std::span<const Fingerprint> fingerprints, RowId first) {
    map.insert(fingerprints, first, [&](RowId id) { return !image_.dead()[id]; });
  });
  ready_.store(&map, std::memory_order_release);
}

}  // namespace anydelta
