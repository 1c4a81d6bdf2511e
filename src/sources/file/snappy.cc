#include "sources/file/snappy.h"

#include <array>
#include <cstring>
#include <stdexcept>

#include "rows/row.h"

namespace anydelta {
namespace {

/// The quick path always copies this much; the excess is overwritten by the next element.
constexpr ptrdiff_t kStride = 32;
/// No element stands for more than this many times its own size.
constexpr size_t kMostSnappyGrowth = 22;

/// What an element's first byte says. Its two low bits are 0 for a literal, and 1 to 3 for a copy with an offset of
/// 1, 2 or 4 more bytes.
struct Tag {
  uint16_t length;
  uint16_t offset_high;
  uint32_t offset_mask;
};

constexpr std::array<Tag, 256> kTags = [] {
  std::array<Tag, 256> tags{};
  for (unsigned byte = 0; byte < tags.size(); ++byte) {
    const unsigned kind = byte & 3U;
    tags.at(byte) = {.length = static_cast<uint16_t>(kind == 1 ? ((byte >> 2U) & 7U) + 4 : (byte >> 2U) + 1),
                     .offset_high = static_cast<uint16_t>(kind == 1 ? byte >> 5U << 8U : 0),
                     .offset_mask = std::array<uint32_t, 4>{0, 0xFF, 0xFFFF, UINT32_MAX}.at(kind)};
  }
  return tags;
}();

void require_valid_snappy(bool condition) {
  if (!condition) throw std::out_of_range("a page is not Snappy");
}

uint32_t take_number(std::string_view& bytes, size_t size) {
  uint32_t number = 0;
  require_valid_snappy(take_bytes(bytes, size).copy(reinterpret_cast<char*>(&number), size) == size);
  return number;
}

/// Any one element, with every check.
char* undo_element(std::string_view& packed, const char* start, char* out, const char* end) {
  const uint32_t byte = take_number(packed, 1);
  const Tag& tag = kTags.at(byte);
  size_t length = tag.length;
  if ((byte & 3U) == 0) {
    if (length > 60) length = size_t{take_number(packed, length - 60)} + 1;
    require_valid_snappy(length <= packed.size() && length <= static_cast<size_t>(end - out));
    return out + take_bytes(packed, length).copy(out, length);
  }
  const ptrdiff_t offset = tag.offset_high | take_number(packed, size_t{1} << ((byte & 3U) - 1));
  require_valid_snappy(offset > 0 && offset <= out - start && length <= static_cast<size_t>(end - out));
  if (static_cast<size_t>(offset) >= length) return static_cast<char*>(std::memcpy(out, out - offset, length)) + length;
  for (; length > 0; --length, ++out) *out = out[-offset];
  return out;
}

}  // namespace

std::string_view undo_snappy(std::string_view packed, std::string& buffer) {
  const uint64_t size = take_varint(packed);
  require_valid_snappy(size <= packed.size() * kMostSnappyGrowth);
  if (buffer.size() < size) buffer.resize(size);
  char* const start = buffer.data();
  char* const end = start + size;
  char* out = start;
  while (!packed.empty()) {
    const char* in = packed.begin();
    // Which kind of element comes next cannot be predicted, so this loop does not branch on it.
    while (packed.end() - in > kStride && end - out >= kStride) {
      const size_t byte = static_cast<unsigned char>(*in);
      const size_t kind = byte & 3U;
      const Tag tag = kTags[byte];
      uint32_t next = 0;
      std::memcpy(&next, in + 1, sizeof next);
      const ptrdiff_t offset = tag.offset_high | (next & tag.offset_mask);
      const uintptr_t if_literal = kind == 0 ? UINTPTR_MAX : 0;
      const auto reach = static_cast<ptrdiff_t>(offset | (if_literal & kStride));
      if (tag.length > kStride || kind == 3 || reach < tag.length || offset > out - start) [[unlikely]]
        break;
      const std::array<const char*, 2> sources{out - offset, in + 1};
      std::array<char, kStride> bytes;
      std::memcpy(bytes.data(), sources[if_literal & 1U], kStride);
      std::memcpy(out, bytes.data(), kStride);
      out += tag.length;
      in += kind + 1 + (if_literal & ((byte >> 2U) + 1));
    }
    packed = {in, packed.end()};
    if (!packed.empty()) out = undo_element(packed, start, out, end);
  }
  require_valid_snappy(out == end);
  return {start, size};
}

}  // namespace anydelta
