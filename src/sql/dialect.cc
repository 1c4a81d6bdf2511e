#include "sql/dialect.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace anydelta {
namespace {

std::string text_literal(Product product, std::string_view value) {
  // What a backslash means depends on session settings in MySQL and PostgreSQL; these forms do not.
  const bool has_backslash = value.find('\\') != std::string_view::npos;
  if (product == Product::postgres && has_backslash) return 'E' + enclose(replace_all(value, "\\", "\\\\"), '\'');
  // MySQL's driver would end the statement at a zero byte.
  if (product == Product::mysql && (has_backslash || value.find('\0') != std::string_view::npos))
    return cat("_utf8mb4 x'", to_hex(value), '\'');
  return (product == Product::sql_server ? "N" : "") + enclose(value, '\'');
}

std::string calendar_literal(Product product, std::string_view value, const Type& type) {
  std::string text = replace_all(value, "T", " ");
  std::string keyword = "timestamp";
  if (type.kind != Kind::timestamp) keyword = type.kind == Kind::date ? "date" : "time";
  if (product == Product::sqlite) return enclose(text, '\'');
  if (product == Product::postgres && type.zoned)
    return cat("timestamptz '", text, is_digit(text.back()) ? "+00'" : "'");
  if (product == Product::trino && type.zoned) return cat("timestamp '", text, " UTC'");
  if (product == Product::sql_server) {
    return cat("cast('", value, "' as ", type.kind == Kind::timestamp ? "datetime2" : keyword, ')');
  }
  return cat(keyword, ' ', enclose(text, '\''));
}

}  // namespace

std::string pick(Product product, std::initializer_list<std::string_view> spellings) {
  return std::string(spellings.begin()[std::min(static_cast<size_t>(product), spellings.size() - 1)]);
}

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

Dialect Dialect::for_dbms(std::string_view name) {
  const std::string dbms = lower(name);
  const auto has = [&](std::string_view part) { return dbms.find(part) != std::string::npos; };
  if (has("postgres")) return {Product::postgres};
  if (has("mysql")) return {Product::mysql};
  if (has("hdb") || has("hana")) return {Product::hana};
  if (has("oracle")) return {Product::oracle};
  if (has("sql server")) return {Product::sql_server};
  return {Product::other};
}

std::string Dialect::quote(std::string_view name) const {
  if (name.find('\0') != std::string_view::npos)
    throw_fault("the name ", shown(name), " has a zero byte, which SQL cannot hold");
  if (product == Product::sql_server) return cat('[', replace_all(name, "]", "]]"), ']');
  return enclose(name, product == Product::mysql ? '`' : '"');
}

std::string Dialect::quote(const TableName& name) const {
  std::string out;
  for (const std::string& part : name.schema) out += quote(part) + '.';
  return out + quote(name.table);
}

std::string Dialect::quote_all(const Names& names, std::string_view prefix) const {
  Names quoted;
  for (const std::string& name : names) quoted.push_back(cat(prefix, quote(name)));
  return join(quoted);
}

std::string Dialect::exactly(const Column& column, std::string_view prefix) const {
  std::string name = cat(prefix, quote(column.name));
  const Kind kind = column.type.kind;
  // MySQL sends a FLOAT rounded to six digits, which would hide a change in the seventh.
  if (kind == Kind::real && (product == Product::mysql || product == Product::trino))
    return cat("cast(", name, " as double)");
  if (product != Product::trino) return name;
  if (column.type.zoned) return cat('(', name, " at time zone 'UTC')");
  if (column.spelled_out && kind == Kind::json) return cat("json_format(cast(", name, " as json))");
  return column.spelled_out ? cat("cast(", name, " as varchar)") : name;
}

std::string Dialect::select_exactly(const Column& column) const {
  std::string name = quote(column.name);
  const std::string value = exactly(column);
  if (column.spelled_out && column.type.kind == Kind::json) return cat("cast(", name, " as json) ", name);
  return value == name ? name : cat(value, ' ', name);
}

std::string Dialect::remainder(const std::string& dividend, int64_t divisor) const {
  const bool by_sign = product == Product::sqlite || product == Product::sql_server;
  return by_sign ? cat('(', dividend, " % ", divisor, ')') : cat("mod(", dividend, ", ", divisor, ')');
}

std::string Dialect::literal(std::string_view value, const Type& type) const {
  switch (type.kind) {
    case Kind::integer:
    case Kind::decimal:
    case Kind::real:
      if (product == Product::trino && type.kind != Kind::integer)
        return cat(type.kind == Kind::real ? "double " : "decimal ", enclose(value, '\''));
      return is_digit(value.back()) ? std::string(value) : enclose(value, '\'');
    case Kind::boolean:
      if (product == Product::postgres || product == Product::hana || product == Product::trino)
        return std::string(value);
      return value == "true" ? "1" : "0";
    case Kind::date:
    case Kind::time:
    case Kind::timestamp:
      return calendar_literal(product, value, type);
    case Kind::binary:
      return replace_all(pick(product, {"x'%'", "decode('%', 'hex')", "x'%'", "x'%'", "hextoraw('%')", "0x%", "x'%'"}),
                         "%", to_hex(value));
    default:
      return text_literal(product, value);
  }
}

std::string Dialect::clock_query() const {
  return pick(product, {"", "select now() at time zone 'UTC'", "select utc_timestamp(6)",
                        "select current_utctimestamp(7) from dummy", "select sys_extract_utc(systimestamp) from dual",
                        "select sysutcdatetime()", "", "select current_timestamp(6)"});
}

Names Dialect::session_setup() const {
  if (product == Product::postgres)
    return {"set time zone 'UTC'", "set extra_float_digits = 3", "set datestyle = 'ISO'",
            "set client_min_messages = error"};
  if (product == Product::mysql) {
    // A slow reader must not be cut off, and a value that does not fit must be an error.
    return {
        "set time_zone = '+00:00', net_write_timeout = 86400, sql_mode = concat_ws(',', nullif(@@sql_mode, ''), "
        "'STRICT_ALL_TABLES')"};
  }
  if (product == Product::oracle) return {"alter session set nls_numeric_characters = '.,' time_zone = 'UTC'"};
  return {};
}

Names Dialect::begin_snapshot() const {
  switch (product) {
    case Product::postgres:
    case Product::mysql:
      return {"set transaction isolation level repeatable read, read only"};
    case Product::hana:
      return {"set transaction isolation level repeatable read"};
    case Product::oracle:
      return {"set transaction read only"};
    case Product::sql_server:
      return {"set transaction isolation level snapshot"};
    default:
      return {};
  }
}

Type Dialect::stored_type(const Type& type) const {
  if (product == Product::sqlite) return type;
  bool exact = true;
  if (type.kind == Kind::time || type.kind == Kind::timestamp) exact = type.scale <= 6;
  if (type.kind == Kind::time && product != Product::postgres && product != Product::mysql && product != Product::trino)
    exact = false;
  if (type.kind == Kind::decimal && product != Product::postgres) {
    exact = type.precision > 0 && type.precision <= (product == Product::mysql ? 65 : 38) &&
            (product != Product::mysql || type.scale <= 30);
  }
  return exact && type.kind != Kind::json ? type : Type();
}

std::string Dialect::declare(const Type& type, bool indexed) const {
  // clang-format off
  switch (type.kind) {
    case Kind::integer: return pick(product, {"integer", "bigint", "bigint", "bigint", "number(19)", "bigint", "bigint"});
    case Kind::real: return pick(product, {"real", "double precision", "double", "double", "binary_double", "float", "double precision", "double"});
    case Kind::boolean: return pick(product, {"integer", "boolean", "boolean", "boolean", "number(1)", "bit", "smallint", "boolean"});
    case Kind::date: return product == Product::sqlite ? "text" : "date";
    case Kind::time: return product == Product::sqlite ? "text" : "time(6)";
    case Kind::binary: return pick(product, {"blob", "bytea", "longblob", "varbinary(5000)", "raw(2000)", indexed ? "varbinary(900)" : "varbinary(max)", "varbinary(2000)", "varbinary"});
    case Kind::timestamp: return pick(product, {"text", type.zoned ? "timestamptz" : "timestamp", "datetime(6)", "timestamp", "timestamp(6)", "datetime2", "timestamp", type.zoned ? "timestamp(6) with time zone" : "timestamp(6)"});
    case Kind::decimal:
      // SQLite would hold a number as a double.
      if (product == Product::sqlite) return "text";
      return type.precision == 0 ? "numeric" : cat("decimal(", type.precision, ',', type.scale, ')');
    default:
      return pick(product, {"text", "text", "longtext character set utf8mb4 collate utf8mb4_0900_bin", "nvarchar(5000)",
                            indexed ? "nvarchar2(255)" : "nvarchar2(2000)",
                            indexed ? "nvarchar(200) collate Latin1_General_100_BIN2" : "nvarchar(max) collate Latin1_General_100_BIN2",
                            "varchar(2000)", "varchar"});
  }
  // clang-format on
}

std::string Dialect::temporary_name(const std::string& name) const {
  return quote(product == Product::hana || product == Product::sql_server ? "#" + name : name);
}

std::string Dialect::create_temporary(const std::string& name, const std::string& columns,
                                      const std::string& table) const {
  const std::string no_rows = cat(" from ", table, " where 1 = 0");
  if (product == Product::sql_server) return cat("select ", columns, " into ", temporary_name(name), no_rows);
  const std::string kind = pick(
      product, {"temporary", "temporary", "temporary", "local temporary column", "global temporary", "", "temporary"});
  const bool brackets = product == Product::hana;
  return cat("create ", kind, " table ", temporary_name(name), brackets ? " as (select " : " as select ", columns,
             no_rows, brackets ? ")" : "");
}

std::string Dialect::create_index(const TableName& table, const std::string& name, const Schema& columns,
                                  bool unique) const {
  Names parts;
  for (const Column& column : columns) {
    parts.push_back(quote(column.name));
    if (product != Product::mysql) continue;
    // MySQL indexes long values by a prefix, and at most 16 columns in 3,072 bytes. A prefix cannot be unique.
    if (column.type.kind == Kind::text || column.type.kind == Kind::binary) {
      parts.back() += cat('(', std::min<size_t>(191, 640 / std::min<size_t>(columns.size(), 16)), ')');
      unique = false;
    }
  }
  if (parts.size() > 16) {
    parts.resize(16);
    unique = false;
  }
  const bool schema_on_index = product == Product::sqlite;
  return cat("create ", unique ? "unique " : "", "index ",
             quote(TableName{.schema = schema_on_index ? table.schema : Names(), .table = name}), " on ",
             schema_on_index ? quote(table.table) : quote(table), " (", join(parts), ')');
}

std::string Dialect::add_column(const TableName& table, const Column& column) const {
  const std::string declared = cat(quote(column.name), ' ', declare(column.type, false));
  const bool brackets = product == Product::hana || product == Product::oracle;
  return cat("alter table ", quote(table), product == Product::trino ? " add column " : " add ",
             brackets ? cat('(', declared, ')') : declared);
}

std::string Dialect::widen_column(const TableName& table, const Column& column, bool indexed) const {
  const std::string verb =
      pick(product, {"", "alter column ", "modify ", "alter (", "modify (", "alter column ", "alter column "});
  return cat("alter table ", quote(table), ' ', verb, quote(column.name),
             product == Product::postgres || product >= Product::other ? " set data type " : " ",
             declare(column.type, indexed), verb.ends_with('(') ? ")" : "");
}

std::string Dialect::declared_types(const TableName& table) const {
  if (product == Product::postgres) {
    return cat("select format_type(atttypid, atttypmod) from pg_attribute where attrelid = ", text(quote(table)),
               "::regclass and attnum > 0 order by attnum");
  }
  if (product != Product::mysql) return {};
  return cat("select cast(concat_ws(' ', column_type, character_set_name) as char(4000)) ", mysql_columns(table),
             " order by ordinal_position");
}

std::string Dialect::mysql_columns(const TableName& table) const {
  return cat("from information_schema.columns where table_schema = ",
             table.schema.empty() ? "database()" : text(table.schema.back()), " and table_name = ", text(table.table));
}

std::string Dialect::from_nothing() const { return pick(product, {"", "", "", " from dummy", " from dual", "", ""}); }

std::string Dialect::update_from(const std::string& target, const std::string& stage, const std::string& condition,
                                 const std::vector<std::pair<std::string, std::string>>& assignments) const {
  Names parts;
  for (const auto& [column, value] : assignments) {
    parts.push_back(cat(product == Product::mysql ? "t." : "", quote(column), " = ", value));
  }
  const std::string set = join(parts);
  if (product == Product::mysql)
    return cat("update ", stage, " s straight_join ", target, " t on ", condition, " set ", set);
  if (product == Product::sqlite || product == Product::postgres) {
    return cat("update ", target, " as t set ", set, " from ", stage, " s where ", condition);
  }
  return cat("merge into ", target, " t using ", stage, " s on (", condition, ") when matched then update set ", set,
             product == Product::sql_server ? ";" : "");
}

std::string Dialect::delete_using(const std::string& target, const std::string& stage,
                                  const std::string& condition) const {
  switch (product) {
    case Product::sqlite:
      return cat("delete from ", target, " where _rowid_ in (select t._rowid_ from ", stage, " s join ", target,
                 " t on ", condition, ')');
    case Product::postgres:
      return cat("delete from ", target, " t using ", stage, " s where ", condition);
    case Product::mysql:
    case Product::sql_server:
      return cat("delete t from ", target, " t join ", stage, " s on ", condition);
    default:
      return cat("delete from ", target, " t where exists (select 1 from ", stage, " s where ", condition, ')');
  }
}

std::string Dialect::rows_equal(const Schema& columns) const {
  // PostgreSQL cannot hash-join on `is not distinct from`.
  if (product == Product::postgres) {
    const auto row_text = [&](const std::string& alias) {
      Names values;
      for (const Column& column : columns) {
        const std::string value = alias + quote(column.name);
        // One number may be held with more or fewer trailing zeros.
        values.push_back(column.type.kind == Kind::decimal ? cat("trim_scale(", value, "::numeric)") : value);
      }
      return cat("row(", join(values), ")::text");
    };
    return cat(row_text("t."), " = ", row_text("s."));
  }
  Names tests;
  for (const Column& column : columns) {
    const std::string t = "t." + quote(column.name);
    const std::string s = "s." + quote(column.name);
    if (product == Product::sqlite || product == Product::mysql) {
      tests.push_back(cat(t, product == Product::sqlite ? " is " : " <=> ", s));
    } else {
      tests.push_back(cat('(', t, " = ", s, " or (", t, " is null and ", s, " is null))"));
    }
  }
  return join(tests, " and ");
}

std::string Dialect::exact_sum(const std::string& a, const std::string& b, const Type& type) const {
  if (product != Product::sqlite) return cat(a, " + ", b);
  return cat("anydelta_add(", a, ", ", b, ", ", type.kind == Kind::integer ? -1 : type.scale, ')');
}

}  // namespace anydelta
