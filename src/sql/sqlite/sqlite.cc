#include "base/sqlite.h"

#include <sqlite3.h>

#include "base/disk.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/planted_bug.h"
#include "sql/products.h"
#include "sql/sqlite/sqlite_steward.h"

namespace anydelta {
namespace {

/// SQLite enforces no types, so only those that its own affinity rules imply are believed, and each value is checked.
/// Dates and the rest are text, as stored, until `types` says otherwise.
Column column_of(const char* name, const char* declaration) {
  const std::string declared = lower(declaration != nullptr ? declaration : "");
  const auto has = [&](std::string_view part) { return declared.find(part) != std::string::npos; };
  Column column{.name = name};
  if (has("int")) {
    column.type.kind = Kind::integer;
  } else if (has("char") || has("clob") || has("text")) {
    column.type.kind = Kind::text;
  } else if (has("blob")) {
    column.type.kind = Kind::binary;
  } else if (has("real") || has("floa") || has("doub")) {
    column.type.kind = Kind::real;
  } else if (has("dec") || has("num")) {
    column.type.kind = Kind::decimal;
  } else {
    // With no affinity, a number in the column is below every text constant.
    column.spelled_out = declared.empty();
    column.digits_are_numbers = true;
  }
  return column;
}

/// Empty text in a column of numbers is read as NULL, and a column of type `any` holds 5 apart from '5'.
bool sqlite_tests_as_read(const Column& column, std::optional<std::string_view> constant) {
  std::string number;
  return constant ? !column.digits_are_numbers || !append_number(number, *constant) : column.type.kind == Kind::text;
}

class SqliteReader final : public ResultReader {
 public:
  SqliteReader(Sqlite::Statement statement, Header header) : statement_(std::move(statement)) {
    for (int i = 0; i < sqlite3_column_count(statement_.handle()); ++i) {
      header.columns.push_back(
          column_of(sqlite3_column_name(statement_.handle(), i), sqlite3_column_decltype(statement_.handle(), i)));
    }
    set_header(std::move(header), "sqlite");
  }

  std::unique_ptr<Chunk> next() override {
    PackedRows rows;
    while (!ended_ && !rows.full()) {
      ended_ = !statement_.step();
      if (ended_) break;
      ++position_;
      std::optional<size_t> misfit;
      for (size_t i = 0; i < row_.size(); ++i) {
        if (!read_cell(i) && !misfit) misfit = i;
      }
      if (misfit) refuse(*misfit);
      rows.add(row_.cells(), position_);
    }
    return make_chunk(header_, std::move(rows));
  }

 private:
  /// False if the value is none of the column's type. The cell then holds it as it is.
  bool read_cell(size_t i) {
    const int index = static_cast<int>(i);
    const Column& column = header_->columns[i];
    const int stored = sqlite3_column_type(statement_.handle(), index);
    std::string number;
    if (stored == SQLITE_FLOAT) append_real(number, sqlite3_column_double(statement_.handle(), index));
    const std::string_view value = stored == SQLITE_FLOAT ? number : statement_.bytes(index);
    if (stored == SQLITE_NULL) {
      row_[i].reset();
    } else if (column.type.kind == Kind::binary || (stored == SQLITE_INTEGER && column.type.is_exact_number())) {
      row_.copy(i, value);
    } else if (!parse_value(value, column.type, {.is_own = true}, row_, i)) {
      row_.copy(i, value);
      return false;
    }
    return column.type.kind != Kind::text || is_utf8(value);
  }

  [[noreturn]] void refuse(size_t i) const {
    const Type& type = header_->columns[i].type;
    const std::string finding = place(i, row_.size()) + shown(row_[i].value_or(""));
    if (type.kind == Kind::text)
      throw_fault(finding, " is not UTF-8 text. Declare the column as a blob, or read hex() of it in a `query`");
    throw_fault(finding, " does not fit the declared type ", type_name(type),
                ". Correct the value, or read the column through a `query` that casts it to text");
  }

  Sqlite::Statement statement_;
  bool ended_ = false;
};

/// anydelta_add(a, b, scale) adds exactly; a scale of -1 means integers.
void add_exactly(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  const auto operand = [&](int i, std::string& out) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(arguments[i]));
    return append_number(out, text != nullptr ? text : "0");
  };
  std::string a;
  std::string b;
  const int scale = sqlite3_value_int(arguments[2]);
  const std::string sum = operand(0, a) && operand(1, b) ? add_numbers(a, b) : "";
  if (sum.empty() || (scale < 0 && !parse_integer(sum))) {
    sqlite3_result_error(context, "a sum is no number, or does not fit 64 bits", -1);
    sqlite3_result_error_code(context, SQLITE_MISMATCH);
    return;
  }
  std::string padded;
  append_padded(padded, sum, scale);
  sqlite3_result_text64(context, padded.data(), padded.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

/// anydelta_hash(a, b, ...) is 60 bits of a hash of the values and their storage classes.
void hash_values(sqlite3_context* context, int count, sqlite3_value** arguments) {
  uint64_t hash = 0;
  for (sqlite3_value* value : std::span(arguments, count)) {
    const int stored = sqlite3_value_type(value);
    if (stored == SQLITE_FLOAT) {
      hash = hash64(bytes_of(sqlite3_value_double(value)), hash + stored);
    } else {
      const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
      hash = hash64({bytes, static_cast<size_t>(sqlite3_value_bytes(value))}, hash + stored);
    }
  }
  sqlite3_result_int64(context, static_cast<int64_t>(hash >> 4U));
}

void bind_cell(Sqlite::Statement& statement, int parameter, const Cell& cell, const Type& type) {
  if (!cell) {
    sqlite3_bind_null(statement.handle(), parameter);
  } else if (type.kind == Kind::binary) {
    statement.bind_blob(parameter, *cell);
  } else if (type.kind == Kind::integer) {
    const auto number = parse_integer(*cell);
    if (!number) throw RefusedData(cat(*cell, " does not fit SQLite's 64-bit integers"), RefusedData::Cause::value, "");
    statement.bind(parameter, *number);
  } else if (type.kind == Kind::boolean) {
    statement.bind(parameter, *cell == "true" ? 1 : 0);
  } else if (type.kind == Kind::real && *cell != "NaN") {
    sqlite3_bind_double(statement.handle(), parameter, to_double(*cell));
  } else if (type.kind == Kind::decimal || type.zoned) {
    statement.bind(parameter, value_text(*cell, type));
  } else {
    statement.bind(parameter, *cell);
  }
}

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(const ConnectionSettings& settings, const SessionOptions& options)
      : Database(product_at(settings.url).dialect),
        database_(database_file(settings).value(),
                  options.writes_file ? Sqlite::Access::create : Sqlite::Access::existing,
                  options.timeout.value_or(15 * kSecond)) {
    sqlite3_create_function(database_.handle(), "anydelta_add", 3, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                            add_exactly, nullptr, nullptr);
    sqlite3_create_function(database_.handle(), "anydelta_hash", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                            hash_values, nullptr, nullptr);
    database_.execute(options.writes_file
                          ? "pragma synchronous = extra; pragma cache_size = -65536; pragma foreign_keys = off"
                          : "pragma query_only = on");
    // A commit is the removal of its journal, which an earlier writer may not have lived to sync.
    if (options.writes_file && !is_planted("visible SQLite commit taken for durable"))
      settle_directory(parent_directory(sqlite3_db_filename(database_.handle(), "main")));
  }

  int64_t execute(const std::string& sql) override {
    write([&] { database_.execute(sql); });
    return sqlite3_changes64(database_.handle());
  }

  std::unique_ptr<Reader> query(const std::string& sql, const Header& origin) override {
    return std::make_unique<SqliteReader>(database_.prepare(sql), origin);
  }

  void load(const std::string& table, const Schema& columns, const RowProducer& rows) override {
    auto insert = database_.prepare(cat("insert into ", table, " (", dialect().quote_all(column_names(columns)),
                                        ") values (", join(Names(columns.size(), "?")), ')'));
    rows([&](Cells cells) {
      for (size_t i = 0; i < cells.size(); ++i) bind_cell(insert, static_cast<int>(i + 1), cells[i], columns[i].type);
      write([&] { insert.step(); });
    });
  }

  void begin(bool writing) override { execute(writing ? "begin immediate" : "begin"); }
  void discard_deleted() override {
    execute("vacuum");
    if (fetch_integers("pragma wal_checkpoint(truncate)").at(0) != 0)
      throw TransientError("a reader holds the old pages of the database. End its transaction");
  }

  void commit() override { execute("commit"); }

  std::vector<TableName> tables() override {
    return fetch_tables(R"(select null, name from sqlite_master where type in ('table', 'view'))"
                        R"( and name not like 'sqlite\_%' escape '\' order by 2)");
  }

  bool has_table(const TableName& table) override {
    return !fetch(dialect().about(table, "select name from pragma_table_info({table})")).empty();
  }

  Names primary_key(const TableName& table) override {
    return fetch_column(dialect().about(table, "select name from pragma_table_info({table}) where pk > 0 order by pk"));
  }

 private:
  template <typename Step>
  void write(const Step& step) {
    try {
      step();
    } catch (const Error& error) {
      const int code = sqlite3_extended_errcode(database_.handle());
      if (code == SQLITE_CONSTRAINT_CHECK || code == SQLITE_CONSTRAINT_DATATYPE || code == SQLITE_MISMATCH)
        throw RefusedData(error.what(), RefusedData::Cause::value, error.what());
      if (sqlite3_errcode(database_.handle()) == SQLITE_CONSTRAINT)
        throw RefusedData(error.what(), RefusedData::Cause::rule, error.what());
      throw;
    }
  }

  Sqlite database_;
};

SqlTraits sqlite_traits() {
  return {
      .name = "SQLite",
      .types = {.enforced = false,
                .integer = "integer",
                .real = "real",
                .decimal = "text",
                .unsized_decimal = "text",
                .boolean = "integer",
                .date = "text",
                .time = "text",
                .timestamp = "text",
                .binary = "blob",
                .text = "text"},
      .syntax = {.remainder = "({dividend} % {divisor})",
                 .exact_sum = "anydelta_add({a}, {b}, {scale})",
                 .same_value = "t.{} is s.{}",
                 .grouping = "{} collate binary",
                 .tests_as_read = sqlite_tests_as_read,
                 .refers_to_bare_tables = true},
      // A column cannot be altered, only replaced.
      .statements = {.widen_column = "alter table {table} rename column {column} to _narrow;"
                                     "alter table {table} add {column} {type}; update {table} set {column} = _narrow; "
                                     "alter table {table} drop column _narrow",
                     .update_from = "update {target} as t set {set} from {stage} s where {on}",
                     .delete_using = "delete from {target} where _rowid_ in "
                                     "(select t._rowid_ from {stage} s join {target} t on {on})"},
      .sessions = {.has_transactional_ddl = true},
      .catalogue = {.unique_keys =
                        "select i.name, k.name, not c.\"notnull\" from pragma_index_list({table}) i "
                        "join pragma_index_info(i.name) k join pragma_table_xinfo({table}) c on c.cid = k.cid "
                        "where i.\"unique\" and i.origin <> 'pk' and not i.partial and not exists "
                        "(select 1 from pragma_index_info(i.name) where cid < 0) order by i.seq desc, k.seqno",
                    .lists_every_table = true,
                    .ignores_case_of_tables = true},
      .digests = {.sum = kSumInHalves},
      .triggers = {.list = "select name, schema_version from sqlite_master, pragma_schema_version where type = "
                           "'trigger' and name in ({triggers}) and lower(tbl_name) = lower({table}) order by 1",
                   .proven = true,
                   // With no constraint and no counter that could run out, an entry cannot be refused.
                   .create_shadow = {"create table {shadow} ({id} integer primary key, {sign} smallint, {columns})"},
                   .column = "{name}",
                   .drop_by_name = "drop trigger if exists {}"},
      .lexicon = {.has_bracket_names = true}};
}

struct SqliteDialect : Dialect {
  using Dialect::Dialect;

  const TableSteward& steward() const override { return sqlite_steward(); }
  std::string calendar_literal(const std::string& value, const Type& /*type*/) const override { return text(value); }
  /// A table made from `+x` has no affinity, and so alters no value.
  std::string storable(const std::string& value, const Column& /*column*/) const override { return '+' + value; }

  /// Hashes the values directly. A function takes only so many arguments.
  std::string row_digest(const Schema& columns) const override {
    Names waiting;
    for (const Column& column : columns) {
      if (waiting.size() == 100) waiting = {cat("anydelta_hash(", join(waiting), ')')};
      waiting.push_back(quote(column.name));
    }
    return cat("anydelta_hash(", join(waiting), ')');
  }
};

}  // namespace

SqlProduct sqlite_product() {
  return {.name = "sqlite",
          .dialect = std::make_shared<SqliteDialect>(sqlite_traits()),
          .schemes = {"sqlite:"},
          .connect = open_session<SqliteDatabase>,
          .url_form = UrlForm::file,
          .samples = sqlite_samples};
}

}  // namespace anydelta
