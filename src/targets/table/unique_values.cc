#include "targets/table/unique_values.h"

#include <algorithm>

namespace anydelta {
namespace {

/// Whether a unique key reads a value that the database computes, perhaps from any column.
bool has_computed_unique_value(const Table& table) {
  return std::ranges::any_of(table.rules().unique, [&](const auto& rule) {
    return rule.second.empty() || lists_column(table.rules().computed, rule.second);
  });
}

std::vector<size_t> contested_columns(const Table& table) {
  std::vector<size_t> contested;
  for (size_t i = 0; i < table.columns().size(); ++i) {
    const std::string& name = table.columns()[i].name;
    const auto reads_it = [&](const auto& rule) { return fold_name(rule.second) == fold_name(name); };
    if (contains(table.design().matched, i) || table.is_computed(i) || lists_column(table.rules().identities, name))
      continue;
    if (has_computed_unique_value(table) || std::ranges::any_of(table.rules().unique, reads_it)) contested.push_back(i);
  }
  return contested;
}

std::string changes_in(const Table& table, const std::vector<size_t>& columns) {
  Schema compared;
  for (const size_t i : columns) compared.push_back(table.columns()[i]);
  return cat("case when ", table.dialect().rows_equal(compared), " then 0 else 1 end = 1");
}

/// Values that no other row has, as expressions. The column's own rules may refuse any of them.
Names placeholders(TableWriter& writer, const Column& held) {
  const Dialect& dialect = writer.table.dialect();
  const std::string name = dialect.quote(held.name);
  const std::string serial = "s." + writer.serial();
  const auto joined = [&](const Names& parts) {
    return filled(dialect.digests.concatenation, join(parts, dialect.digests.separator));
  };
  if (held.type.kind == Kind::boolean) return {"null", "false"};
  if (held.type.kind == Kind::text && (!held.spelled_out || dialect.catalogue.hides_long_text))
    return {"null", joined({serial, "'~'", "t." + name}), joined({"'~'", serial})};
  if (!held.type.is_number()) return {"null"};
  std::string greatest = "0";
  for (const std::string& table : {writer.table.quoted_name(), writer.staged()}) {
    const std::string found = writer.database.fetch_column(cat("select max(abs(", name, ")) from ", table)).at(0);
    if (!found.empty() && is_digit(found.back())) greatest += " + " + found;
  }
  return {"null", cat(greatest, " + ", serial), "0 - " + serial};
}

/// Updates only, so the rows keep whatever else hangs on them.
void park_values(TableWriter& writer, const std::string& updated) {
  const Table& table = writer.table;
  const Schema actual = writer.database.describe_table(table.name());
  for (const size_t i : contested_columns(table)) {
    const Column& held = actual[require_column(actual, table.columns()[i].name, "the target")];
    const auto refers_to_it = [&](const ForeignKey& key) { return lists_column(key.own, held.name); };
    if (std::ranges::any_of(table.rules().children, refers_to_it)) continue;
    const std::string leaving = cat("((", updated, " and ", changes_in(table, {i}), ") or ", writer.ties.held(), ')');
    for (const std::string& value : placeholders(writer, held)) {
      if (!try_step(writer.database, "anydelta_value", [&] { writer.update_matched(leaving, {{held.name, value}}); }))
        break;
    }
  }
}

/// Takes the rows out, and puts them back with their new values and with those of the owner's columns.
void lift_rows(TableWriter& writer, const std::string& updated, const TableWriter::Assignments& set) {
  const Table& table = writer.table;
  const Dialect& dialect = table.dialect();
  Names values;
  for (const std::string& name : writer.spare_names()) {
    const auto assigned = std::ranges::find(set, name, &TableWriter::Assignments::value_type::first);
    values.push_back(assigned != set.end() ? assigned->second : "t." + dialect.quote(name));
  }
  const std::string lifted = cat(updated, " and ", changes_in(table, contested_columns(table)));
  for (const std::string& matching : writer.matchings()) {
    writer.database.execute(cat("insert into ", writer.spare(), " (", dialect.quote_all(writer.spare_names()),
                                ") select ", join(values), " from ", writer.staged(), " s, ", table.quoted_name(),
                                " t where ", matching, " and ", lifted));
  }
  writer.delete_matched(lifted);
  writer.restore_spare();
}

}  // namespace

bool has_contested_values(const Table& table) {
  return !table.settings().mode->holds_sums && !contested_columns(table).empty();
}

void write_with_unique_values(TableWriter& writer, const std::string& updated, const TableWriter::Assignments& set,
                              const std::function<void()>& write) {
  const Table& table = writer.table;
  std::vector<std::function<void()>> remedies{[] {}, [&] { park_values(writer, updated); }};
  if (table.rules().children.empty() || !table.steward().enforces_foreign_keys)
    remedies.emplace_back([&] { lift_rows(writer, updated, set); });
  std::optional<RefusedData> refusal;
  for (const auto& remedy : remedies) {
    refusal = try_step(writer.database, "anydelta_rows", [&] {
      remedy();
      write();
    });
    if (!refusal) return;
    if (refusal->cause == RefusedData::Cause::value) break;
  }
  throw RefusedData(refusal.value());
}

}  // namespace anydelta
