#include "rows/values.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <utility>

#include "base/error.h"
#include "rows/calendar.h"
#include "rows/json.h"

namespace anydelta {
namespace {

enum class Parsed : uint8_t { value, null, misfit };

Parsed verdict(bool good) { return good ? Parsed::value : Parsed::misfit; }

bool fraction_fits(int64_t nanos, int scale) {
  int64_t unit = kNanosPerSecond;
  for (int digit = 0; digit < scale; ++digit) unit /= 10;
  return nanos % unit == 0;
}

Parsed parse_real(std::string& out, std::string_view text, NumberFormat format) {
  if (append_number(out, text, format)) {
    const double number = to_double(out);
    out.clear();
    append_real(out, number);
    return verdict(std::isfinite(number));
  }
  const std::string word = lower(text);
  if (word == "nan") out = "NaN";
  if (word == "inf" || word == "+inf" || word == "infinity") out = "Infinity";
  if (word == "-inf" || word == "-infinity") out = "-Infinity";
  return verdict(!out.empty());
}

Parsed parse_boolean(std::string& out, std::string_view text) {
  const std::string word = lower(text);
  if (word == "true" || word == "t" || word == "1" || word == "yes" || word == "y" || word == "x") out = "true";
  if (word == "false" || word == "f" || word == "0" || word == "no" || word == "n") out = "false";
  return verdict(!out.empty());
}

Parsed parse_calendar(std::string& out, std::string_view text, const Type& type, const TextFormat& format) {
  auto moment = parse_moment(text, format.date_pattern);
  if (!moment && format.is_own) moment = parse_canonical_moment(text);
  if (!moment) {
    out = text;
    return verdict(text == "infinity" || text == "-infinity");
  }
  if (moment->initial) return Parsed::null;
  if (type.kind == Kind::date) {
    append_date(out, moment->days);
    return verdict(moment->nanos == 0);
  }
  append_timestamp(out, moment->days, moment->nanos - (moment->offset.value_or(0) * kNanosPerSecond));
  return verdict(fraction_fits(moment->nanos, type.scale));
}

Parsed parse_typed(std::string& out, std::string_view text, const Type& type, const TextFormat& format) {
  switch (type.kind) {
    case Kind::decimal:
      if (format.is_own && (text == "NaN" || text == "Infinity" || text == "-Infinity")) {
        out = text;
        return Parsed::value;
      }
      [[fallthrough]];
    case Kind::integer:
      return verdict(append_number(out, text, format.number) && fits(out, type));
    case Kind::real:
      return parse_real(out, text, format.number);
    case Kind::boolean:
      return parse_boolean(out, text);
    case Kind::date:
    case Kind::timestamp:
      return parse_calendar(out, text, type, format);
    case Kind::time: {
      const auto nanos = parse_time_of_day(text);
      if (nanos) append_time_of_day(out, *nanos);
      return verdict(nanos && fraction_fits(*nanos, type.scale));
    }
    default: {
      const auto bytes = from_hex(text.substr(text.starts_with("0x") || text.starts_with("\\x") ? 2 : 0));
      out = bytes.value_or("");
      return verdict(bytes.has_value());
    }
  }
}

/// The canonical text of an exact number that is spelled in the plainest way, and fits its type. Empty for all others.
std::string_view plain_number(std::string_view text, const Type& type, const NumberFormat& format) {
  const size_t sign = text.starts_with('-') ? 1 : 0;
  size_t point = sign;
  while (point < text.size() && is_digit(text[point])) ++point;
  const auto whole = static_cast<int>(point - sign);
  if (whole == 0 || whole > 18 || (text[sign] == '0' && (whole > 1 || sign == 1))) return {};
  if (type.precision != 0 && whole > type.precision - type.scale) return {};
  if (point == text.size()) return text;
  if (type.kind != Kind::decimal || text[point] != '.' || format.decimal != '.' || format.thousands == '.') return {};
  if (!std::ranges::all_of(text.substr(point + 1), is_digit)) return {};
  const size_t last = text.find_last_not_of('0');
  if (type.precision != 0 && std::cmp_greater(last - point, type.scale)) return {};
  return text.substr(0, last == point ? point : last + 1);
}

/// The same for a date, as far as the 28th of a month.
std::string_view plain_date(std::string_view text, const TextFormat& format) {
  if (text.size() != 10 || !format.date_pattern.empty() || text[4] != '-' || text[7] != '-' || text[0] == '0')
    return {};
  for (const size_t i : {0, 1, 2, 3, 5, 6, 8, 9}) {
    if (!is_digit(text[i])) return {};
  }
  const int month = ((text[5] - '0') * 10) + (text[6] - '0');
  const int day = ((text[8] - '0') * 10) + (text[9] - '0');
  return month >= 1 && month <= 12 && day >= 1 && day <= 28 ? text : std::string_view();
}

bool is_finite(std::string_view number) { return !number.empty() && is_digit(number.back()); }

/// Within one year, canonical dates and timestamps sort as text.
int64_t year_for_order(std::string_view moment) {
  if (moment == "-infinity") return INT64_MIN;
  return year_of(moment).value_or(INT64_MAX);
}

std::string_view next_step(std::string_view text, const Type& type, const TextFormat& format) {
  std::string number;
  if (type.is_number() && append_number(number, text, format.number)) return "Give the column a wider type in `types`";
  if (type.is_number()) return "Correct the value, or set `decimal` and `thousands` to the marks that the source uses";
  if (type.kind == Kind::timestamp && parse_moment(text, format.date_pattern)) return "Use the type timestamp(9)";
  if (type.kind == Kind::date && parse_moment(text, format.date_pattern)) return "Use the type timestamp";
  if (type.kind == Kind::date || type.kind == Kind::timestamp) {
    return R"(Correct the value, or set `date_format`, such as "DD/MM/YYYY" or "MM/DD/YYYY")";
  }
  return "Correct the value, or give the column another type in `types`";
}

bool is_one_json_value(std::string_view text) try {
  thread_local JsonParser parser;
  size_t members = 0;
  parser.read_object(cat(R"({"":)", text, '}'), [&](std::string_view, const Cell&, bool) { ++members; });
  return members == 1 && text.find_first_of("\r\n") == std::string_view::npos;
} catch (const Error&) {
  return false;
}

}  // namespace

bool parse_value(std::string_view text, const Type& type, const TextFormat& format, Row& row, size_t column) {
  if (type.kind == Kind::text || type.kind == Kind::json) {
    row.copy(column, text);
    return true;
  }
  text = trim(text);
  Parsed parsed = Parsed::null;
  if (!text.empty()) row.build(column, [&](std::string& out) { parsed = parse_typed(out, text, type, format); });
  if (parsed == Parsed::null) row[column].reset();
  return parsed != Parsed::misfit;
}

bool convert_value(const Cell& value, const Type& from, const Type& to, const TextFormat& format, Row& row,
                   size_t column) {
  if (!value || from == to) {
    row[column] = value;
    return true;
  }
  if (from.kind != Kind::text) return parse_value(value_text(*value, from), to, {.is_own = true}, row, column);
  if (to.kind == Kind::json) {
    row[column] = trim(*value).empty() ? Cell() : value;
    return !row[column] || is_one_json_value(*value);
  }
  std::string_view plain;
  if (to.is_exact_number()) plain = plain_number(*value, to, format.number);
  if (to.kind == Kind::date) plain = plain_date(*value, format);
  if (plain.empty()) return parse_value(*value, to, format, row, column);
  row[column].emplace(plain.data(), plain.size());
  return true;
}

std::string explain_misfit(std::string_view text, const Type& type, const TextFormat& format) {
  return cat(shown(text), " does not fit the type ", type_name(type), ". ", next_step(trim(text), type, format));
}

void append_value(std::string& out, std::string_view value, const Type& type) {
  if (type.kind == Kind::decimal) {
    append_padded(out, value, type.scale);
  } else if (type.kind == Kind::binary) {
    out += to_hex(value);
  } else {
    out += value;
    if (type.zoned && is_finite(value)) out += 'Z';
  }
}

std::string value_text(std::string_view value, const Type& type) {
  std::string out;
  append_value(out, value, type);
  return out;
}

void append_json_value(std::string& out, const Cell& cell, const Type& type) {
  if (!cell) {
    out += "null";
  } else if (type.kind == Kind::text) {
    append_json_string(out, *cell);
  } else if (type.kind == Kind::integer || type.kind == Kind::boolean || type.kind == Kind::json ||
             (type.kind == Kind::real && is_finite(*cell))) {
    out += *cell;
  } else {
    append_value(out += '"', *cell, type);
    out += '"';
  }
}

void append_json_object(std::string& out, Cells cells, const Schema& schema) {
  out += '{';
  for (size_t i = 0; i < schema.size(); ++i) {
    if (i > 0) out += ',';
    append_json_string(out, schema[i].name);
    append_json_value(out += ':', cells[i], schema[i].type);
  }
  out += '}';
}

int compare_values(std::string_view a, std::string_view b, const Type& type) {
  if (type.kind == Kind::date || type.kind == Kind::timestamp) {
    if (const auto order = year_for_order(a) <=> year_for_order(b); std::is_neq(order))
      return std::is_lt(order) ? -1 : 1;
  }
  if (!type.is_number() || a == b) return a.compare(b);
  if (type.is_exact_number() && is_finite(a) && is_finite(b)) return compare_numbers(a, b);
  return b == "NaN" || to_double(a) < to_double(b) ? -1 : 1;
}

}  // namespace anydelta
