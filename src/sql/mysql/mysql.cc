#include <algorithm>

#include "sql/mysql/binlog/binlog.h"
#include "sql/mysql/mysql_database.h"
#include "sql/mysql/mysql_errors.h"
#include "sql/mysql/mysql_steward.h"
#include "sql/mysql/mysql_triggers.h"
#include "sql/mysql/mysql_types.h"
#include "sql/products.h"

namespace anydelta {
namespace {

/// Undoes each setting of a server that would cut a result short, alter a value, end a slow session or make tables
/// without transactions. Of its `sql_mode` only that is kept which decides how a user's own SQL is parsed.
std::string mysql_session_setup() {
  Names modes{"'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'"};
  for (const char* mode : {"ANSI_QUOTES", "HIGH_NOT_PRECEDENCE", "IGNORE_SPACE", "NO_BACKSLASH_ESCAPES",
                           "NO_UNSIGNED_SUBTRACTION", "PIPES_AS_CONCAT"})
    modes.push_back(filled("if(find_in_set('{}', @@sql_mode), '{}', null)", mode));
  return cat(
      "set time_zone = '+00:00', net_write_timeout = 86400, wait_timeout = 86400, autocommit = 1, "
      "completion_type = 0, sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0, "
      "sql_auto_is_null = 0, sql_notes = 1, default_storage_engine = if(@@default_storage_engine in ('MyISAM', 'Aria', "
      "'MEMORY'), 'InnoDB', @@default_storage_engine), sql_mode = concat_ws(',', ",
      join(modes), ')');
}

/// A server may insist on a primary key. This one stands in for the row number that InnoDB would add anyway.
constexpr std::string_view kSerialKey = "(`_anydelta_serial` bigint auto_increment invisible primary key)";

/// What the two products share. `collation` compares bytes, trailing blanks included.
/// Beside a year, 1 means 2001. And it is an error to compare a column with a character that its set lacks.
bool mysql_tests_as_read(const Column& column, std::optional<std::string_view> constant) {
  const std::string& declared = column.native.declaration;
  if (!constant) return true;
  if (declared.starts_with("year")) return false;
  return declared.find("utf8mb4") != std::string::npos ||
         std::ranges::all_of(*constant, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

SqlTraits shared_mysql_traits(std::string_view collation) {
  const std::string bytewise = cat(" character set utf8mb4 collate ", collation);
  const std::string by_all_bytes = "{}, sha2(cast({} as binary), 256)";
  const auto columns = [](std::string_view list, std::string_view joined, std::string_view rest) {
    return cat("select ", list, " from information_schema.columns", joined,
               " where table_schema = {schema} and table_name = {table} ", rest);
  };
  return {
      .limits = {.table_name_bytes = 64,
                 .decimal_digits = 65,
                 .decimal_scale = 30,
                 .holds_non_finite = false,
                 .first_year = 0,
                 .last_year = 9999},
      .types = {.has_exact_time = true,
                .real = "double",
                .boolean = "boolean",
                .timestamp = "datetime(6)",
                .binary = "longblob",
                .text = "longtext" + bytewise,
                .primary_key_text = "varchar(255)" + bytewise},
      // Long values are grouped by their first kilobyte.
      .syntax = {.quotes = "``",
                 .same_value = "t.{} <=> s.{}",
                 .text_grouping = by_all_bytes,
                 .binary_grouping = by_all_bytes,
                 .tests_as_read = mysql_tests_as_read},
      .statements = {.widen_column = "alter table {table} modify {column} {type}",
                     .assignment = "t.{column} = {value}",
                     .update_from = "update {stage} s straight_join {target} t on {on} set {set}",
                     .delete_using = "delete t from {target} t join {stage} s on {on}"},
      .sessions = {.clock_query = "select utc_timestamp(6)",
                   .setup = {mysql_session_setup()},
                   .begin_snapshot = {"set transaction isolation level repeatable read, read only"},
                   // A stricter level locks each row that is copied, and the gaps into which the application inserts.
                   .before_writing_in_source = {"set session transaction isolation level read committed"}},
      .catalogue =
          {.current_schema = "database()",
           .tables = "select table_schema, table_name from information_schema.tables where table_type <> 'SEQUENCE' "
                     "and (table_schema = database() or database() is null and table_schema not in ('mysql', 'sys', "
                     "'information_schema', 'performance_schema')) order by 1, 2",
           .find_table =
               "select table_name, table_type from information_schema.tables where table_schema = {schema} and "
               "table_name = {table}",
           .primary_key = "select column_name from information_schema.statistics where table_schema = {schema} and "
                          "table_name = {table} and index_name = 'PRIMARY' order by seq_in_index",
           .column_names = columns("column_name", "", "order by ordinal_position"),
           .declared_types = columns("cast(concat_ws(' ', column_type, character_set_name) as char(4000))", "",
                                     "and column_name <> '_anydelta_serial' order by ordinal_position"),
           .short_fractions = columns("column_name, datetime_precision", "", "and datetime_precision < 6"),
           .text_lengths = columns("column_name, character_maximum_length", "", "and data_type like '%char'"),
           .native_types = columns("column_name, cast(concat(column_type, coalesce(concat(' character set ', "
                                   "character_set_name, ' collate ', collation_name), '')) as char)",
                                   "", ""),
           // A part that is an expression has no column, and one that is a column's start is unique all the more.
           .unique_keys = "select index_name, column_name, nullable = 'YES' from information_schema.statistics where "
                          "table_schema = {schema} and table_name = {table} and non_unique = 0 and index_name not in "
                          "(select index_name from information_schema.statistics where table_schema = {schema} and "
                          "table_name = {table} and (column_name is null or index_name = 'PRIMARY')) "
                          "order by index_name, seq_in_index",
           .schema_exists = "select 1 from information_schema.schemata where schema_name = {schema}",
           .lists_every_table = true,
           .hides_long_text = true},
      .digests = {.value = "cast({} as binary)",
                  .concatenation = "concat({})",
                  .separator = ", ",
                  .digest = "cast(conv(left(sha2({text}, 256), 15), 16, 10) as signed)",
                  .sum = "mod(sum(d), {limit})"},
      .triggers = mysql_triggers(),
      .lexicon = {.has_backslash_escapes = true, .has_hash_comments = true}};
}

SqlTraits mysql_traits() {
  SqlTraits traits = shared_mysql_traits("utf8mb4_0900_bin");
  traits.name = "MySQL";
  traits.statements.create_as = cat("create table {table} /*!80023 ", kSerialKey, " */ as {query}");
  // Unlike MariaDB, it grants `select *` to a user who may not read an invisible column.
  traits.catalogue.try_whole_table = "show create table {}";
  traits.sessions.setup.front() += " /*!80030 , show_gipk_in_create_table_and_information_schema = on */";
  // Unless told otherwise the driver (9.6) holds a whole result in memory. It reads a type's name from memory that it
  // has freed, and says that no time has a fraction.
  traits.odbc = {.driver_name = "myodbc",
                 .options = "NO_CACHE=1;FORWARD_CURSOR=1;NO_SSPS=1;FOUND_ROWS=1;",
                 .timeout_option = "READTIMEOUT={};",
                 .schemas_are_catalogues = true,
                 .reports_type_names = false,
                 .reports_fraction_digits = false,
                 .value_errors = {kMySqlValueErrors.begin(), kMySqlValueErrors.end()},
                 .rule_errors = {kMySqlRuleErrors.begin(), kMySqlRuleErrors.end()}};
  return traits;
}

SqlTraits mariadb_traits() {
  SqlTraits traits = shared_mysql_traits("utf8mb4_nopad_bin");
  traits.name = "MariaDB";
  traits.statements.create_as = cat("create table {table} ", kSerialKey, " as {query}");
  // A system-versioned table adds to each of its keys the end of a row's version, which is the same in all current
  // rows.
  const std::string but_row_end =
      " and column_name not in (select column_name from information_schema.columns where table_schema = {schema} and "
      "table_name = {table} and generation_expression = 'ROW END') order by";
  for (std::string* keys : {&traits.catalogue.primary_key, &traits.catalogue.unique_keys})
    *keys = replace_all(*keys, " order by", but_row_end);
  traits.triggers.hazards.push_back(
      {.count = "select count(*) from information_schema.columns s join information_schema.columns t using "
                "(column_name) where s.table_schema = {shadow_schema} and s.table_name = {shadow_table} and "
                "t.table_schema = {schema} and t.table_name = {table} and t.generation_expression = 'ROW END'",
       .flaw = "the triggers list the end of a row's version, which a delete changes before they see it. Only a `key` "
               "without that column, or `exclude`, suits this method"});
  // Option 2 counts the rows that an update finds. The driver streams a result from its version 3.1.17 on.
  traits.odbc = {.driver_name = "maodbc",
                 .options = "OPTION=2;FORWARDONLY=1;STREAMRS=1;NOLOCALINFILE=1;CHARSET=utf8mb4;",
                 .timeout_option = "READ_TIMEOUT={};",
                 .schemas_are_catalogues = true,
                 .cuts_wide_text = true,
                 .reports_type_names = false,
                 .reports_fraction_digits = false,
                 .value_errors = {kMySqlValueErrors.begin(), kMySqlValueErrors.end()},
                 .rule_errors = {kMySqlRuleErrors.begin(), kMySqlRuleErrors.end()}};
  return traits;
}

struct MysqlDialect : Dialect {
  using Dialect::Dialect;

  const TableSteward& steward() const override { return mysql_steward(); }
  /// What a backslash means depends on the session, and the driver would end the statement at a zero byte.
  std::string text(std::string_view value) const override {
    const bool plain = value.find_first_of(std::string_view("\\\0", 2)) == std::string_view::npos;
    return plain ? Dialect::text(value) : cat("_utf8mb4 x'", to_hex(value), '\'');
  }
  /// A FLOAT is sent rounded to six digits, which would hide a change in the seventh.
  std::string whole_value(const std::string& quoted, const Column& column) const override {
    return column.type.kind == Kind::real ? cat("cast(", quoted, " as double)") : quoted;
  }
  std::string index_part(const Column& column, size_t count) const override {
    return mysql_types::index_part(quote(column.name), column, std::min(count, limits.index_columns));
  }
  /// The zero date is read as NULL, so two rows that differ to the server may be copies of each other.
  bool can_equate(const Column& column) const override {
    return Dialect::can_equate(column) && column.type.kind != Kind::date && column.type.kind != Kind::timestamp;
  }
  std::string native_declaration(const Column& column, ColumnUse use) const override {
    return mysql_types::native_declaration(column, use, types.text);
  }
  bool holds_all(const std::string& wide, const std::string& narrow) const override {
    return mysql_types::holds_all(wide, narrow);
  }
  std::string key_hash(const Schema& key) const override { return cat("(crc32(", row_text(key, ""), ") >> 1)"); }
};

}  // namespace

SqlProduct mysql_product() {
  return {.name = "mysql",
          .dialect = std::make_shared<MysqlDialect>(mysql_traits()),
          .dbms_names = {"mysql"},
          .schemes = {"mysql://"},
          .connect = connect_to_mysql,
          .samples = mysql_samples,
          .open_log = open_binlog};
}

SqlProduct mariadb_product() {
  return {.name = "mariadb",
          .dialect = std::make_shared<MysqlDialect>(mariadb_traits()),
          .dbms_names = {"mariadb"},
          .schemes = {"mariadb://"},
          .connect = connect_to_mysql,
          .samples = mysql_samples,
          .open_log = open_binlog};
}

}  // namespace anydelta
