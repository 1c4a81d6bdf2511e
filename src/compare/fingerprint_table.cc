#include "compare/fingerprint_table.h"

namespace anydelta {

FingerprintTable::FingerprintTable(const Image& image, const Resources& resources)
    : image_(image),
      threads_(resources.threads),
      affordable_(image.live_rows() <= FingerprintMap::rows_in(resources.memory_limit / 3 * 2)),
      enough_((image.live_rows() / 1024) + 1000) {}

void FingerprintTable::note_out_of_order(size_t rows) {
  if (out_of_order_.fetch_add(rows) + rows >= enough_ && affordable_) std::call_once(built_, [this] { build(); });
}

bool FingerprintTable::is_outgrown(uint64_t read) const {
  return !affordable_ && out_of_order_ >= std::max(enough_, read / 4);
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
