#include "report/sheet_value.h"

#include <algorithm>
#include <cmath>

#include "rows/calendar.h"
#include "rows/number.h"

namespace anydelta {
namespace {

/// Excel shows, and keeps through an edit, no more digits than this.
constexpr size_t kSheetDigits = 15;
constexpr int kMostShownDecimals = 30;
/// Days are counted from 1899-12-30. Before March 1900 spreadsheets disagree, and they end with the year 9999.
constexpr int64_t kSerialOf1970 = 25'569;
constexpr int64_t kFirstSerial = 61;
constexpr int64_t kLastSerial = 2'958'465;
constexpr int64_t kNanosPerMilli = 1'000'000;

std::optional<SheetNumber> exact_number(std::string_view value, const Type& type) {
  if (!is_digit(value.back())) return std::nullopt;
  const std::string_view significant = value.substr(std::min(value.find_first_not_of("-0."), value.size()));
  const size_t point = value.find('.');
  const int decimals = point == std::string_view::npos ? 0 : static_cast<int>(value.size() - point - 1);
  if (std::cmp_greater(std::ranges::count_if(significant, is_digit), kSheetDigits) || decimals > kMostShownDecimals)
    return std::nullopt;
  // A whole number may be a code or a year, so it gets no thousands marks.
  const int scale = std::clamp(type.scale, decimals, kMostShownDecimals);
  return SheetNumber{.digits = std::string(value), .format = scale == 0 ? "0" : "#,##0." + std::string(scale, '0')};
}

std::optional<SheetNumber> serial_number(int64_t days, int64_t nanos, std::string_view format,
                                         std::string_view suffix) {
  if (nanos % kNanosPerMilli != 0 || nanos >= kNanosPerDay) return std::nullopt;
  SheetNumber number{.format = cat(format, nanos % kNanosPerSecond != 0 ? ".000" : "", suffix)};
  append_real(number.digits,
              static_cast<double>(days) + (static_cast<double>(nanos) / static_cast<double>(kNanosPerDay)));
  return number;
}

std::optional<SheetNumber> moment_number(std::string_view value, const Type& type) {
  const auto moment = parse_canonical_moment(value);
  if (!moment) return std::nullopt;
  const int64_t serial = moment->days + kSerialOf1970;
  if (serial < kFirstSerial || serial > kLastSerial) return std::nullopt;
  if (type.kind == Kind::date) return SheetNumber{.digits = cat(serial), .format = R"(yyyy\-mm\-dd)"};
  return serial_number(serial, moment->nanos, R"(yyyy\-mm\-dd\ hh:mm:ss)", type.zoned ? "\" UTC\"" : "");
}

/// Such as `_x000A_`.
bool starts_with_escape(std::string_view text) {
  // The escape of the next character may supply the last underscore.
  return text.size() >= 7 && text.starts_with("_x") && from_hex(text.substr(2, 4)) &&
         (text[6] == '_' || text[6] == '\xEF' || static_cast<unsigned char>(text[6]) < ' ');
}

}  // namespace

std::optional<SheetNumber> sheet_number(std::string_view value, const Type& type) {
  if (type.is_exact_number()) return exact_number(value, type);
  if (type.kind == Kind::date || type.kind == Kind::timestamp) return moment_number(value, type);
  if (type.kind == Kind::time) return serial_number(0, parse_time_of_day(value).value_or(kNanosPerDay), "hh:mm:ss", "");
  if (type.kind == Kind::real && (value == "0" || std::isnormal(to_double(value))))
    return SheetNumber{.digits = std::string(value), .format = "General"};
  return std::nullopt;
}

void append_sheet_text(std::string& out, std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\r') {
      out += cat("&#", int{c}, ';');
    } else if (static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n') {
      out += cat("_x00", c < 16 ? '0' : '1', "0123456789ABCDEF"[c % 16], '_');
    } else if (c == '_' && starts_with_escape(text)) {
      out += "_x005F_";
    } else if (c == '\xEF' && (text.starts_with("\xEF\xBF\xBE") || text.starts_with("\xEF\xBF\xBF"))) {
      out += text[2] == '\xBE' ? "_xFFFE_" : "_xFFFF_";
      text.remove_prefix(2);
    } else {
      out += c;
    }
  }
}

size_t sheet_text_length(std::string_view text) {
  return count_characters(text) +
         std::ranges::count_if(text, [](char c) { return static_cast<unsigned char>(c) >= 0xF0; });
}

}  // namespace anydelta
