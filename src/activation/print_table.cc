#include "activation/print_table.h"

#include <sys/mman.h>

#include "base/pipeline.h"

namespace anydelta {
namespace {

/// Room past the last home, so that probing never wraps around.
constexpr size_t kOverflow = 4096;

}  // namespace

PrintTable::PrintTable(const Image& image, const Resources& resources)
    : image_(image),
      threads_(resources.threads),
      homes_(image.live_rows() * 4 / 3),
      affordable_(homes_ <= UINT32_MAX && bytes() <= resources.memory_limit / 3 * 2) {}

PrintTable::~PrintTable() {
  if (slots_ != nullptr) munmap(slots_, bytes());
}

size_t PrintTable::bytes() const { return (homes_ + kOverflow + 1) * sizeof(Slot); }

void PrintTable::note_out_of_order(size_t rows) {
  const uint64_t enough = (image_.live_rows() / 1024) + 1000;
  if (affordable_ && out_of_order_.fetch_add(rows) + rows >= enough) std::call_once(built_, [this] { build(); });
}

void PrintTable::insert(std::span<const Fingerprint> prints, RowId first) {
  constexpr size_t ahead = 32;
  for (size_t i = 0; i < prints.size(); ++i) {
    if (i + ahead < prints.size()) prefetch(prints[i + ahead]);
    const RowId id = first + i;
    if (!prints[i] || image_.dead()[id]) continue;
    // A row that finds no room is still found by its key.
    for (Slot* slot = slots_ + home_of(prints[i]); slot < slots_ + homes_ + kOverflow; ++slot) {
      const std::atomic_ref owner(slot->id_plus_one);
      RowId nobody = 0;
      if (owner.load(std::memory_order_relaxed) != 0 ||
          !owner.compare_exchange_strong(nobody, id + 1, std::memory_order_relaxed))
        continue;
      slot->high = prints[i].high;
      slot->low = static_cast<uint32_t>(prints[i].low);
      break;
    }
  }
}

void PrintTable::build() {
  for (const Image::Part& part : image_.parts()) part.segment->release_pages();
  void* memory = mmap(nullptr, bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) return;
  slots_ = static_cast<Slot*>(memory);
  RowId next = 0;
  Pipeline::run(threads_, [&]() -> Pipeline::Task {
    if (next == image_.end()) return {};
    const Image::Part& part = image_.part_of(next);
    const RowId first = next;
    const size_t count = std::min<size_t>(1 << 20, part.first + part.segment->rows() - first);
    next += count;
    return [this, &part, first, count](Pipeline::Turn&) {
      insert(part.segment->prints(first - part.first, count), first);
      part.segment->release_pages();
    };
  });
  ready_.store(true, std::memory_order_release);
}

}  // namespace anydelta
