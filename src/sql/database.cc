#include "sql/database.h"

#include "base/disk.h"
#include "base/error.h"

namespace anydelta {

std::vector<std::vector<std::optional<std::string>>> Database::fetch(const std::string& sql) {
  std::vector<std::vector<std::optional<std::string>>> rows;
  for_each_row(*query(sql, {.origin = "a query"}), [&](Cells cells) { rows.emplace_back(cells.begin(), cells.end()); });
  return rows;
}

Names Database::fetch_column(const std::string& sql) {
  Names values;
  for (const auto& row : fetch(sql)) values.push_back(row.at(0).value_or(""));
  return values;
}

std::vector<int64_t> Database::fetch_integers(const std::string& sql) {
  const auto rows = fetch(sql);
  std::vector<int64_t> numbers;
  for (const auto& cell : rows.at(0)) numbers.push_back(parse_integer(cell.value_or("0")).value());
  return numbers;
}

void Database::execute_together(const Names& statements) {
  begin(true);
  for (const std::string& sql : statements) execute(sql);
  commit();
}

Schema Database::describe_table(const TableName& table) {
  Schema columns = describe(dialect().quote(table));
  if (dialect().product != Product::mysql) return columns;
  for (const auto& row : fetch(cat("select column_name, datetime_precision ", dialect().mysql_columns(table),
                                   " and datetime_precision < 6"))) {
    if (const auto i = find_column(columns, row[0].value_or("")))
      columns[*i].fraction_digits = static_cast<int>(parse_integer(row[1].value_or("")).value_or(0));
  }
  return columns;
}

Schema Database::describe(const std::string& from) {
  const auto reader = query(cat("select * from ", from, " where 1 = 0"), {});
  for_each_row(*reader, [](Cells) {});
  return reader->header()->columns;
}

bool is_database_url(std::string_view text) {
  return text.starts_with("sqlite:") || text.starts_with("odbc:") || text.starts_with("postgresql://") ||
         text.starts_with("postgres://") || text.starts_with("trino://");
}

std::optional<std::string> sqlite_path(const ConnectionSettings& settings) {
  if (!settings.url.starts_with("sqlite:")) return std::nullopt;
  return resolve_path(settings.directory, settings.url.substr(settings.url.starts_with("sqlite:///") ? 9 : 7));
}

std::unique_ptr<Database> connect(const ConnectionSettings& settings, const SessionOptions& options) {
  if (!settings.problem.empty()) throw_usage(settings.problem);
  hide_secret(settings.password);
  if (const auto path = sqlite_path(settings)) return connect_sqlite(*path, options);
  if (settings.is_trino()) return connect_trino(settings, options);
  auto database =
      settings.url.starts_with("odbc:") ? connect_odbc(settings, options) : connect_postgres(settings, options);
  for (const std::string& sql : database->dialect().session_setup()) database->execute(sql);
  return database;
}

}  // namespace anydelta
