#include "rows/schema.h"

#include <algorithm>
#include <array>
#include <clocale>
#include <cwctype>
#include <set>
#include <utility>

#include "base/error.h"

namespace anydelta {
namespace {

constexpr std::array<std::string_view, 10> kKindNames{"text", "int",  "decimal",   "float",  "bool",
                                                      "date", "time", "timestamp", "binary", "json"};

bool has_fraction(Kind kind) { return kind == Kind::time || kind == Kind::timestamp; }

std::optional<Type> with_arguments(Kind kind, const std::vector<int64_t>& arguments) {
  if (kind == Kind::decimal && !arguments.empty()) {
    const int64_t scale = arguments.size() > 1 ? arguments[1] : 0;
    if (arguments.size() > 2 || arguments[0] < 1 || arguments[0] > kMaxPrecision || scale < 0 || scale > arguments[0]) {
      return std::nullopt;
    }
    return Type{.kind = kind, .precision = static_cast<int>(arguments[0]), .scale = static_cast<int>(scale)};
  }
  if (arguments.empty()) return Type{.kind = kind, .scale = has_fraction(kind) ? 6 : 0};
  if (!has_fraction(kind) || arguments.size() > 1 || arguments[0] < 0 || arguments[0] > 9) return std::nullopt;
  return Type{.kind = kind, .scale = static_cast<int>(arguments[0])};
}

}  // namespace

Type parse_type(std::string_view name) {
  const std::string text = lower(trim(name));
  const size_t open = text.ends_with(')') ? text.find('(') : std::string::npos;
  std::vector<int64_t> arguments;
  if (open != std::string::npos) {
    for (const std::string& argument : split(text.substr(open + 1, text.size() - open - 2), ',')) {
      arguments.push_back(parse_integer(trim(argument)).value_or(-1));
    }
  }
  const auto* found = std::ranges::find(kKindNames, trim(std::string_view(text).substr(0, open)));
  const auto kind = static_cast<Kind>(found - kKindNames.begin());
  if (kind < Kind::json) {
    if (const auto type = with_arguments(kind, arguments)) return *type;
  }
  throw_usage(shown(name), " is not a type. Use text, int, decimal(p,s) with p up to ", kMaxPrecision,
              ", float, bool, date, time, timestamp or binary");
}

std::string type_name(const Type& type) {
  std::string name(kKindNames.at(static_cast<size_t>(type.kind)));
  if (type.precision > 0) name += cat('(', type.precision, ',', type.scale, ')');
  if (has_fraction(type.kind) && type.scale != 6) name += cat('(', type.scale, ')');
  return type.zoned ? name + " with zone" : name;
}

std::optional<Type> widest(const Type& a, const Type& b) {
  if (a == b) return a;
  if (a.is_exact_number() && b.is_exact_number()) {
    const auto whole_digits = [](const Type& type) {
      if (type.kind == Kind::integer) return 19;
      return type.precision == 0 ? kMaxPrecision + 1 : type.precision - type.scale;
    };
    const int scale = std::max(a.scale, b.scale);
    const int precision = std::max(whole_digits(a), whole_digits(b)) + scale;
    if (precision > kMaxPrecision) return Type{.kind = Kind::decimal};
    return Type{.kind = Kind::decimal, .precision = precision, .scale = scale};
  }
  if (a.kind == b.kind && a.zoned == b.zoned) return a.scale > b.scale ? a : b;
  return std::nullopt;
}

std::string fold_name(std::string_view name) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::string folded = lower(trim(name));
  // Two-byte characters cover the Latin, Greek and Cyrillic letters.
  for (size_t i = 0; unicode != nullptr && i + 1 < folded.size(); ++i) {
    const auto lead = static_cast<unsigned char>(folded[i]);
    if ((lead & 0xE0U) != 0xC0U) continue;
    const wint_t letter = towlower_l(((lead & 0x1FU) << 6U) | (folded[i + 1] & 0x3FU), unicode);
    if (letter < 0x80 || letter > 0x7FF) continue;
    folded[i] = static_cast<char>(0xC0U | (letter >> 6U));
    folded[++i] = static_cast<char>(0x80U | (letter & 0x3FU));
  }
  return folded;
}

void Column::rename(std::string to) {
  std::erase_if(former_names, [&](const std::string& former) { return fold_name(former) == fold_name(to); });
  former_names.push_back(std::exchange(name, std::move(to)));
}

std::optional<size_t> find_column(const Schema& schema, std::string_view name) {
  const std::string wanted = fold_name(name);
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].name.size() >= wanted.size() && fold_name(schema[i].name) == wanted) return i;
  }
  return std::nullopt;
}

std::vector<size_t> indices_of(const Names& names, const Schema& columns) {
  std::vector<size_t> indices;
  for (const std::string& name : names) {
    const auto index = find_column(columns, name);
    if (index && std::ranges::count(indices, *index) == 0) indices.push_back(*index);
  }
  return indices;
}

size_t require_column(const Schema& schema, std::string_view name, std::string_view who) {
  if (const auto index = find_column(schema, name)) return *index;
  for (size_t i = 0; i < schema.size(); ++i) {
    if (lists_column(schema[i].former_names, name)) return i;
  }
  throw_fault(who, " names the column ", shown(name), ", which is not there. The nearest is ",
              shown(nearest(name, column_names(schema))));
}

bool lists_column(const Names& names, std::string_view name) {
  const std::string wanted = fold_name(name);
  return std::ranges::any_of(names, [&](const std::string& other) { return fold_name(other) == wanted; });
}

Names column_names(const Schema& schema) {
  Names names;
  for (const Column& column : schema) names.push_back(column.name);
  return names;
}

void check_column_count(size_t count, std::string_view origin) {
  if (count > kMaxColumns) throw_fault(origin, " has more than the limit of ", counted(kMaxColumns, "column"));
}

void check_column_names(const Schema& schema, std::string_view origin) {
  check_column_count(schema.size(), origin);
  check_distinct_names(schema, origin);
}

void check_distinct_names(const Schema& schema, std::string_view origin) {
  std::set<std::string> seen;
  for (const Column& column : schema) {
    if (!seen.insert(fold_name(column.name)).second) {
      throw_fault(origin, " has two columns named ", shown(column.name),
                  " (letter case and padding do not count). Rename one of them");
    }
  }
}

}  // namespace anydelta
