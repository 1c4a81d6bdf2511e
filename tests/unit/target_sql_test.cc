#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "base/disk.h"
#include "config/project.h"
#include "sql/registry.h"
#include "targets/table/table_kind.h"

// The files in tests/sql/targets hold all that a table target sends, for review by eye. To take a change as reviewed,
// run this test with ANYDELTA_REVIEWED=1.
namespace anydelta {
namespace {

class CannedRows final : public Reader {
 public:
  CannedRows(Schema columns, PackedRows rows)
      : header_(std::make_shared<Header>(Header{.columns = std::move(columns)})), rows_(std::move(rows)) {}

  HeaderPtr header() override { return header_; }
  std::unique_ptr<Chunk> next() override { return make_chunk(header_, std::exchange(rows_, {})); }

 private:
  HeaderPtr header_;
  PackedRows rows_;
};

/// Hides random names, and cuts long runs of hex digits down to a digest.
std::string steadied(std::string text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t length = std::min(text.find_first_not_of("0123456789abcdef", at), text.size()) - at;
    if (length == 16 && text.substr(0, at).ends_with("anydelta_")) text.replace(at, length, "RANDOM");
    if (length > 40) text.replace(at, length, cat("HEX:", to_hex(bytes_of(hash64(text.substr(at, length))))));
  }
  return text;
}

/// What was sent. Of a line that it has already, it takes only the start.
struct Transcript {
  std::string text;
  std::set<std::string> seen;

  void add(const std::string& statement) {
    const std::string line = steadied(statement);
    text += (seen.insert(line).second || line.size() < 40 ? line : line.substr(0, 36) + "...") + '\n';
  }
};

/// Answers as a database would whose table has the columns that were last loaded.
class RecordingDatabase final : public Database {
 public:
  RecordingDatabase(DialectPtr dialect, Transcript& transcript)
      : Database(std::move(dialect)), transcript_(transcript) {}

  int64_t execute(const std::string& sql) override {
    transcript_.add(sql);
    if (sql.starts_with("create table")) created_ = sql;
    for (const std::string name : {"T", "anydelta_positions"}) {
      const std::string table = dialect().quote(TableName{.schema = {"S"}, .table = name});
      if (sql.starts_with("create table " + table) || sql.starts_with("create or replace table " + table))
        tables_.insert(name);
      if (sql == "drop table " + table) tables_.erase(name);
    }
    return sql.starts_with("insert") ? 0 : 1;
  }
  std::unique_ptr<Reader> query(const std::string& sql, const Header& /*origin*/) override {
    transcript_.add(sql);
    if (sql.starts_with("select * ")) return std::make_unique<CannedRows>(held_, PackedRows());
    PackedRows answer;
    const std::string& enlargeable = dialect().catalogue.enlargeable_columns;
    if (sql.starts_with("select sql") || sql.starts_with("show create")) {
      answer.add(std::vector<Cell>{created_, created_}, 1);
    } else if (sql.starts_with("select count") || sql.starts_with("select case when exists")) {
      answer.add(std::vector<Cell>{"0", "0"}, 1);
    } else if (!enlargeable.empty() && sql == dialect().about(TableName::parse("S.T"), enlargeable)) {
      answer.add(std::vector<Cell>{"NEW", ""}, 1);
    }
    return std::make_unique<CannedRows>(Schema{{.name = "a"}, {.name = "b"}}, std::move(answer));
  }
  void load(const std::string& table, const Schema& columns, const RowProducer& rows) override {
    held_ = columns;
    for (Column& column : held_) {
      if (column.type.kind == Kind::decimal && dialect().types.decimal == "text") column.type = {};
    }
    std::string line = cat("-- into ", table, ':');
    rows([&](Cells cells) {
      Names values;
      for (const Cell& cell : cells) values.emplace_back(cell.value_or("null"));
      line += cat(" (", join(values, ","), ')');
    });
    transcript_.add(line);
  }
  void begin(bool /*writing*/) override { transcript_.add("begin"); }
  void commit() override { transcript_.add("commit"); }
  std::vector<TableName> tables() override { return {}; }
  bool has_table(const TableName& table) override { return tables_.contains(table.table); }
  Names primary_key(const TableName& /*table*/) override { return {}; }

 private:
  Transcript& transcript_;
  std::set<std::string> tables_;
  Schema held_;
  std::string created_;
};

struct TargetCase {
  std::string stanza;
  bool keyed = true;
  bool repeats = false;
  bool expires = false;
};

TargetSettings settings_of(const TargetCase& tried, bool in_cluster) {
  const ScratchDirectory scratch;
  std::ofstream(scratch.path() + "/anydelta.toml")
      << "[connections.c]\nurl = '" << (in_cluster ? "trino://127.0.0.1" : "sqlite:unused")
      << "'\n[feeds.f]\nsource = { file = 'in.csv' }\n"
      << "[targets.t]\nfeed = 'f'\nconnection = 'c'\ntable = 'S.T'\n"
      << replace_all(tried.stanza, "; ", "\n");
  return Project::load(scratch.path() + "/anydelta.toml").targets_of("f").at(0);
}

/// An insert; after request 1 also a delete, and with a key an update of the row whose key is NULL.
Shipment test_shipment(const TargetSettings& settings, int64_t request, const Layout& layout) {
  const auto play = [=](const std::function<void(const Change&)>& emit) {
    const auto row = [&](Cell key, Cell amount) {
      std::vector<Cell> cells{key, amount, "x"};
      cells.resize(layout.columns.size());
      return cells;
    };
    emit({.operation = Operation::insert, .after = row(request == 1 ? "a" : "b", "1")});
    if (request == 1) return;
    emit({.operation = Operation::remove, .before = row("a", "1")});
    if (layout.keyed()) emit({.operation = Operation::update, .before = row({}, "2"), .after = row({}, "3")});
  };
  return {.position = {"f", request, cat("uuid", request), settings.meaning(), layout},
          .time = request * kDay,
          .play = play,
          .relation = "CHANGES"};
}

/// A value that needs a large object, an empty key, and a layout that is too long for one value.
void record_limits(Target& target, const Shipment& last, const auto& step) {
  const auto inserting = [&](const std::string& key, const std::string& text) {
    Shipment shipment = last;
    shipment.play = [=](const auto& emit) {
      emit({.operation = Operation::insert, .after = std::vector<Cell>{key, "1", text}});
    };
    return shipment;
  };
  step("a long value", [&] { target.apply(last.position, inserting("c", std::string(5001, 'e'))); });
  step("an empty key", [&] { target.apply(last.position, inserting("", "x")); });
  Position wide = last.position;
  for (int i = 0; i < 200; ++i) wide.layout.columns.push_back({.name = cat("COLUMN_", i)});
  step("a wide layout", [&] { target.move(last.position, wide); });
}

void record_case(const DialectPtr& dialect, bool in_cluster, const TargetCase& tried, Transcript& transcript) {
  const TargetSettings settings = settings_of(tried, in_cluster);
  const auto target = dynamic_cast<const TableKind&>(*settings.kind)
                          .open_in(std::make_unique<RecordingDatabase>(dialect, transcript), settings);
  Layout layout{.columns = {{.name = "K"}, {.name = "N", .type = parse_type("int")}}, .measures = {1}};
  if (tried.keyed) layout.key = {0};
  const Shipment image = test_shipment(settings, 1, layout);
  layout.columns[1].type = parse_type("decimal(21,2)");
  // Where empty text is refused, one case shows that.
  const bool blank_is_text = dialect->limits.holds_empty_values || tried.stanza == "mode = 'history'";
  layout.columns.push_back({.name = "NEW", .blank_is_text = blank_is_text});
  const Shipment changes = test_shipment(settings, 2, layout);
  const auto step = [&](std::string_view name, const std::function<void()>& work) {
    transcript.text += cat("\n-- ", tried.stanza, tried.keyed ? "" : "; no key", ": ", name, '\n');
    try {
      work();
    } catch (const Error& error) {
      transcript.add(cat("-- refused: ", error.what()));
    }
  };
  step("create and load", [&] { target->load({}, image); });
  step("widen, add a column and apply", [&] { target->apply(image.position, changes); });
  if (tried.repeats) step("repeat", [&] { target->repeat(changes.position, {changes}); });
  if (tried.expires) step("expire", [&] { target->expire(2, kDay); });
  step("read", [&] { target->read_current(); });
  if (tried.stanza == "mode = 'mirror'" && tried.keyed && dialect->limits.value_length < SIZE_MAX)
    record_limits(*target, changes, step);
  if (tried.stanza != "mode = 'mirror'" || !tried.keyed) return;
  Shipment later_image = test_shipment(settings, 1, layout);
  later_image.position = changes.position;
  step("position", [&] { target->position(); });
  step("look for rows", [&] { target->has_rows(); });
  step("move", [&] { target->move(changes.position, test_shipment(settings, 3, layout).position); });
  step("adopt", [&] { target->adopt(changes.position); });
  step("load again", [&] { target->load(changes.position, later_image); });
  step("load under another layout", [&] { target->load(changes.position, image); });
}

TEST(TargetSql, IsAsReviewed) {
  const std::vector<TargetCase> cases{
      {.stanza = "mode = 'mirror'", .repeats = true},
      {.stanza = "mode = 'mirror'", .keyed = false},
      {.stanza = "mode = 'upsert'; rename = { N = 'M', _request = 'R' }", .repeats = true, .expires = true},
      {.stanza = "mode = 'history'; shape = 'bw'", .repeats = true, .expires = true},
      {.stanza = "mode = 'history'; shape = 'debezium'"},
      {.stanza = "mode = 'history'", .keyed = false},
      {.stanza = "mode = 'additive'; group_by = ['K']"},
      {.stanza = "mode = 'scd2'", .expires = true}};
  const std::vector<std::pair<std::string, std::string>> dialects{
      {"sqlite", "sqlite"}, {"postgres", "postgresql"},  {"mysql", "mysql"}, {"hana", "hana"},
      {"oracle", "oracle"}, {"sql_server", "sqlserver"}, {"other", "other"}, {"trino", "trino"}};
  for (const auto& [name, dialect] : dialects) {
    Transcript transcript;
    for (const TargetCase& tried : cases) record_case(dialect_named(dialect), name == "trino", tried, transcript);
    const std::string path = cat(ANYDELTA_TESTS "/sql/targets/", name, ".sql");
    if (std::getenv("ANYDELTA_REVIEWED") != nullptr) std::ofstream(path) << transcript.text;
    std::stringstream reviewed;
    reviewed << std::ifstream(path).rdbuf();
    EXPECT_EQ(transcript.text, reviewed.str()) << path;
  }
}

}  // namespace
}  // namespace anydelta
