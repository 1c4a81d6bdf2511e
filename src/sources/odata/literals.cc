#include "sources/odata/literals.h"

#include <algorithm>

#include "net/url.h"
#include "rows/calendar.h"
#include "rows/values.h"

namespace anydelta {
namespace {

/// "/Date(1740787200000+0060)/" in ISO 8601. The number is a wall-clock reading, and the offset counts minutes.
std::string iso_of_ticks(std::string_view text) {
  if (!text.ends_with(")/")) return std::string(text);
  const std::string_view inner = text.substr(6, text.size() - 8);
  const size_t sign = inner.find_first_of("+-", 1);
  const auto ticks = parse_integer(inner.substr(0, sign));
  const auto minutes = sign == std::string_view::npos ? 0 : parse_integer(inner.substr(sign + 1));
  constexpr int64_t far = 400'000'000'000'000;
  if (!ticks || !minutes || *ticks > far || *ticks < -far || *minutes < 0 || *minutes > 1440) return std::string(text);
  const Micros offset = *minutes == 0 || inner[sign] == '+' ? *minutes * kMinute : -*minutes * kMinute;
  return timestamp_text((*ticks * 1000) - offset);
}

/// "PT03H04M05S" as "03:04:05".
std::string clock_of_duration(std::string_view text) {
  Names parts;
  text.remove_prefix(2);
  for (const char unit : {'H', 'M', 'S'}) {
    const size_t end = text.find(unit);
    std::string& part = parts.emplace_back(end == std::string_view::npos ? "00" : take_bytes(text, end));
    if (end != std::string_view::npos) text.remove_prefix(1);
    if (part.size() == 1 || part.find('.') == 1) part.insert(0, "0");
  }
  return cat(join(parts, ":"), text);
}

/// One literal, up to the comma or the end. Quoted ones may have a prefix, as in guid'…', and numbers a suffix.
bool take_literal(std::string_view& rest, KeyPart& part) {
  const size_t stop = rest.find_first_of("',");
  if (stop == std::string_view::npos || rest[stop] == ',') {
    std::string_view bare = trim(take_bytes(rest, stop));
    if (bare.size() > 1 && std::string_view("LlMm").find(bare.back()) != std::string_view::npos &&
        is_digit(bare[bare.size() - 2])) {
      bare.remove_suffix(1);
    }
    if (bare != "null") part.value = bare;
    return !bare.empty();
  }
  rest.remove_prefix(stop + 1);
  std::string& value = part.value.emplace();
  for (size_t quote = 0; (quote = rest.find('\'')) != std::string_view::npos; rest.remove_prefix(1)) {
    value += take_bytes(rest, quote);
    rest.remove_prefix(1);
    if (!rest.starts_with('\'')) return true;
    value += '\'';
  }
  return false;
}

std::optional<EntityKey> parse_predicate(std::string_view rest) {
  if (!rest.starts_with('(') || !rest.ends_with(')')) return std::nullopt;
  rest = rest.substr(1, rest.size() - 2);
  for (EntityKey key;; rest.remove_prefix(1)) {
    KeyPart& part = key.emplace_back();
    if (const size_t mark = rest.find_first_of("=',"); mark != std::string_view::npos && rest[mark] == '=') {
      part.name = trim(take_bytes(rest, mark));
      rest.remove_prefix(1);
    }
    if (!take_literal(rest, part)) return std::nullopt;
    rest = trim(rest);
    if (rest.empty()) return key;
    if (!rest.starts_with(',')) return std::nullopt;
  }
}

std::vector<EntityKey> parse_segments(std::string_view id, std::string_view set, size_t key_size) {
  const Names segments = split(id, '/');
  if (key_size == 0 || segments.size() <= key_size || segments[segments.size() - key_size - 1] != set) return {};
  EntityKey key;
  for (const std::string& segment : std::span(segments).last(key_size))
    key.push_back({.value = percent_decode(segment).value_or(segment)});
  return {key};
}

}  // namespace

bool read_odata_value(std::string_view text, const Property& property, Row& row, size_t column) {
  const Type& type = property.column.type;
  if (type.kind == Kind::text || type.kind == Kind::json) {
    row.copy(column, property.edm_type == "Guid" ? std::string_view(lower(text)) : text);
    return true;
  }
  if (text == "null") {
    row[column].reset();
    return true;
  }
  if (type.kind == Kind::binary) {
    const auto bytes = from_base64(text);
    row.copy(column, bytes.value_or(""));
    return bytes.has_value();
  }
  if (text.starts_with("/Date(")) return parse_value(iso_of_ticks(text), type, {}, row, column);
  if (text.starts_with("PT")) return parse_value(clock_of_duration(text), type, {}, row, column);
  return parse_value(text, type, {}, row, column);
}

std::string odata_literal(std::string_view value, const Property& property, bool v2) {
  const std::string& edm = property.edm_type;
  const Kind kind = property.column.type.kind;
  if (edm == "String") return enclose(value, '\'');
  if (kind == Kind::boolean) return std::string(value);
  if (edm == "Guid") {
    if (value.size() != 36 || !from_hex(replace_all(value, "-", ""))) return {};
    return v2 ? cat("guid'", value, '\'') : std::string(value);
  }
  if (value.empty() || !is_digit(value.back())) return {};
  if (kind == Kind::decimal) return cat(value, v2 ? "M" : "");
  if (kind == Kind::integer) return parse_integer(value) ? cat(value, v2 && edm == "Int64" ? "L" : "") : "";
  if (edm == "Date") return std::string(value);
  if (edm == "DateTime") return cat("datetime'", value, kind == Kind::date ? "T00:00:00'" : "'");
  if (edm == "DateTimeOffset") return v2 ? cat("datetimeoffset'", value, "Z'") : cat(value, 'Z');
  return {};
}

std::vector<EntityKey> parse_entity_id(std::string_view id, std::string_view set, size_t key_size) {
  const auto predicate_of = [&](std::string_view text) {
    const size_t start = text.find(cat(set, '('));
    return parse_predicate(
        text.substr(start == std::string_view::npos ? std::min(text.find('('), text.size()) : start + set.size()));
  };
  std::vector<EntityKey> readings;
  if (const auto decoded = percent_decode(id); decoded && is_utf8(*decoded)) {
    if (auto key = predicate_of(*decoded)) readings.push_back(std::move(*key));
  }
  // An id whose commas or quotes are encoded has only one reading.
  const auto plain = predicate_of(id);
  const bool encodes_syntax = std::ranges::count(id, '\'') == 0 && lower(id).find("%27") != std::string::npos;
  if (plain &&
      (readings.empty() || (*plain != readings.front() && plain->size() == readings.front().size() && !encodes_syntax)))
    readings.push_back(*plain);
  return readings.empty() ? parse_segments(id, set, key_size) : readings;
}

}  // namespace anydelta
