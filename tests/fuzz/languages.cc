#include "fuzz.h"
#include "net/url.h"
#include "rows/predicate.h"
#include "server/http.h"
#include "server/odata/filter.h"
#include "sources/odata/literals.h"

namespace anydelta {
namespace {

Schema all_types() {
  Schema columns;
  for (const char* type :
       {"text", "int", "decimal(15,2)", "float", "bool", "date", "time", "timestamp", "timestamp(9)", "binary"})
    columns.push_back({.name = cat(static_cast<char>('a' + columns.size())), .type = parse_type(type)});
  return columns;
}

}  // namespace

/// A value that is read, written and read again stays the same, and exact sums come out even.
void fuzz_values(std::string_view bytes) {
  const Schema columns = all_types();
  const Type& type = columns[take_choice(bytes, columns.size())].type;
  const std::vector<TextFormat> formats{{}, {{',', '.'}, "DD/MM/YYYY"}, {{'.', '\''}, "%m/%d/%Y %H:%M:%S"}};
  const TextFormat& format = formats[take_choice(bytes, formats.size())];
  Row row;
  row.resize(2);
  if (!parse_value(bytes, type, format, row, 0)) throw_fault(explain_misfit(bytes, type, format));
  const Cell value = row[0];
  if (!value || value->empty()) return;
  must(parse_value(value_text(*value, type), type, {.is_own = true}, row, 1) && row[1] == value,
       "canonical text reads as itself");
  if (type.is_exact_number())
    must(add_numbers(add_numbers(*value, "-0.25"), negate_number(*value)) == "-0.25", "sums are exact");
}

/// No row meets both a condition and its opposite.
void fuzz_where(std::string_view bytes) {
  const Schema columns = all_types();
  const Predicate condition = Predicate::parse(bytes).bind(columns);
  const Predicate opposite = Predicate::combine(Predicate::Test::negation, {condition});
  const std::vector<Cell> full{
      "x", "1", "1.5", "NaN", "true", "2025-03-01", "08:00:00", "2025-03-01T08:00:00", "2025-03-01T08:00:00", "\x01"};
  for (const std::vector<Cell>& row : {full, std::vector<Cell>(columns.size())})
    must(!condition.accepts(row) || !opposite.accepts(row), "a condition excludes its opposite");
}

/// A filter is refused in words, or no row meets both it and its opposite.
void fuzz_odata_filter(std::string_view bytes) try {
  std::vector<Property> properties;
  for (const Column& column : all_types()) properties.push_back({.column = column});
  const EntityFilter filter(bytes, properties, {"_id"});
  const EntityFilter opposite(cat("not (", bytes, ')'), properties, {"_id"});
  const std::vector<Cell> full{
      "x", "1", "1.50", "NaN", "true", "2025-03-01", "08:00:00", "2025-03-01T08:00:00Z", "2025-03-01T08:00:00", "01"};
  for (const std::vector<Cell>& row : {full, std::vector<Cell>(properties.size())})
    must(!filter.accepts(row) || !opposite.accepts(row), "a filter excludes its opposite");
} catch (const HttpError& refusal) {
  must((refusal.status() == 400 || refusal.status() == 501) && is_utf8(refusal.what()), "a refusal is in words");
}

/// Any id may be read, and any text, written as a key, is read back.
void fuzz_odata_keys(std::string_view bytes) {
  const Schema columns = all_types();
  const Property property{.column = columns[take_choice(bytes, columns.size())], .edm_type = "String"};
  Row row;
  row.resize(1);
  read_odata_value(bytes, property, row, 0);
  parse_entity_id(bytes, "S", 2);
  if (!is_utf8(bytes)) return;
  const auto readings = parse_entity_id(cat("S(K=", percent_encode(enclose(bytes, '\''), "'"), ",N=1)"), "S", 2);
  must(!readings.empty() && readings.front().size() == 2 && readings.front().front().value == bytes,
       "a key survives its id");
}

}  // namespace anydelta
