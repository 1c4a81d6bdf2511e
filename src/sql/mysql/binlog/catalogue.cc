#include "sql/mysql/binlog/catalogue.h"

#include <mariadb/mysqld_error.h>

#include <algorithm>
#include <set>

namespace anydelta::binlog {
namespace {

constexpr std::string_view kOfTheTable = " where table_schema = {schema} and table_name = {table}";

/// The table's next number is among its options, and is no part of what it is.
std::string without_next_number(std::string statement) {
  const size_t start = statement.find(" AUTO_INCREMENT=", statement.find("\n) "));
  if (start != std::string::npos) statement.erase(start, statement.find(' ', start + 1) - start);
  return statement;
}

std::string flaw_of_kind(const std::string& quoted, const std::string& kind, const std::string& engine) {
  if (kind == "VIEW") return "a view has no rows in the binlog. Read its tables, or choose another method";
  if (kind != "BASE TABLE")
    return cat("the binlog does not show the current rows of a table that is ", lower(kind), ". Choose another method");
  if (engine == "InnoDB") return {};
  return cat("a table of the engine ", printable(engine),
             " has no snapshot that the binlog could join. Run: ALTER TABLE ", quoted, " ENGINE = InnoDB");
}

}  // namespace

BinlogCatalogue::Entry BinlogCatalogue::look_up(const TableName& table) {
  Database& database = server_.database();
  const Dialect& dialect = database.dialect();
  const Rows found = database.fetch(dialect.about(
      table, cat("select table_schema, table_name, table_type, engine from information_schema.tables", kOfTheTable)));
  if (found.empty()) throw_fault("there is no table ", shown(table.text()), ", or this user may not see it");
  const auto about = [&](size_t column) { return found.front().at(column).value_or(""); };
  TableDefinition definition{.name = {.schema = {about(0)}, .table = about(1)}};
  LoggedTable logged{.name = definition.name,
                     .flaw = flaw_of_kind(printable(dialect.quote(definition.name)), about(2), about(3))};
  if (logged.flaw.empty()) logged.flaw = server_.flaw_of(about(0));
  add_columns(logged, definition);
  add_keys(logged);
  if (logged.flaw.empty()) add_cascades(logged, definition);
  logged.version = to_hex(hash128(logged.version));
  return {.logged = std::move(logged), .definition = std::make_shared<TableDefinition>(std::move(definition))};
}

BinlogCatalogue::Rows BinlogCatalogue::fetch_columns(const TableName& table) {
  Database& database = server_.database();
  return database.fetch(database.dialect().about(
      table, cat("select column_name, column_type, character_set_name, extra from information_schema.columns",
                 kOfTheTable, " order by ordinal_position")));
}

/// Empty if there is no such table, or if this user may not know.
std::string BinlogCatalogue::statement_of(const TableName& table, std::string& flaw) {
  Database& database = server_.database();
  const std::string quoted = database.dialect().quote(table);
  try {
    return without_next_number(database.fetch("show create table " + quoted).at(0).at(1).value_or(""));
  } catch (const Error&) {
    const unsigned number = server_.session().last_error();
    if (number == ER_NO_SUCH_TABLE || number == ER_BAD_DB_ERROR) return {};
    if (number != ER_TABLEACCESS_DENIED_ERROR) throw;
  }
  flaw =
      cat("this user may not see all columns and foreign keys of ", printable(table.text()),
          ", on which the table's changes depend. Run: GRANT SELECT ON ", printable(quoted), " TO ", server_.account());
  return {};
}

void BinlogCatalogue::add_columns(LoggedTable& logged, TableDefinition& definition) {
  for (const auto& column : fetch_columns(logged.name)) {
    const std::string declaration = column.at(1).value_or("");
    const std::string characters = column.at(2).value_or("");
    const std::string extra = column.at(3).value_or("");
    logged.columns.push_back(column.at(0).value_or(""));
    logged.version += pack_strings({logged.columns.back(), declaration, characters, extra});
    const bool is_virtual = extra.find("VIRTUAL GENERATED") != std::string::npos;
    if (is_virtual || extra.find("STORED GENERATED") != std::string::npos)
      definition.generated.push_back(definition.columns.size());
    definition.columns.push_back(is_virtual ? ColumnSpelling()
                                            : ColumnSpelling(declaration, character_set(characters)));
    if (declaration.ends_with("/* mariadb-5.3 */") || declaration.ends_with("binary format */")) {
      logged.flaw =
          cat("the column ", shown(logged.columns.back()), " has a format of times that the binlog does not ",
              "describe. Run: ALTER TABLE ", printable(server_.database().dialect().quote(logged.name)), " FORCE");
    }
  }
}

void BinlogCatalogue::add_keys(LoggedTable& logged) {
  Database& database = server_.database();
  const Names primary = database.primary_key(logged.name);
  if (!primary.empty()) logged.unique_keys.push_back(primary);
  for (UniqueKey& key : database.unique_keys(logged.name)) {
    if (!key.allows_null) logged.unique_keys.push_back(std::move(key.columns));
  }
  const bool logs_all = server_.setting("binlog_row_image").starts_with("FULL") || logged.unique_keys.empty();
  logged.old_columns = logs_all ? logged.columns : logged.unique_keys.front();
  logged.to_log_old_rows = server_.how_to_set("binlog_row_image", "FULL");
}

void BinlogCatalogue::add_cascades(LoggedTable& logged, TableDefinition& definition) {
  // From MySQL 9.6 on the server follows foreign keys itself, and logs the rows.
  const bool are_logged = server_.setting("innodb_native_foreign_keys") == "OFF";
  std::vector<TableName> waiting{logged.name};
  std::set<std::string> seen{logged.name.text()};
  while (!waiting.empty()) {
    const TableName child = std::move(waiting.back());
    waiting.pop_back();
    const std::string statement = statement_of(child, logged.flaw);
    logged.version += statement;
    if (are_logged) return;
    for (ActingForeignKey& key : acting_foreign_keys(statement)) {
      if (key.parent.schema.empty()) key.parent.schema = child.schema;
      CascadeSource source{.table = key.parent, .by_delete = key.on_delete};
      source.by_any_update =
          key.on_delete && statement_of(key.parent, logged.flaw).find("WITH SYSTEM VERSIONING") != std::string::npos;
      const Rows columns = key.on_update ? fetch_columns(key.parent) : Rows();
      for (size_t i = 0; i < columns.size(); ++i) {
        if (lists_column(key.parent_columns, columns[i].at(0).value_or(""))) source.by_update.push_back(i);
      }
      definition.cascades.push_back(std::move(source));
      if (seen.insert(key.parent.text()).second) waiting.push_back(key.parent);
    }
  }
}

std::shared_ptr<CharacterSet> BinlogCatalogue::character_set(const std::string& name) {
  if (name.empty() || name == "binary" || name.starts_with("utf8")) return nullptr;
  std::shared_ptr<CharacterSet>& known = character_sets_[name];
  if (known) return known;
  Database& database = server_.database();
  return known = std::make_shared<CharacterSet>([&database, name](std::string_view bytes) {
           // For bytes that are no whole characters the server gives NULL, pads them or puts in a question mark.
           const std::string text = cat("convert(x'", to_hex(bytes), "' using ", database.dialect().quote(name), ')');
           const Rows rows = database.fetch(
               cat("select cast(", text, " as binary), cast(convert(", text, " using utf8mb4) as binary)"));
           return rows.at(0).at(0) == bytes ? rows.at(0).at(1) : std::nullopt;
         });
}

}  // namespace anydelta::binlog
