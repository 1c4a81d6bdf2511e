#include "sql/dialect.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/error.h"
#include "rows/covering.h"

namespace anydelta {

namespace {

/// Whether a name means a column or a table even with no quotes. The listed words would give a value of their own.
bool is_plain_name(std::string_view name) {
  const std::string word = lower(name);
  const auto is_plain = [](char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z'); };
  constexpr std::array values{"null",         "true",         "false",          "user",
                              "session_user", "system_user",  "localtime",      "localtimestamp",
                              "sysdate",      "systimestamp", "today",          "current",
                              "rownum",       "current_date", "current_time",   "current_timestamp",
                              "current_user", "current_role", "current_schema", "current_catalog",
                              "current_path"};
  return !word.empty() && !is_digit(word.front()) && std::ranges::all_of(word, is_plain) &&
         std::ranges::find(values, word) == values.end();
}

}  // namespace

TableName TableName::parse(std::string_view text) {
  Names parts(1);
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' && quoted && text.substr(i + 1).starts_with('"')) {
      parts.back() += text[++i];
    } else if (text[i] == '"' && (quoted || parts.back().empty())) {
      quoted = !quoted;
    } else if (text[i] == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += text[i];
    }
  }
  if (quoted || std::ranges::count(parts, "") > 0) {
    throw_usage(shown(text),
                " is not a table name. Write TABLE or SCHEMA.TABLE, with double quotes around a part that has a dot");
  }
  TableName name{.table = parts.back()};
  name.schema.assign(parts.begin(), parts.end() - 1);
  return name;
}

std::string TableName::text() const {
  Names parts = schema;
  parts.push_back(table);
  for (std::string& part : parts) {
    if (part.find_first_of(".\"") != std::string::npos) part = enclose(part, '"');
  }
  return join(parts, ".");
}

std::string filled(std::string_view pattern, const Blanks& blanks) {
  std::string out;
  for (size_t open = 0; (open = pattern.find('{')) != std::string_view::npos;) {
    const std::string_view word = pattern.substr(open + 1, pattern.find('}', open) - open - 1);
    const auto blank = std::ranges::find(blanks, word, &Blanks::value_type::first);
    assert_that(blank != blanks.end(), "each word of a SQL pattern has a value");
    out += cat(pattern.substr(0, open), blank->second);
    pattern.remove_prefix(open + word.size() + 2);
  }
  return cat(out, pattern);
}

std::string Dialect::quote(std::string_view identifier) const {
  if (identifier.find('\0') != std::string_view::npos)
    throw_fault("the name ", shown(identifier), " has a zero byte, which SQL cannot hold");
  if (syntax.quotes.empty()) {
    if (is_plain_name(identifier)) return std::string(identifier);
    throw_usage(name, " has no way to quote the name ", shown(identifier),
                ". Use another, by a view or `rename`, or `exclude` the column");
  }
  const std::string closing(1, syntax.quotes.back());
  return cat(syntax.quotes.front(), replace_all(identifier, closing, closing + closing), closing);
}

std::string Dialect::quote(const TableName& table) const {
  if (table.schema.size() > limits.qualifiers) {
    throw_usage(name, " has no ", limits.qualifiers == 0 ? "schemas" : "catalogues above its schemas",
                ". Leave the first part out of ", shown(table.text()));
  }
  if (count_characters(table.table) > limits.table_name_length) {
    throw_usage(name, " takes ", limits.table_name_length, " characters in a table's name, and ", shown(table.table),
                " has more");
  }
  std::string out;
  for (const std::string& part : table.schema) out += quote(part) + '.';
  return out + quote(table.table);
}

std::string Dialect::quote_all(const Names& names, std::string_view prefix) const {
  Names quoted;
  for (const std::string& each : names) quoted.push_back(cat(prefix, quote(each)));
  return join(quoted);
}

std::string Dialect::aliased(const std::string& relation) const {
  if (!syntax.has_aliases)
    throw_usage(
        name,
        " cannot give a table another name in a query, which this needs. Read a `table`, by snapshot or a pointer");
  return relation + " t";
}

std::string Dialect::in_list(const std::string& value, const Names& constants, bool negated) const {
  Names lists;
  for (std::span<const std::string> rest = constants; !rest.empty();) {
    const size_t count = std::min(rest.size(), limits.list_length);
    lists.push_back(cat(value, negated ? " not in (" : " in (", join(rest.first(count)), ')'));
    rest = rest.subspan(count);
  }
  return lists.size() == 1 ? lists.front() : cat('(', join(lists, negated ? " and " : " or "), ')');
}

std::string Dialect::literal(std::string_view value, const Type& type) const {
  if (type.is_number()) return is_digit(value.back()) ? std::string(value) : enclose(value, '\'');
  if (type.kind == Kind::boolean && syntax.has_boolean_literals) return std::string(value);
  if (type.kind == Kind::boolean) return value == "true" ? "1" : "0";
  if (type.kind == Kind::binary) return filled(syntax.hex_literal, to_hex(value));
  if (type.kind == Kind::text || type.kind == Kind::json) return text(value);
  return calendar_literal(replace_all(value, "T", " "), type);
}

std::string Dialect::calendar_literal(const std::string& value, const Type& type) const {
  if (type.kind == Kind::timestamp) return "timestamp " + enclose(value, '\'');
  return (type.kind == Kind::date ? "date " : "time ") + enclose(value, '\'');
}

std::string Dialect::exactly(const Column& column, std::string_view prefix) const {
  return whole_value(cat(prefix, quote(column.name)), column);
}

std::string Dialect::select_exactly(const Column& column) const {
  const std::string quoted = quote(column.name);
  const std::string value = exactly(column);
  if (column.spelled_out && column.type.kind == Kind::json) return cat("cast(", quoted, " as json) ", quoted);
  return value == quoted ? quoted : cat(value, ' ', quoted);
}

std::string Dialect::remainder(const std::string& dividend, int64_t divisor) const {
  return filled(syntax.remainder, {{"dividend", dividend}, {"divisor", cat(divisor)}});
}

std::string Dialect::exact_sum(const std::string& a, const std::string& b, const Type& type) const {
  return filled(syntax.exact_sum, {{"a", a}, {"b", b}, {"scale", cat(type.kind == Kind::integer ? -1 : type.scale)}});
}

std::string Dialect::about(const TableName& table, std::string_view query, Blanks more) const {
  more.emplace_back("schema", table.schema.empty() ? catalogue.current_schema : text(table.schema.back()));
  more.insert(more.end(), {{"table", text(table.table)}, {"quoted", text(quote(table))}});
  return filled(query, more);
}

Type Dialect::stored_type(const Type& type) const {
  bool exact = type.kind != Kind::json;
  if (type.kind == Kind::timestamp) exact = type.scale <= 6;
  if (type.kind == Kind::time) exact = type.scale <= 6 && types.has_exact_time;
  if (type.kind == Kind::decimal && limits.decimal_digits > 0)
    exact = type.precision > 0 && type.precision <= limits.decimal_digits && type.scale <= limits.decimal_scale;
  return (exact && !declare(type, false).empty()) || !types.enforced ? type : Type();
}

std::string Dialect::declare(const Type& type, bool indexed) const {
  if (type.kind == Kind::integer) return types.integer;
  if (type.kind == Kind::real) return types.real;
  if (type.kind == Kind::decimal)
    return type.precision == 0 ? types.unsized_decimal : filled(types.decimal, cat(type.precision, ',', type.scale));
  if (type.kind == Kind::boolean) return types.boolean;
  if (type.kind == Kind::date) return types.date;
  if (type.kind == Kind::time) return types.time;
  if (type.kind == Kind::timestamp) return type.zoned ? types.zoned_timestamp : types.timestamp;
  if (type.kind == Kind::binary) return indexed ? types.indexed_binary : types.binary;
  return indexed ? types.indexed_text : types.text;
}

std::string Dialect::declare(const Column& column, bool indexed) const {
  return column.native.declaration.empty() ? declare(column.type, indexed) : column.native.declaration;
}

std::string Dialect::create_temporary(const std::string& stem, const std::string& columns,
                                      const std::string& table) const {
  return filled(statements.create_temporary, {{"name", temporary_name(stem)}, {"columns", columns}, {"table", table}});
}

std::string Dialect::create_as(const std::string& table, const std::string& query) const {
  return filled(statements.create_as, {{"table", table}, {"query", query}});
}

std::pair<std::string, std::string> Dialect::index_words(const Schema& columns, bool unique) const {
  Names parts;
  for (const Column& column : columns) {
    if (parts.size() < limits.index_columns) parts.push_back(index_part(column, columns.size()));
  }
  // Rows may differ in what the index leaves out.
  const bool whole = join(parts) == quote_all(column_names(columns)) && padded_lengths(columns, "").empty();
  return {unique && whole ? "unique index " : "index ", cat(" (", join(parts), ')')};
}

std::string Dialect::create_index(const TableName& table, const std::string& index, const Schema& columns,
                                  bool unique) const {
  const auto [kind, parts] = index_words(columns, unique);
  const bool bare = syntax.refers_to_bare_tables;
  return cat("create ", kind, quote(TableName{.schema = bare ? table.schema : Names(), .table = index}), " on ",
             bare ? quote(table.table) : quote(table), parts);
}

std::string Dialect::declare_index(const std::string& index, const Schema& columns, bool unique) const {
  const auto [kind, parts] = index_words(columns, unique);
  return cat(kind, quote(index), parts);
}

std::string Dialect::add_column(const TableName& table, const Column& column) const {
  return filled(statements.add_column,
                {{"table", quote(table)}, {"column", quote(column.name)}, {"type", declare(column, false)}});
}

std::string Dialect::widen_column(const TableName& table, const Column& column, bool indexed) const {
  return filled(statements.widen_column,
                {{"table", quote(table)}, {"column", quote(column.name)}, {"type", declare(column, indexed)}});
}

std::string Dialect::update_from(const std::string& target, const std::string& stage, const std::string& condition,
                                 const std::vector<std::pair<std::string, std::string>>& assignments,
                                 const std::string& only) const {
  Names set;
  for (const auto& [column, value] : assignments)
    set.push_back(filled(statements.assignment, {{"column", quote(column)}, {"value", value}}));
  return filled(statements.update_from, {{"target", target},
                                         {"stage", stage},
                                         {"on", cat(condition, " and ", only)},
                                         {"match", condition},
                                         {"only", only},
                                         {"set", join(set)}});
}

std::string Dialect::delete_using(const std::string& target, const std::string& stage,
                                  const std::string& condition) const {
  return filled(statements.delete_using, {{"target", target}, {"stage", stage}, {"on", condition}});
}

std::string Dialect::rows_equal(const Schema& columns) const {
  Names tests;
  for (const Column& column : columns) tests.push_back(filled(syntax.same_value, quote(column.name)));
  return join(tests, " and ");
}

Names Dialect::padded_lengths(const Schema& columns, std::string_view prefix) const {
  Names lengths;
  for (const Column& column : columns) {
    if (!syntax.padded_length.empty() && (column.type.kind == Kind::text || column.type.kind == Kind::binary))
      lengths.push_back(filled(syntax.padded_length, cat(prefix, quote(column.name))));
  }
  return lengths;
}

std::string Dialect::and_same_lengths(const Schema& columns, std::string_view other) const {
  const Names ours = padded_lengths(columns, "t.");
  const Names theirs = padded_lengths(columns, cat(other, '.'));
  std::string tests;
  for (size_t i = 0; i < ours.size(); ++i) tests += cat(" and ", ours[i], " = ", theirs[i]);
  return tests;
}

std::string Dialect::and_lengths(const Schema& columns, std::string_view prefix) const {
  const Names lengths = padded_lengths(columns, prefix);
  return lengths.empty() ? "" : ", " + join(lengths);
}

void Dialect::throw_not_comparable(const Column& large_object) const {
  throw_usage(name, " cannot compare the large object ", shown(large_object.name),
              ". Name it in `exclude` or `ignore`, or use the method snapshot");
}

std::string Dialect::row_text(const Schema& columns, std::string_view prefix) const {
  if (digests.value.empty())
    throw_usage("anydelta knows no hash function of this database. Use the method snapshot or pushdown");
  const auto joined = [&](const Names& parts) { return filled(digests.concatenation, join(parts, digests.separator)); };
  Names parts;
  for (const Column& column : columns) {
    const std::string value = filled(digested(column), exactly(column, prefix));
    parts.push_back(cat("case when ", prefix, quote(column.name), " is null then 'N' else ",
                        joined({filled(digests.length, value), "':'", value}), " end"));
  }
  return joined(parts);
}

std::string Dialect::row_digest(const Schema& columns) const {
  return filled(digests.digest, {{"text", row_text(columns, "")}, {"mask", cat(kDigestLimit - 1)}});
}

std::string Dialect::bucket_sums(const std::string& bucket, const std::string& digest, const std::string& rows) const {
  const std::string sum = filled(digests.sum, {{"limit", cat(kDigestLimit)}, {"mask", cat(kDigestLimit - 1)}});
  return filled(digests.bucket_sums, {{"sum", sum}, {"bucket", bucket}, {"digest", digest}, {"rows", rows}});
}

std::string covering_sql(const Predicate& predicate, const Schema& columns, const Names& retyped, bool verbatim,
                         const Dialect& dialect) {
  const auto spell = [&](const Column& column, const Predicate& bound, bool negated) -> std::string {
    if (!verbatim && !dialect.types.enforced && column.type.kind == Kind::decimal) return {};
    const auto is_unsure = [&](const Cell& constant) {
      return !verbatim && dialect.syntax.tests_as_read != nullptr && !dialect.syntax.tests_as_read(column, constant);
    };
    const std::string name = dialect.quote(column.name);
    if (bound.test == Predicate::Test::is_null)
      return negated ? name + " is not null" : is_unsure({}) ? "" : name + " is null";
    Names values;
    if (bound.literals.size() > dialect.limits.listed_values) return {};
    for (const auto& literal : bound.literals) {
      if (is_unsure(literal.text) || (!dialect.syntax.is_known && literal.text.find('\\') != std::string::npos))
        return {};
      values.push_back(dialect.literal(literal.text, column.type));
    }
    if (values.size() > 1) return dialect.in_list(name, values, negated);
    constexpr std::array signs{" = ", " <> ", " < ", " <= ", " > ", " >= "};
    return cat(name, signs.at(comparison_of(bound.test, negated)), values.front());
  };
  return covering_condition(predicate, columns, retyped, verbatim, spell);
}

}  // namespace anydelta
