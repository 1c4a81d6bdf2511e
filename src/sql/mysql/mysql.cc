#include <algorithm>

#include "sql/products.h"

namespace anydelta {
namespace {

SqlTraits mysql_traits() {
  const std::string bytewise = " character set utf8mb4 collate utf8mb4_0900_bin";
  const auto columns = [](std::string_view list, std::string_view joined, std::string_view rest) {
    return cat("select ", list, " from information_schema.columns", joined,
               " where table_schema = {schema} and table_name = {table} ", rest);
  };
  return {
      .name = "MySQL",
      .limits =
          {.decimal_digits = 65, .decimal_scale = 30, .holds_non_finite = false, .first_year = 0, .last_year = 9999},
      .types = {.has_exact_time = true,
                .real = "double",
                .boolean = "boolean",
                .timestamp = "datetime(6)",
                .binary = "longblob",
                .text = "longtext" + bytewise,
                .primary_key_text = "varchar(255)" + bytewise},
      // Long values are grouped by their first kilobyte.
      .syntax = {.quotes = "``", .same_value = "t.{} <=> s.{}", .text_grouping = "{}, sha2(cast({} as binary), 256)"},
      .statements = {.widen_column = "alter table {table} modify {column} {type}",
                     .assignment = "t.{column} = {value}",
                     .update_from = "update {stage} s straight_join {target} t on {on} set {set}",
                     .delete_using = "delete t from {target} t join {stage} s on {on}"},
      .sessions = {.clock_query = "select utc_timestamp(6)",
                   // A slow reader must not be cut off, and a value that does not fit must be an error.
                   .setup = {"set time_zone = '+00:00', net_write_timeout = 86400, "
                             "sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES')"},
                   .begin_snapshot = {"set transaction isolation level repeatable read, read only"},
                   // A stricter level locks each row that is copied, and the gaps into which the application inserts.
                   .before_writing_in_source = {"set session transaction isolation level read committed"}},
      .catalogue = {.current_schema = "database()",
                    .declared_types = columns("cast(concat_ws(' ', column_type, character_set_name) as char(4000))", "",
                                              "order by ordinal_position"),
                    .short_fractions = columns("column_name, datetime_precision", "", "and datetime_precision < 6"),
                    .text_lengths = columns("column_name, character_maximum_length", "", "and data_type like '%char'"),
                    .lists_every_table = true,
                    .hides_long_text = true},
      .digests = {.value = "cast({} as binary)",
                  .concatenation = "concat({})",
                  .separator = ", ",
                  .digest = "cast(conv(left(sha2({text}, 256), 15), 16, 10) as signed)",
                  .sum = "mod(sum(d), {limit})"},
      .triggers = {.list = "select trigger_name, created from information_schema.triggers where trigger_schema = "
                           "{schema} and event_object_table = {table} and trigger_name in ({triggers}) order by 1",
                   .storage = columns("concat_ws(' ', column_name, column_type, ordinal_position, create_time)",
                                      " join information_schema.tables using (table_schema, table_name)", "order by 1"),
                   .proven = true,
                   .create_shadow = {"create table {shadow} ({id} bigint auto_increment primary key, {sign} smallint) "
                                     "select {columns} from {source} where 1 = 0"},
                   .column = "if(1 = 0, {value}, null) {name}",
                   .integer_column = "if(1 = 0, cast({name} as signed), null) {name}",
                   .script = "delimiter //\n{}delimiter ;\n",
                   .terminator = " //\n"},
      // Unless told otherwise the driver (9.6) holds a whole result in memory. It reads a type's name from memory that
      // it has freed, and says that no time has a fraction.
      .odbc = {.options = "NO_CACHE=1;FORWARD_CURSOR=1;NO_SSPS=1;FOUND_ROWS=1;",
               .timeout_option = "READTIMEOUT={};",
               .schemas_are_catalogues = true,
               .reports_type_names = false,
               .reports_fraction_digits = false}};
}

struct MysqlDialect : Dialect {
  using Dialect::Dialect;

  /// What a backslash means depends on the session, and the driver would end the statement at a zero byte.
  std::string text(std::string_view value) const override {
    const bool plain = value.find_first_of(std::string_view("\\\0", 2)) == std::string_view::npos;
    return plain ? Dialect::text(value) : cat("_utf8mb4 x'", to_hex(value), '\'');
  }
  /// A FLOAT is sent rounded to six digits, which would hide a change in the seventh.
  std::string whole_value(const std::string& quoted, const Column& column) const override {
    return column.type.kind == Kind::real ? cat("cast(", quoted, " as double)") : quoted;
  }
  /// Long values are indexed by a prefix, and an index has 3,072 bytes.
  std::string index_part(const Column& column, size_t count) const override {
    if (column.type.kind != Kind::text && column.type.kind != Kind::binary) return quote(column.name);
    return cat(quote(column.name), '(', std::min<size_t>(191, 640 / std::min(count, limits.index_columns)), ')');
  }
  std::string key_hash(const Schema& key) const override { return cat("(crc32(", row_text(key, ""), ") >> 1)"); }
};

}  // namespace

SqlProduct mysql_product() {
  return {.name = "mysql", .dialect = std::make_shared<MysqlDialect>(mysql_traits()), .dbms_names = {"mysql"}};
}

}  // namespace anydelta
