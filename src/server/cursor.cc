#include "server/cursor.h"

#include "base/hash.h"
#include "rows/row.h"
#include "server/http.h"

namespace anydelta {

std::string make_token(const std::vector<uint64_t>& numbers, std::string_view context) {
  std::string bytes;
  for (const uint64_t number : numbers) append_varint(bytes, number);
  append_varint(bytes, hash64(bytes, hash64(context)) >> 32U);
  return to_hex(bytes);
}

std::vector<uint64_t> read_token(const std::string& token, size_t count, std::string_view context) {
  const std::string bytes = from_hex(token).value_or("");
  std::string_view rest = bytes;
  std::vector<uint64_t> numbers(count);
  for (uint64_t& number : numbers) number = take_varint(rest);
  if (make_token(numbers, context) != token)
    reject(400, "the token in the link is not one that this service gave out. Follow links unchanged");
  return numbers;
}

}  // namespace anydelta
