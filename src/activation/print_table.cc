#include "activation/print_table.h"

namespace anydelta {

PrintTable::PrintTable(const Image& image, const Resources& resources)
    : image_(image),
      threads_(resources.threads),
      affordable_(image.live_rows() <= PrintMap::rows_in(resources.memory_limit / 3 * 2)),
      enough_((image.live_rows() / 1024) + 1000) {}

void PrintTable::note_out_of_order(size_t rows) {
  if (out_of_order_.fetch_add(rows) + rows >= enough_ && affordable_) std::call_once(built_, [this] { build(); });
}

bool PrintTable::is_outgrown(uint64_t read) const {
  return !affordable_ && out_of_order_ >= std::max(enough_, read / 4);
}

void PrintTable::build() {
  image_.release_pages();
  PrintMap& map = map_.emplace(image_.live_rows());
  image_.scan_prints(threads_, [&](std::span<const Fingerprint> prints, RowId first) {
    map.insert(prints, first, [&](RowId id) { return !image_.dead()[id]; });
  });
  ready_.store(&map, std::memory_order_release);
}

}  // namespace anydelta
