#pragma once

#include <emmintrin.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

// What only Linux or x86 offers. A port starts here, and goes on to the spawn options in process.cc.

namespace anydelta {

/// The cores that this process may run on.
unsigned available_cores();
uint64_t resident_bytes();
/// From the system's own source.
uint64_t random_bits();

/// Zeroed memory that is resident at once, and that `unmap_pages` gives straight back to the system.
void* map_zeroed_pages(size_t bytes);
void unmap_pages(void* start, size_t bytes);

/// The first `wanted` from `at` on, or `end`, for runs too short to be worth a library call. It may read up to 15 bytes
/// past `end`.
inline const char* find_in_padded(const char* at, const char* end, char wanted) {
  for (; at < end; at += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
    const unsigned hits = _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)));
    if (hits != 0) return std::min(at + std::countr_zero(hits), end);
  }
  return end;
}

}  // namespace anydelta
