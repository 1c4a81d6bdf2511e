#include "compare/fingerprint_map.h"

#include <sys/mman.h>

#include <new>

namespace anydelta {

FingerprintMap::FingerprintMap(uint64_t rows)
    : homes_(homes_for(rows)),
      bytes_(bytes_for(rows)),
      slots_(static_cast<Slot*>(
          mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0))) {
  if (slots_ == MAP_FAILED) throw std::bad_alloc();
}

FingerprintMap::~FingerprintMap() { munmap(slots_, bytes_); }

}  // namespace anydelta
