#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "sql/database.h"
#include "sql/postgres/postgres_values.h"

namespace anydelta {
namespace {

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

/// libpq quotes a URL that it cannot parse, so the password is registered before it sees one.
void hide_postgres_passwords(const std::string& url) {
  const size_t user = url.find("://") + 3;
  const size_t colon = url.find(':', user);
  const size_t at = url.rfind('@');
  if (at != std::string::npos && colon < at) {
    const std::string password = url.substr(colon + 1, at - colon - 1);
    hide_secret(password);
    if (password.find_first_of("@/") != std::string::npos) {
      throw_usage("the password in the URL has an @ or a slash. Put it in `password`, or write them as %40 and %2F");
    }
  }
  if (const size_t key = url.find("password="); key != std::string::npos) {
    hide_secret(split(url.substr(key + 9), '&').front());
  }
}

class Session {
 public:
  Session(const ConnectionSettings& settings, std::optional<Micros> timeout)
      : timeout_(timeout), handle_(nullptr, PQfinish) {
    hide_postgres_passwords(settings.url);
    const std::string seconds = cat(std::max<Micros>(timeout.value_or(20 * kSecond) / kSecond, 2));
    // Entries before "dbname" are defaults that the URL may override; empty ones are ignored.
    const std::vector<std::pair<const char*, const char*>> settings_in_order{
        {"connect_timeout", seconds.c_str()}, {"keepalives_idle", "60"},
        {"keepalives_interval", "10"},        {"keepalives_count", "6"},
        {"application_name", "anydelta"},     {"dbname", settings.url.c_str()},
        {"user", settings.user.c_str()},      {"password", settings.password.c_str()},
        {"client_encoding", "UTF8"},          {nullptr, nullptr}};
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : settings_in_order) {
      keys.push_back(key);
      values.push_back(value);
    }
    handle_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
    if (PQstatus(get()) == CONNECTION_OK) return;
    const std::string message =
        cat("cannot connect to PostgreSQL: ", one_line(PQerrorMessage(get())), ". Check `url`, `user` and `password`");
    // Trying a wrong password again would only lock the account.
    if (PQconnectionUsedPassword(get()) != 0 || PQconnectionNeedsPassword(get()) != 0) throw_fault(message);
    throw TransientError(message);
  }

  PGconn* get() const { return handle_.get(); }

  void await_input() const {
    pollfd ready{.fd = PQsocket(get()), .events = POLLIN, .revents = 0};
    if (ready.fd >= 0 &&
        poll(&ready, 1, timeout_ ? static_cast<int>(std::min<Micros>(*timeout_ / 1000, INT_MAX)) : -1) == 0) {
      throw TransientError(cat("PostgreSQL sent nothing for ", describe_duration(timeout_.value_or(0)),
                               ". Look for a lock, or raise `timeout`"));
    }
    require(PQconsumeInput(get()) == 1);
  }

  void require(bool worked) const {
    if (!worked) throw TransientError("lost the connection to PostgreSQL: " + one_line(PQerrorMessage(get())));
  }

  /// The result of what was sent, or of a COPY as soon as it starts.
  Result finish() const {
    Result last(nullptr, PQclear);
    while (true) {
      while (PQisBusy(get()) != 0) await_input();
      Result next(PQgetResult(get()), PQclear);
      if (!next) break;
      const ExecStatusType status = PQresultStatus(next.get());
      if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT) return next;
      if (!last || PQresultStatus(last.get()) != PGRES_FATAL_ERROR) last = std::move(next);
    }
    require(last != nullptr);
    if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR) throw_error(last.get());
    return last;
  }

  /// The extended protocol takes one statement only.
  Result run(const std::string& sql) const {
    require(PQsendQueryParams(get(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0) == 1);
    return finish();
  }

  Result describe(const std::string& sql) const {
    require(PQsendPrepare(get(), "", sql.c_str(), 0, nullptr) == 1);
    finish();
    require(PQsendDescribePrepared(get(), "") == 1);
    return finish();
  }

 private:
  static std::string one_line(std::string_view text) {
    return printable(replace_all(replace_all(trim(text), "\n", " "), "\t", ""));
  }

  [[noreturn]] void throw_error(const PGresult* result) const {
    const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    require(state != nullptr);
    Names parts;
    for (const char field : {PG_DIAG_MESSAGE_PRIMARY, PG_DIAG_MESSAGE_DETAIL, PG_DIAG_CONTEXT, PG_DIAG_MESSAGE_HINT}) {
      if (const char* text = PQresultErrorField(result, field)) parts.push_back(one_line(text));
    }
    const std::string message = "PostgreSQL: " + join(parts, "; ");
    // Connection, rollback, resources, operator.
    for (const std::string_view passing : {"08", "40", "53", "57"}) {
      if (std::string_view(state).starts_with(passing)) throw TransientError(message);
    }
    throw_fault(message);
  }

  std::optional<Micros> timeout_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> handle_;
};

class CopyReader final : public Reader {
 public:
  CopyReader(const Session& session, const std::string& sql, Header header) : session_(session) {
    const Result described = session.describe(sql);
    Names aliases;
    Names selected;
    for (int i = 0; i < PQnfields(described.get()); ++i) {
      const uint32_t oid = PQftype(described.get(), i);
      const auto type = postgres_type(oid, PQfmod(described.get(), i));
      constexpr uint32_t text_oid = 25;
      constexpr uint32_t float4_oid = 700;
      constexpr uint32_t uuid_oid = 2950;
      header.columns.push_back({.name = PQfname(described.get(), i),
                                .type = type.value_or(Type()),
                                .spelled_out = !type || oid == uuid_oid,
                                .single_precision = oid == float4_oid});
      oids_.push_back(type ? oid : text_oid);
      header.spelling += cat("oid", oids_.back());
      aliases.push_back(cat('c', i));
      selected.push_back(type ? aliases.back() : aliases.back() + "::text");
    }
    header_ = std::make_shared<Header>(std::move(header));
    session.run(
        cat("copy (select ", join(selected), " from (", sql, ") r (", join(aliases), ")) to stdout (format binary)"));
  }

  HeaderPtr header() override { return header_; }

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
  const Session& session_;
  HeaderPtr header_;
  std::vector<uint32_t> oids_;
  uint64_t position_ = 0;
  bool ended_ = false;
};

class PostgresDatabase final : public Database {
 public:
  PostgresDatabase(const ConnectionSettings& settings, const SessionOptions& options)
      : session_(settings, options.timeout) {}

  const Dialect& dialect() const override { return dialect_; }
  int64_t execute(const std::string& sql) override {
    return parse_integer(PQcmdTuples(session_.run(sql).get())).value_or(0);
  }
  std::unique_ptr<Reader> query(const std::string& sql, const Header& origin) override {
    return std::make_unique<CopyReader>(session_, sql, origin);
  }

  void load(const std::string& table, const Schema& columns, const RowProducer& rows) override {
    session_.run(cat("copy ", table, " (", dialect_.quote_all(column_names(columns)), ") from stdin"));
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

  std::vector<TableName> tables() override {
    std::vector<TableName> found;
    for (const auto& row :
         fetch("select n.nspname, c.relname from pg_class c join pg_namespace n on n.oid = c.relnamespace"
               " where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition"
               " and n.nspname !~ '^(pg_|information_schema$)' order by 1, 2")) {
      found.push_back({.schema = {row[0].value_or("")}, .table = row[1].value_or("")});
    }
    return found;
  }

  bool has_table(const TableName& table) override { return fetch("select " + oid_of(table)).at(0).at(0).has_value(); }

  Names primary_key(const TableName& table) override {
    return fetch_column(
        cat("select a.attname from pg_constraint c join pg_attribute a on a.attrelid = c.conrelid"
            " and a.attnum = any(c.conkey) where c.contype = 'p' and c.conrelid = ",
            oid_of(table), " order by array_position(c.conkey, a.attnum)"));
  }

 private:
  std::string oid_of(const TableName& table) const {
    return cat("to_regclass(", dialect_.text(dialect_.quote(table)), ')');
  }

  Dialect dialect_{Product::postgres};
  Session session_;
};

}  // namespace

std::unique_ptr<Database> connect_postgres(const ConnectionSettings& settings, const SessionOptions& options) {
  return std::make_unique<PostgresDatabase>(settings, options);
}

}  // namespace anydelta
