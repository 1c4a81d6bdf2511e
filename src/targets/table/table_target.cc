#include "base/planted_bug.h"
#include "rows/calendar.h"
#include "sql/registry.h"
#include "targets/table/table_writer.h"

namespace anydelta {
namespace {

/// A table, and its row in `anydelta_positions`, which lies in the same schema and changes in the same transaction.
class TableTarget final : public Target {
 public:
  TableTarget(TargetSettings settings, std::shared_ptr<Database> session)
      : settings_(std::move(settings)),
        database_(session ? std::move(session)
                          : connect(settings_.connection.value(), {.timeout = settings_.timeout, .writes_file = true})),
        dialect_(database_->dialect()),
        name_(TableName::parse(settings_.table)),
        positions_{.schema = name_.schema, .table = "anydelta_positions"},
        identity_(dialect_.catalogue.ignores_case_of_tables ? lower(name_.table) : name_.table) {}

  std::optional<Position> position() override {
    if (!database_->has_table(positions_) || !database_->has_table(name_)) return std::nullopt;
    const auto rows =
        database_->fetch(cat("select ", dialect_.quote_all({"feed", "request", "uuid", "meaning", "layout"}), " from ",
                             dialect_.quote(positions_), " where ", is_ours()));
    if (rows.empty()) return std::nullopt;
    const auto text = [&](size_t column) { return rows.front()[column].value_or(""); };
    return Position{.feed = text(0),
                    .request = parse_integer(text(1)).value_or(0),
                    .uuid = text(2),
                    .meaning = text(3),
                    .layout = Layout::deserialize(from_hex(text(4)).value_or(""))};
  }

  bool has_rows() override {
    return database_->has_table(name_) &&
           database_
                   ->fetch_column(cat("select case when exists (select 1 from ", dialect_.quote(name_),
                                      ") then 1 else 0 end", dialect_.syntax.from_nothing))
                   .at(0) == "1";
  }

  void load(const std::optional<Position>& from, const Shipment& image) override {
    const Position& to = image.position;
    const bool redesigned = from && (from->meaning != to.meaning || !only_adds_columns(from->layout, to.layout));
    write(
        from, to,
        [&](Table& table) {
          // The columns and index of another key or mode would not fit. Without its table a target counts as never
          // loaded.
          if (redesigned) database_->execute("drop table " + table.quoted_name());
          table.prepare(std::nullopt, false);
        },
        [&](Table& table, TableWriter& writer) {
          database_->execute("delete from " + table.quoted_name());
          writer.load(image);
        },
        redesigned || !from);
  }

  void apply(const Position& from, const Shipment& changes) override {
    write(
        from, changes.position, [&](Table& table) { table.prepare(from.layout, false); },
        [&](Table& table, TableWriter& writer) {
          table.fill_new_columns(from.layout);
          writer.apply(changes);
        },
        false);
  }

  void move(const std::optional<Position>& from, const Position& to) override {
    if (from) {
      claim(from, to);
      return;
    }
    write(
        from, to, [&](Table& table) { table.prepare(std::nullopt, true); },
        [](Table& table, TableWriter&) { table.index_if_new(); }, true);
  }

  void repeat(const Position& at, const std::vector<Shipment>& requests) override {
    write(
        at, at, [&](Table& table) { table.prepare(at.layout, false); },
        [&](Table&, TableWriter& writer) {
          for (const Shipment& request : requests) writer.repeat(request);
        },
        false);
  }

  void expire(int64_t last, Micros time) override {
    database_->execute(
        cat("delete from ", dialect_.quote(name_), " where ", expired_rows(dialect_, settings_, last, time)));
  }

  std::unique_ptr<Reader> read_current() override {
    if (settings_.mode == TargetMode::history) return nullptr;
    std::string sql = "select * from " + dialect_.quote(name_);
    if (settings_.mode == TargetMode::upsert) sql += cat(" where ", column("_change_type"), " = 'A'");
    if (settings_.mode == TargetMode::scd2) sql += cat(" where ", column("_valid_to"), " is null");
    return database_->query(
        sql, {.format = settings_.options.text_format(), .origin = "table " + printable(settings_.table)});
  }

 private:
  static bool only_adds_columns(const Layout& earlier, const Layout& later) {
    return later.continues(earlier) &&
           std::equal(earlier.columns.begin(), earlier.columns.end(), later.columns.begin(),
                      [](const Column& a, const Column& b) { return a.type == b.type; }) &&
           earlier.measures == later.measures;
  }

  std::string column(const std::string& name) const { return dialect_.quote(renamed(settings_, name)); }
  std::string is_ours() const { return cat(dialect_.quote("table_name"), " = ", dialect_.text(identity_)); }

  void create_positions() {
    if (database_->has_table(positions_)) return;
    const Schema columns{{.name = "feed"},
                         {.name = "request", .type = {.kind = Kind::integer}},
                         {.name = "uuid"},
                         {.name = "meaning"},
                         {.name = "layout"}};
    try {
      database_->execute(cat("create table ", dialect_.quote(positions_), " (", dialect_.quote("table_name"), ' ',
                             dialect_.types.primary_key_text, " not null primary key, ",
                             declare_columns(dialect_, columns, {}), ')'));
    } catch (const Error&) {
      // Another target in this schema may have been first.
      if (!database_->has_table(positions_)) throw;
    }
  }

  /// `afresh` means that whatever position is stored belongs to a table that is gone.
  void write(const std::optional<Position>& from, const Position& to, const std::function<void(Table&)>& prepare,
             const std::function<void(Table&, TableWriter&)>& fill, bool afresh) {
    create_positions();
    const std::string forget = cat("delete from ", dialect_.quote(positions_), " where ", is_ours());
    Table table(*database_, settings_, to.layout);
    const bool ddl_inside = dialect_.sessions.has_transactional_ddl;
    if (ddl_inside) database_->begin(true);
    if (afresh && from && !ddl_inside) database_->execute("delete from " + table.quoted_name());
    if (afresh && (from || !database_->has_table(name_))) database_->execute(forget);
    if (ddl_inside) claim(afresh ? std::nullopt : from, to);
    prepare(table);
    TableWriter writer(*database_, table, settings_);
    if (!ddl_inside) {
      database_->begin(true);
      claim(afresh ? std::nullopt : from, to);
    }
    if (is_planted("position commits before rows")) {
      database_->commit();
      database_->begin(true);
    }
    fill(table, writer);
    database_->commit();
    writer.drop_stages();
  }

  /// The first write of every transaction. It locks the position, so of two writers only one gets past it.
  void claim(const std::optional<Position>& from, const Position& to) {
    const Names columns{"feed", "request", "uuid", "meaning", "layout"};
    const Names values{dialect_.text(to.feed), cat(to.request), dialect_.text(to.uuid), dialect_.text(to.meaning),
                       dialect_.text(to_hex(to.layout.serialize()))};
    if (!from) {
      database_->execute(cat("insert into ", dialect_.quote(positions_), " (", dialect_.quote("table_name"), ", ",
                             dialect_.quote_all(columns), ") values (", dialect_.text(identity_), ", ", join(values),
                             ')'));
      return;
    }
    Names set;
    for (size_t i = 0; i < columns.size(); ++i) set.push_back(cat(dialect_.quote(columns[i]), " = ", values[i]));
    if (database_->execute(cat("update ", dialect_.quote(positions_), " set ", join(set), " where ", is_ours(), " and ",
                               dialect_.quote("uuid"), " = ", dialect_.text(from->uuid))) != 1) {
      throw_fault("another process has moved the target's position. Deliver again");
    }
  }

  TargetSettings settings_;
  std::shared_ptr<Database> database_;
  const Dialect& dialect_;
  TableName name_;
  TableName positions_;
  std::string identity_;
};

}  // namespace

std::unique_ptr<Target> open_table_target(const TargetSettings& settings, std::shared_ptr<Database> session) {
  return std::make_unique<TableTarget>(settings, std::move(session));
}

}  // namespace anydelta
