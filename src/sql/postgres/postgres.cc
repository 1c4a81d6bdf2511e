#include <arpa/inet.h>
#include <libpq-fe.h>

#include <algorithm>

#include "base/error.h"
#include "sql/postgres/postgres_log.h"
#include "sql/postgres/postgres_session.h"
#include "sql/postgres/postgres_steward.h"
#include "sql/postgres/postgres_triggers.h"
#include "sql/postgres/postgres_types.h"
#include "sql/postgres/postgres_values.h"
#include "sql/products.h"

namespace anydelta {
namespace {

class CopyReader final : public ResultReader {
 public:
  CopyReader(const PostgresSession& session, const std::string& sql, Header header) : session_(session) {
    const PostgresResult described = session.describe(sql);
    Names aliases;
    Names selected;
    std::string spelling = header.spelling;
    for (int i = 0; i < PQnfields(described.get()); ++i) {
      const uint32_t oid = PQftype(described.get(), i);
      const auto type = postgres_type(oid, PQfmod(described.get(), i));
      header.columns.push_back({.name = PQfname(described.get(), i),
                                .type = type.value_or(Type()),
                                .spelled_out = !type || oid == kUuid,
                                .single_precision = oid == kFloat4});
      oids_.push_back(type ? oid : uint32_t{kText});
      spelling += cat("oid", oids_.back());
      aliases.push_back(cat('c', i));
      selected.push_back(type ? aliases.back() : aliases.back() + "::text");
    }
    set_header(std::move(header), std::move(spelling));
    session.run(
        cat("copy (select ", join(selected), " from (", sql, ") r (", join(aliases), ")) to stdout (format binary)"));
  }

  std::unique_ptr<Chunk> next() override {
    PackedRows tuples;
    while (!ended_ && !tuples.full()) {
      char* data = nullptr;
      const int size = PQgetCopyData(session_.get(), &data, 1);
      session_.require(size != -2);
      if (size == 0) {
        session_.await_input();
      } else if (size == -1) {
        ended_ = true;
        session_.finish();
      } else {
        const std::unique_ptr<char, void (*)(void*)> owned(data, PQfreemem);
        std::string_view tuple(data, size);
        // The file header shares the first message; a field count of -1 is the trailer.
        constexpr size_t header_size = 19;
        if (position_ == 0 && tuple.starts_with("PGCOPY\n")) tuple.remove_prefix(header_size);
        if (!tuple.empty() && tuple != "\xFF\xFF") tuples.add_packed(tuple, ++position_);
      }
    }
    return make_copy_chunk(header_, oids_, std::move(tuples));
  }

 private:
  const PostgresSession& session_;
  std::vector<uint32_t> oids_;
  bool ended_ = false;
};

/// A result that has come whole, in one exchange where a COPY takes two.
class HeldResultReader final : public ResultReader {
 public:
  /// Null if the server would have to spell out some column.
  static std::unique_ptr<Reader> of(const PGresult* result, Header header) {
    auto reader = std::make_unique<HeldResultReader>();
    std::vector<uint32_t> oids;
    for (int i = 0; i < PQnfields(result); ++i) {
      const auto type = postgres_type(oids.emplace_back(PQftype(result, i)), PQfmod(result, i));
      if (!type) return nullptr;
      header.columns.push_back({.name = PQfname(result, i), .type = *type});
    }
    PackedRows tuples;
    for (int row = 0; row < PQntuples(result); ++row) tuples.add_packed(as_copied(result, row), row + 1);
    reader->set_header(std::move(header), "");
    reader->rows_ = make_copy_chunk(reader->header_, std::move(oids), std::move(tuples));
    return reader;
  }

  std::unique_ptr<Chunk> next() override { return std::move(rows_); }

 private:
  static std::string as_copied(const PGresult* result, int row) {
    std::string tuple(bytes_of(htons(PQnfields(result))));
    for (int i = 0; i < PQnfields(result); ++i) {
      const int length = PQgetlength(result, row, i);
      tuple += bytes_of(htonl(PQgetisnull(result, row, i) != 0 ? -1 : length));
      tuple.append(PQgetvalue(result, row, i), length);
    }
    return tuple;
  }

  std::unique_ptr<Chunk> rows_;
};

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const ConnectionSettings& settings, const SessionOptions& options)
      : Database(product_at(settings.url).dialect), session_(settings, options.timeout) {}

  int64_t execute(const std::string& sql) override {
    return parse_integer(PQcmdTuples(session_.run(sql).get())).value_or(0);
  }
  std::unique_ptr<Reader> query(const std::string& sql, const Header& origin) override {
    return std::make_unique<CopyReader>(session_, sql, origin);
  }

  void load(const std::string& table, const Schema& columns, const RowProducer& rows) override {
    session_.run(cat("copy ", table, " (", dialect().quote_all(column_names(columns)), ") from stdin"));
    std::string buffer;
    const auto send = [&] {
      session_.require(PQputCopyData(session_.get(), buffer.data(), static_cast<int>(buffer.size())) == 1);
      buffer.clear();
    };
    rows([&](Cells cells) {
      append_copy_row(buffer, cells, columns);
      if (buffer.size() >= (64 << 10)) send();
    });
    send();
    session_.require(PQputCopyEnd(session_.get(), nullptr) == 1);
    session_.finish();
  }

  void begin(bool /*writing*/) override { execute("begin"); }
  void commit() override { execute("commit"); }

  bool make_ready_for_reuse() override try {
    const PGTransactionStatusType status = PQtransactionStatus(session_.get());
    if (status != PQTRANS_IDLE && status != PQTRANS_INTRANS) return false;
    // An empty statement shows whether the server still answers.
    session_.run(status == PQTRANS_INTRANS ? "rollback" : "");
    return true;
  } catch (const Error&) {
    return false;
  }

  std::vector<TableName> tables() override {
    return fetch_tables(
        "select n.nspname, c.relname from pg_class c join pg_namespace n on n.oid = c.relnamespace"
        " where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition"
        " and n.nspname !~ '^(pg_|information_schema$)' order by 1, 2");
  }

  bool has_table(const TableName& table) override {
    return execute(dialect().about(table, "select where to_regclass({quoted}) is not null")) > 0;
  }

  Names primary_key(const TableName& table) override {
    return fetch_column(
        dialect().about(table,
                        "select a.attname from pg_constraint c join pg_attribute a on a.attrelid = c.conrelid"
                        " and a.attnum = any(c.conkey) where c.contype = 'p' and c.conrelid = to_regclass({quoted})"
                        " order by array_position(c.conkey, a.attnum)"));
  }

  void add_native_types(Schema& columns, const std::string& from, const std::optional<TableName>& /*table*/) override {
    const PostgresResult described =
        session_.describe(cat("select ", dialect().quote_all(column_names(columns)), " from ", from));
    std::vector<std::pair<uint32_t, int>> types;
    types.reserve(columns.size());
    for (int i = 0; i < PQnfields(described.get()); ++i)
      types.emplace_back(PQftype(described.get(), i), PQfmod(described.get(), i));
    postgres::add_native_types(*this, columns, types);
  }

  bool has_type(const NativeType& type) override { return postgres::has_type(*this, type); }
  bool was_spelled_otherwise(const Column& column) override { return postgres::was_spelled_otherwise(*this, column); }

 protected:
  std::unique_ptr<Reader> query_small(const std::string& sql, const Header& origin) override {
    auto held = HeldResultReader::of(session_.run_for_binary(sql).get(), origin);
    return held ? std::move(held) : query(sql, origin);
  }

 private:
  PostgresSession session_;
};

SqlTraits postgres_traits() {
  return {
      .name = "PostgreSQL",
      .limits = {.name_bytes = 63, .decimal_digits = 0, .holds_zero_byte = false, .first_year = -4713},
      .types = {.has_exact_time = true,
                .boolean = "boolean",
                .zoned_timestamp = "timestamptz",
                .binary = "bytea",
                .text = "text"},
      .syntax = {.hex_literal = "decode('{}', 'hex')",
                 .has_boolean_literals = true,
                 .text_grouping = R"({}, {} collate "C", octet_length({}))",
                 .has_quick_full_join = true},
      // No publication takes in an unlogged table. One for all tables would make deletes from ours fail.
      .statements = {.create_as = "create unlogged table {table} as {query}",
                     .update_from = "update {target} as t set {set} from {stage} s where {on}",
                     .delete_using = "delete from {target} t using {stage} s where {on}",
                     .analyze = "analyze {table} ({columns})"},
      .sessions = {.clock_query = "select now() at time zone 'UTC'",
                   .setup = {"set time zone 'UTC'", "set extra_float_digits = 3", "set datestyle = 'ISO'",
                             "set client_min_messages = error", "set intervalstyle = postgres",
                             "set bytea_output = hex", "set array_nulls = on", "set xmloption = content"},
                   .begin_snapshot = {"set transaction isolation level repeatable read, read only"},
                   .server_spelling = {"set local intervalstyle to default", "set local bytea_output to default"},
                   .hold_snapshot = {"set local idle_in_transaction_session_timeout = 0"},
                   .export_snapshot = "select pg_export_snapshot()",
                   .import_snapshot = "set transaction snapshot {}",
                   .before_large_grouping = {"set local work_mem = '256MB'"},
                   .check_deferred = {"set constraints all immediate"},
                   .has_transactional_ddl = true},
      .catalogue = {.declared_types = "select format_type(atttypid, atttypmod) from pg_attribute "
                                      "where attrelid = {quoted}::regclass and attnum > 0 order by attnum",
                    .text_lengths = "select attname::text, atttypmod - 4 from pg_attribute where attrelid = "
                                    "{quoted}::regclass and atttypid in (1042, 1043) and atttypmod > 0",
                    .unique_keys = "select indexrelid::text, attname::text, (not attnotnull)::int from pg_index join "
                                   "pg_attribute on attrelid = indrelid "
                                   "and attnum = any((indkey::int2[])[0:indnkeyatts - 1]) "
                                   "where indrelid = to_regclass({quoted}) and indisunique and not indisprimary "
                                   "and indisvalid and indpred is null and indexprs is null "
                                   "order by indexrelid, array_position(indkey::int2[], attnum)",
                    .schema_exists = "select 1 from pg_namespace where nspname = {schema}",
                    // The function goes by the catalogue as it is, and the table by the snapshot.
                    .replaced_storage =
                        "select 1 from (select to_regclass({quoted}) relid union select relid from "
                        "pg_partition_tree(to_regclass({quoted}))) t where pg_relation_filenode(relid) "
                        "is distinct from (select nullif(relfilenode, 0) from pg_class where oid = relid)",
                    .any_replaced_storage =
                        "select 1 from pg_locks left join pg_class c on c.oid = relation where pid = pg_backend_pid() "
                        "and relation >= 16384 and coalesce(relkind, 'r') in ('r', 'm') "
                        "and pg_relation_filenode(relation) is distinct from relfilenode",
                    .incidental_tables =
                        "select nspname::text, c.relname::text, 'its rows are among those of ' || p.relname "
                        "from pg_inherits join pg_class c on c.oid = inhrelid join pg_class p on p.oid = inhparent "
                        "join pg_namespace n on n.oid = c.relnamespace where c.relispartition or not exists "
                        "(select from pg_attribute where attrelid = c.oid and attnum > 0 and attinhcount = 0 "
                        "and not attisdropped) union all "
                        "select nspname::text, relname::text, 'it belongs to an extension' from pg_depend "
                        "join pg_class c on c.oid = objid join pg_namespace n on n.oid = relnamespace "
                        "where classid = 'pg_class'::regclass and deptype = 'e'",
                    .lists_every_table = true},
      // The planner overrates the number of buckets, and would hash on one core. This way its workers hash each row
      // once, and their leader sums.
      .digests = {.digest = R"((hashtextextended({text} collate "C", 0) & {mask}))",
                  .sum = kSumInHalves,
                  .bucket_sums = "select b, {sum} from (select {bucket}::int b, coalesce({digest}, 1) d {rows} "
                                 "offset 0) r group by b",
                  .before_sums = {"set local work_mem = '256MB'", "set local parallel_tuple_cost = 0"},
                  .after_sums = {"set local parallel_tuple_cost to default"}},
      .triggers = postgres_triggers(),
      .lexicon = {.nests_comments = true},
      .visibility = {.row_security = "set local row_security = {}",
                     .filtered_read = "row-level security",
                     .denied_columns = "select attname::text from pg_attribute where attrelid = to_regclass({quoted}) "
                                       "and attnum > 0 and not attisdropped "
                                       "and not has_column_privilege(attrelid, attnum, 'select') order by attnum",
                     .bare_columns = "(select (r).* from (select null::{} r) n)"},
      // Unless told otherwise psqlODBC holds a whole result in memory. It makes up a size for text that has no limit.
      .odbc = {.options = "UseDeclareFetch=1;Fetch=10000;BoolsAsChar=0;LFConversion=0;ByteaAsLongVarBinary=1;"
                          "Protocol=7.4-0;",
               .refetches = true,
               .reports_text_sizes = false,
               .unsized_decimal_digits = 28,
               .unsized_decimal_scale = 6}};
}

struct PostgresDialect : Dialect {
  using Dialect::Dialect;

  const TableSteward& steward() const override { return postgres_steward(); }
  /// What a backslash means depends on the session, but not in this form.
  std::string text(std::string_view value) const override {
    if (value.find('\\') == std::string_view::npos) return Dialect::text(value);
    return 'E' + Dialect::text(replace_all(value, "\\", "\\\\"));
  }
  std::string calendar_literal(const std::string& value, const Type& type) const override {
    if (type.kind == Kind::time) return Dialect::calendar_literal(value, type);
    if (!type.zoned) return Dialect::calendar_literal(with_era(value), type);
    return "timestamptz " + text(with_era(is_digit(value.back()) ? value + "+00" : value));
  }

  std::string whole_value(const std::string& quoted, const Column& column) const override {
    return postgres::whole_value(quoted, column);
  }

  std::string native_declaration(const Column& column, ColumnUse use) const override {
    return postgres::native_declaration(column, use);
  }

  bool holds_all(const std::string& wide, const std::string& narrow) const override {
    return postgres::holds_all(wide, narrow);
  }

  std::string widening_clause(const Column& column, const std::string& held) const override {
    return postgres::widening_clause(quote(column.name), declare(column, false), held);
  }
  std::string storable(const std::string& value, const Column& column) const override {
    return column.spelled_out ? value + "::text" : value;
  }

  /// Compares whole rows as text, since there is no hash join on `is not distinct from`.
  std::string rows_equal(const Schema& columns) const override {
    return cat(row_partition(columns, "t."), " = ", row_partition(columns, "s."));
  }

  std::string row_partition(const Schema& columns, std::string_view prefix) const override {
    Names values;
    for (const Column& column : columns) {
      std::string value = cat(prefix, quote(column.name));
      // One number may be held with more or fewer trailing zeros, and zero with a sign.
      if (column.type.kind == Kind::decimal) value = cat("trim_scale(", value, "::numeric)");
      if (column.type.kind == Kind::real) value = cat("regexp_replace(", value, "::text, '^-0$', '0')");
      values.push_back(std::move(value));
    }
    return cat("row(", join(values), ")::text");
  }

  bool can_equate(const Column& /*column*/) const override { return true; }

  std::string row_text(const Schema& columns, std::string_view prefix) const override {
    return cat("row(", quote_all(column_names(columns), prefix), ")::text");
  }
  std::string key_hash(const Schema& key) const override {
    if (key.size() == 1 && key[0].type.kind == Kind::integer)
      return cat("(hashint8(coalesce(", quote(key[0].name), "::bigint, 0)) & 2147483647)");
    return cat("(hashtext(", row_text(key, ""), R"( collate "C") & 2147483647))");
  }

  Names create_shared_trigger(const TableName& function, const std::string& source, const std::string& log_old,
                              const std::string& log_new, const std::string& mark) const override {
    return create_postgres_trigger(
        *this, function, source,
        cat("if tg_op <> 'INSERT' then ", log_old, "end if; if tg_op <> 'DELETE' then ", log_new, "end if; "), mark);
  }
};

}  // namespace

SqlProduct postgres_product() {
  return {.name = "postgresql",
          .dialect = std::make_shared<PostgresDialect>(postgres_traits()),
          .dbms_names = {"postgres"},
          .schemes = {"postgresql://", "postgres://"},
          .connect = open_session<PostgresDatabase>,
          .samples = postgres_samples,
          .open_log = open_postgres_log};
}

}  // namespace anydelta
