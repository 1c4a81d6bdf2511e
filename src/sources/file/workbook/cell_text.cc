#include "sources/file/workbook/cell_text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "rows/calendar.h"
#include "rows/number.h"
#include "sources/file/workbook/xml.h"

namespace anydelta {
namespace {

constexpr int64_t kMillisPerDay = 86'400'000;

/// The UTF-16 unit of an `_xHHHH_` at the start of the text.
std::optional<uint32_t> escaped_unit(std::string_view text) {
  uint32_t unit = 0;
  if (text.size() < 7 || !text.starts_with("_x") || text[6] != '_') return std::nullopt;
  if (std::from_chars(&text[2], &text[6], unit, 16).ptr != &text[6]) return std::nullopt;
  return unit;
}

void append_code_point(std::string& out, uint32_t point) {
  const unsigned tail = (point >= 0x80 ? 1 : 0) + (point >= 0x800 ? 1 : 0) + (point >= 0x10000 ? 1 : 0);
  out += static_cast<char>((tail == 0 ? 0 : 0xFF80U >> tail) | (point >> (6 * tail)));
  for (unsigned i = tail; i-- > 0;) out += static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3FU));
}

}  // namespace

NumberLook look_of_built_in(int64_t id) {
  const auto among = [id](int64_t first, int64_t last) { return id >= first && id <= last; };
  // From 27 up they are East Asian and Thai.
  if (id == 22 || id == 77) return NumberLook::timestamp;
  if (id == 46 || id == 79) return NumberLook::duration;
  if (among(18, 21) || among(32, 33) || among(45, 47) || among(75, 80)) return NumberLook::time;
  if (among(14, 17) || among(27, 36) || among(50, 58) || among(71, 81)) return NumberLook::date;
  return NumberLook::plain;
}

NumberLook look_of_code(std::string_view code) {
  const std::string text = lower(code);
  // Some writers keep the German name of the format "General".
  if (text == "standard") return NumberLook::plain;
  std::string letters;
  const auto follows_mark = [&](size_t at) { return text.find_last_of(".,0\"", at - 1) == at - 1; };
  for (size_t i = 0; i < text.size() && (text[i] != ';' || letters.empty()); ++i) {
    const char c = text[i];
    if (c == '"' || c == '[') {
      const size_t end = std::min(text.find(c == '"' ? '"' : ']', i + 1), text.size());
      if (c == '[' && end > i + 1 && text.find_first_not_of("hms", i + 1) == end) return NumberLook::duration;
      i = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++i;
    } else if (c == '#' || c == '?' || (c == '0' && !(letters.ends_with('s') && follows_mark(i)))) {
      return NumberLook::plain;
    } else if (std::string_view("ymdhs").find(c) != std::string_view::npos) {
      letters += c;
    }
  }
  if (letters.empty()) return NumberLook::plain;
  if (letters.find_first_of("hs") == std::string::npos) return NumberLook::date;
  return letters.find_first_of("yd") == std::string::npos ? NumberLook::time : NumberLook::timestamp;
}

bool is_shortest_decimal(std::string_view stored) {
  if (stored == "0") return true;
  if (stored.starts_with('-')) stored.remove_prefix(1);
  const size_t point = std::ranges::find_if_not(stored, is_digit) - stored.begin();
  // A whole number keeps all its digits, even if its writer gave more than a double holds.
  if (point == stored.size()) return point > 0 && stored[0] != '0';
  // No two decimals of up to 15 digits are the same double.
  return stored.size() <= 16 && point > 0 && stored[point] == '.' && (point == 1 || stored[0] != '0') &&
         all_digits(stored.substr(point + 1)) && stored.back() != '0' && stored.back() != '.';
}

bool append_shortest_decimal(std::string& out, std::string_view stored) {
  if (stored.starts_with('+')) stored.remove_prefix(1);
  double number = NAN;
  if (std::from_chars(stored.begin(), stored.end(), number).ptr != stored.end() || !std::isfinite(number)) return false;
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), number, std::chars_format::scientific).ptr;
  return append_number(out, {digits.data(), end});
}

bool append_serial(std::string& out, double serial, NumberLook look, bool from_1904) {
  if (!(std::abs(serial) < 3e6)) return false;
  const int64_t millis = std::llround(std::abs(serial) * kMillisPerDay);
  const int64_t nanos = millis % kMillisPerDay * 1'000'000;
  int64_t days = millis / kMillisPerDay;
  if (look == NumberLook::duration) {
    std::string clock;
    append_time_of_day(clock, nanos);
    const int64_t hours = millis / 3'600'000;
    out += cat(serial < 0 ? "-" : "", hours < 10 ? "0" : "", hours, clock.substr(2));
    return true;
  }
  if (serial < 0) return false;
  if (look == NumberLook::time && days == 0) {
    append_time_of_day(out, nanos);
    return true;
  }
  // The older calendar starts with a 0 January, and has a 29 February 1900.
  if (!from_1904 && (days == 0 || days == 60)) return false;
  if (!from_1904 && days < 60) ++days;
  days -= from_1904 ? 24'107 : 25'569;
  constexpr int64_t last_day_of_9999 = 2'932'896;
  if (days > last_day_of_9999) return false;
  // A format may hide a time of day, but the cell holds it.
  look == NumberLook::date&& nanos == 0 ? append_date(out, days) : append_timestamp(out, days, nanos);
  return true;
}

std::string_view string_text(pugi::xml_node string, std::string& buffer) {
  const pugi::xml_node first = string.first_child();
  if (!first.next_sibling() && local_name(first.name()) == "t")
    return unescape_cell_text(own_text(first, buffer), buffer);
  buffer.clear();
  std::string piece;
  for (const pugi::xml_node child : string) {
    const std::string_view name = local_name(child.name());
    if (name == "t" || name == "r") buffer += own_text(name == "t" ? child : child_named(child, "t"), piece);
  }
  return unescape_cell_text(buffer, buffer);
}

std::string_view unescape_cell_text(std::string_view text, std::string& buffer) {
  if (text.find("_x") == std::string_view::npos) return text;
  std::string plain;
  while (!text.empty()) {
    const std::optional<uint32_t> unit = escaped_unit(text);
    const uint32_t low = unit ? escaped_unit(text.substr(7)).value_or(0) : 0;
    if (unit && (*unit & 0xF800U) != 0xD800) {
      append_code_point(plain, *unit);
      text.remove_prefix(7);
    } else if (unit && *unit < 0xDC00 && (low & 0xFC00U) == 0xDC00) {
      append_code_point(plain, 0x10000 + ((*unit & 0x3FFU) << 10U) + (low & 0x3FFU));
      text.remove_prefix(14);
    } else {
      plain += text.front();
      text.remove_prefix(1);
    }
  }
  return buffer = std::move(plain);
}

}  // namespace anydelta
