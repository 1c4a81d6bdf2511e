#include <deque>
#include <ranges>
#include <utility>

#include "base/disk.h"
#include "base/planted_bug.h"
#include "sql/registry.h"
#include "targets/registry.h"
#include "targets/table/adopted_keys.h"
#include "targets/table/layout_rows.h"
#include "targets/table/renamed_columns.h"
#include "targets/table/row_erasure.h"
#include "targets/table/table_kind.h"
#include "targets/table/table_writer.h"
#include "targets/unfit.h"

namespace anydelta {
namespace {

/// A database may name only the rule that a row breaks.
RefusedData with_rule_columns(const RefusedData& refusal, const TableRules& rules) {
  const std::string message = refusal.what();
  Names columns;
  for (const auto& listed : {rules.unique, rules.checks}) {
    for (const auto& [rule, column] : listed) {
      const Names spellings{cat('"', rule, '"'), cat('`', rule, '`'), cat('\'', rule, '\''), cat('.', rule, '\'')};
      const auto is_named = [&](const std::string& spelling) { return message.find(spelling) != std::string::npos; };
      if (!column.empty() && std::ranges::any_of(spellings, is_named)) columns.push_back(shown(column));
    }
  }
  if (columns.empty()) return refusal;
  RefusedData named(cat(message, " (a rule on ", join(columns), ')'), refusal.cause, "");
  named.gist = refusal.gist;
  return named;
}

/// A table, and its row in `anydelta_positions`, which lies in the same schema and changes in the same transaction.
class TableTarget final : public SqlTarget {
 public:
  using SqlTarget::SqlTarget;

  std::optional<Position> position() override {
    if (!database_->has_table(positions_) || !database_->has_table(name_)) return std::nullopt;
    const auto rows = database_->fetch(
        cat("select ", dialect_.quote_all(fields_), " from ", dialect_.quote(positions_), " where ", is_ours()));
    if (rows.empty()) return std::nullopt;
    Names fields;
    for (const auto& cell : rows.front()) fields.push_back(cell.value_or(""));
    fields.back() = from_hex(layout_rows_.whole(fields.back())).value_or("");
    return Position::of_fields(fields);
  }

  bool has_rows() override { return database_->has_table(name_) && holds_any_row(*database_, quoted_); }

  void load(const std::optional<Position>& from, const Shipment& image) override {
    const Position& to = image.position;
    // The columns and index of another key or mode would not fit.
    const bool redesigned = from && (from->meaning != to.meaning || !only_adds_columns(from->layout, to.layout));
    const bool replaced = redesigned && !dialect_.steward().knows_rules();
    const Start start = replaced ? Start::without_table : from ? Start::at_position : Start::without_position;
    const auto prepare = [&](Table& table) {
      if (from && !replaced) {
        if (from->meaning == to.meaning && !from->layout.columns.empty())
          rename_columns(*database_, settings_, from->layout, to.layout, OldRows::go);
        Position earlier = *from;
        earlier.layout = from->layout.named_as(to.layout);
        redesigned ? reshape(table, earlier, to) : table.follow_native_types(earlier.layout);
      }
      if (image.content == Shipment::Content::resent_image) table.widen_for_resend();
      table.prepare(std::nullopt, false);
      table.make_room(image);
    };
    write(from, to, start, prepare, [&](TableWriter& writer) {
      Table& table = writer.table;
      table.stamp().forget_leap();
      if (table.keeps_rows_in_place() && (table.has_rows() || writer.ties.refers_to_itself())) {
        writer.replace_in_place(screened_for(writer, image));
        return;
      }
      table.clear();
      settings_.mode->load(writer, screened_for(writer, image));
    });
  }

  void apply(const Position& from, const Shipment& changes) override {
    amend(from, changes.position, {&changes, 1}, [&](TableWriter& writer) {
      writer.table.fill_new_columns(from.layout.named_as(changes.position.layout));
      settings_.mode->apply(writer, screened_for(writer, changes));
    });
  }

  void move(const Position& from, const Position& to) override {
    if (settings_.loaded_at.empty() || find_column(database_->describe(quoted_), settings_.loaded_at)) {
      claim(from, to);
    } else {
      amend(from, to, {}, [](TableWriter&) {});
    }
  }

  void expire(int64_t last, Micros time) override {
    begin();
    const TableRules rules = dialect_.steward().rules(*database_, name_);
    database_->execute_each(rules.prerequisites);
    database_->execute(cat("delete from ", quoted_, " where ", settings_.mode->expired(dialect_, settings_, last, time),
                           spare_what_targets_refer_to(*database_, name_, rules)));
    database_->commit();
  }

  Names tied_tables() override {
    Names tied;
    if (!dialect_.steward().enforces_foreign_keys || !database_->has_table(name_)) return tied;
    const TableRules rules = dialect_.steward().rules(*database_, name_);
    for (const auto& keys : {rules.parents, rules.children}) {
      for (const ForeignKey& key : keys) {
        if (!key.is_self) tied.push_back(key.other.table);
      }
    }
    return tied;
  }

  /// Rows come to parents first, and leave children first.
  static void apply_together(const std::shared_ptr<Database>& database, const std::vector<JointPart>& parts) {
    std::deque<TableTarget> targets;
    for (const JointPart& part : parts) targets.emplace_back(database, *part.settings).create_positions();
    const auto begin_and_claim = [&] {
      targets.front().begin();
      for (size_t i = 0; i < parts.size(); ++i) targets[i].claim(parts[i].from, parts[i].shipment.position);
    };
    const bool ddl_inside = database->dialect().sessions.has_transactional_ddl;
    if (ddl_inside) begin_and_claim();
    std::deque<Table> tables;
    std::deque<TableWriter> writers;
    for (size_t i = 0; i < parts.size(); ++i) {
      const auto& [settings, from, shipment] = parts[i];
      Table& table =
          tables.emplace_back(*database, *settings, settings->mode->design(*settings, shipment.position.layout));
      from ? targets[i].follow(table, from->layout, shipment.position.layout) : table.prepare(std::nullopt, false);
      table.make_room(shipment);
      writers.emplace_back(*database, table);
    }
    if (!ddl_inside) begin_and_claim();
    const std::vector<size_t> order = parents_first(tables);
    for (const size_t i : order) {
      writers[i].start();
      const auto& [settings, from, shipment] = parts[i];
      if (from) tables[i].fill_new_columns(from->layout.named_as(shipment.position.layout));
      settings->mode->apply(writers[i], targets[i].screened_for(writers[i], shipment));
    }
    for (const size_t i : std::views::reverse(order)) writers[i].finish();
    database->commit();
  }

  void adopt(const Position& at) override {
    const auto prepare = [](Table& table) { table.prepare(std::nullopt, true); };
    write(std::nullopt, at, Start::without_position, prepare, [](TableWriter& writer) {
      require_findable_keys(writer);
      writer.table.index_if_new();
    });
  }

  void repeat(const Position& at, const std::vector<Shipment>& requests) override {
    amend(at, at, requests, [&](TableWriter& writer) {
      for (const Shipment& request : requests) settings_.mode->repeat(writer, screened_for(writer, request));
    });
  }

  uint64_t erase(const Position& at, const Erasure& erasure) override {
    uint64_t rows = 0;
    if (settings_.mode->keeps_past && (erasure.all_keys || !erasure.keys.identities().empty()))
      amend(at, at, {}, [&](TableWriter& writer) { rows = erase_rows(writer, at, erasure); });
    database_->discard_deleted();
    return rows;
  }

  std::unique_ptr<Reader> read_current() override {
    if (settings_.mode->is_log) return nullptr;
    // `select *` would leave out an invisible column.
    const bool lists = !dialect_.catalogue.column_names.empty();
    std::string sql = cat("select ", lists ? dialect_.quote_all(column_names(database_->describe_whole(name_))) : "*",
                          " from ", quoted_);
    if (const auto& [column, test] = settings_.mode->current; !column.empty())
      sql += cat(" where ", dialect_.quote(settings_.renamed(std::string(column))), ' ', test);
    // The transaction holds the settings, and ends with the session or before the next write.
    if (const Names setup = dialect_.steward().setup_in_transaction(dialect_); !setup.empty()) {
      database_->begin(false);
      database_->execute_each(setup);
      is_reading_ = true;
    }
    TextFormat format = settings_.options.text_format();
    format.is_own = true;
    return database_->query(sql, {.format = format, .origin = "table " + printable(settings_.place)});
  }

  ValueChecks value_checks(const Layout& layout) override {
    Table table = table_for(layout);
    table.inspect();
    return table.value_checks(layout);
  }

  void rehearse() override { rehearsing_ = true; }

  bool could_be_of(const Layout& layout) override { return table_for(layout).has_all_columns(); }

 private:
  /// What a write builds on. Without its table a target counts as never loaded, whatever position is stored.
  enum class Start : uint8_t { at_position, without_position, without_table };

  Table table_for(const Layout& layout) { return {*database_, settings_, settings_.mode->design(settings_, layout)}; }

  Shipment screened_for(const TableWriter& writer, const Shipment& shipment) const {
    return screened(shipment, settings_, writer.table.value_checks(shipment.position.layout));
  }

  static bool only_adds_columns(const Layout& earlier, const Layout& later) {
    return !earlier.columns.empty() && later.continues(earlier) &&
           std::equal(earlier.columns.begin(), earlier.columns.end(), later.columns.begin(),
                      [](const Column& a, const Column& b) { return a.type == b.type; }) &&
           earlier.measures == later.measures;
  }

  void begin() {
    if (std::exchange(is_reading_, false)) database_->commit();
    database_->begin(true);
    database_->execute_each(dialect_.steward().setup_in_transaction(dialect_));
  }

  void reshape(Table& table, const Position& from, const Position& to) {
    table.learn_rules();
    const bool same_rows = from.meaning == to.meaning && from.layout.key == to.layout.key;
    const bool empties = !same_rows || !table.keeps_rows_in_place();
    if (empties && dialect_.sessions.has_transactional_ddl) {
      database_->execute_each(table.rules().prerequisites);
      table.clear();
    } else if (empties) {
      // Each step commits at once. Until the last one the position has no meaning, and so asks for `resend` again.
      Position emptied = from;
      emptied.meaning = "unfinished";
      begin();
      claim(from, emptied);
      table.clear();
      database_->commit();
    }
    table.reshape(from, to, empties);
  }

  std::string is_ours() const { return cat(dialect_.quote("table_name"), " = ", dialect_.text(identity_)); }

  void create_schema() {
    if (!database_->lacks_schema(name_.schema)) return;
    try {
      database_->create_schema(name_.schema);
    } catch (const Error& error) {
      // Another target may have been first.
      if (!database_->lacks_schema(name_.schema)) return;
      throw_fault("the schema ", shown(name_.schema.front()), " is missing, and cannot be created: ", error.what(),
                  ". Create it, and let this user create tables in it");
    }
  }

  void create_positions() {
    if (database_->has_table(positions_)) return;
    create_schema();
    Schema columns;
    for (const std::string& name : fields_) columns.push_back({name, {name == "request" ? Kind::integer : Kind::text}});
    try {
      database_->execute(cat("create table ", dialect_.quote(positions_), " (", dialect_.quote("table_name"), ' ',
                             dialect_.types.primary_key_text, " not null primary key, ",
                             declare_columns(dialect_, columns, {}), ')'));
    } catch (const Error&) {
      // Another target in this schema may have been first.
      if (!database_->has_table(positions_)) throw;
    }
  }

  /// Prepares a table whose rows stay.
  void follow(Table& table, const Layout& from, const Layout& to) {
    rename_columns(*database_, settings_, from, to, OldRows::stay);
    const Layout earlier = from.named_as(to);
    table.follow_native_types(earlier);
    table.prepare(earlier, false);
  }

  void amend(const Position& from, const Position& to, std::span<const Shipment> shipments,
             const std::function<void(TableWriter&)>& fill) {
    from.assert_leads_to(to);
    const auto prepare = [&](Table& table) {
      follow(table, from.layout, to.layout);
      for (const Shipment& shipment : shipments) table.make_room(shipment);
    };
    write(from, to, Start::at_position, prepare, fill);
  }

  void write(const std::optional<Position>& from, const Position& to, Start start,
             const std::function<void(Table&)>& prepare, const std::function<void(TableWriter&)>& fill) {
    create_positions();
    const std::string forget = cat("delete from ", dialect_.quote(positions_), " where ", is_ours());
    Table table = table_for(to.layout);
    const auto claimed = start == Start::at_position ? from : std::nullopt;
    const bool ddl_inside = dialect_.sessions.has_transactional_ddl;
    if (ddl_inside) begin();
    if (start == Start::without_table) database_->execute("drop table " + quoted_);
    if (start != Start::at_position && !database_->has_table(name_)) database_->execute(forget);
    if (ddl_inside) claim(claimed, to);
    prepare(table);
    TableWriter writer(*database_, table);
    if (!ddl_inside) {
      begin();
      claim(claimed, to);
    }
    if (is_planted("position commits before rows")) {
      database_->commit();
      database_->begin(true);
    }
    try {
      writer.start();
      fill(writer);
      writer.finish();
      if (rehearsing_) database_->execute_each(dialect_.sessions.check_deferred);
      if (!rehearsing_) writer.commit();
    } catch (const RefusedData& refusal) {
      throw with_rule_columns(refusal, table.rules());
    }
  }

  /// The first write of every transaction. It locks the position, so of two writers only one gets past it.
  void claim(const std::optional<Position>& from, const Position& to) {
    const Names values{dialect_.text(to.feed), cat(to.request), dialect_.text(to.uuid), dialect_.text(to.meaning),
                       dialect_.text(layout_rows_.store(to_hex(to.layout.serialize())))};
    if (!from) {
      database_->execute(cat("insert into ", dialect_.quote(positions_), " (", dialect_.quote("table_name"), ", ",
                             dialect_.quote_all(fields_), ") values (", dialect_.text(identity_), ", ", join(values),
                             ')'));
      return;
    }
    Names set;
    for (size_t i = 0; i < values.size(); ++i) set.push_back(cat(dialect_.quote(fields_[i]), " = ", values[i]));
    // A damaged position may have NULL there.
    const std::string uuid = dialect_.quote("uuid");
    const std::string held = from->uuid.empty() ? cat("coalesce(", uuid, ", '')") : uuid;
    if (database_->execute(cat("update ", dialect_.quote(positions_), " set ", join(set), " where ", is_ours(), " and ",
                               held, " = ", dialect_.text(from->uuid))) != 1) {
      throw_fault("another process has moved the target's position. Deliver again");
    }
  }

  bool rehearsing_ = false;
  bool is_reading_ = false;
  Names fields_{"feed", "request", "uuid", "meaning", "layout"};
  TableName positions_{.schema = name_.schema, .table = settings_.positions_table};
  std::string identity_ = dialect_.catalogue.ignores_case_of_tables ? lower(name_.table) : name_.table;
  LayoutRows layout_rows_{*database_, positions_, identity_};
};

std::shared_ptr<Database> connect_to_write(const TargetSettings& settings) {
  return borrow_session(settings.connection.value(),
                        {.timeout = settings.timeout, .writes_file = true, .sets_up_transactions = true});
}

}  // namespace

TableKind::TableKind(const Setting& table, TargetSettings& target)
    : TargetKind({.when_occupied = "the table holds rows", .position_holder = "its row in anydelta_positions"}) {
  if (target.connection.value().is_odata())
    required(table, "connection").reject("an OData service is only read. A target is a database or a directory");
  const Setting& name = required(table, "table");
  name.located([&] { TableName::parse(target.place = name.text()); });
  if (const Setting* loaded_at = table.find("loaded_at")) {
    target.loaded_at = loaded_at->text();
    if (trim(target.loaded_at).empty()) loaded_at->reject(R"(`loaded_at` names a column, such as "_loaded_at")");
  }
  is_named_by_feed_ = target.place.find("{feed}") != std::string::npos;
}

std::unique_ptr<Target> TableKind::open(const TargetSettings& settings) const {
  const auto database = connect_to_write(settings);
  return open_in(database, with_fitting_name(database->dialect(), settings));
}

TargetSettings TableKind::with_fitting_name(const Dialect& dialect, TargetSettings settings) const {
  TableName name = TableName::parse(settings.place);
  const size_t most = dialect.limits.table_name_bytes;
  if (!is_named_by_feed_ || name.table.size() <= most) return settings;
  // A table that was loaded under the name as the server cuts it stays where it is.
  if (open_in(connect_to_write(settings), settings)->position()) return settings;
  const std::string ending = '_' + to_hex(bytes_of(hash64(name.table))).substr(0, 8);
  name.table.resize(most - ending.size());
  while (!name.table.empty() && !is_utf8(name.table)) name.table.pop_back();
  name.table += ending;
  settings.place = name.text();
  return settings;
}

std::unique_ptr<Target> TableKind::open_in(std::shared_ptr<Database> database, const TargetSettings& settings) const {
  return std::make_unique<TableTarget>(std::move(database), settings);
}

std::string TableKind::place_for(const std::string& place, const std::string& feed) const {
  TableName name = TableName::parse(place);
  name.table = replace_all(name.table, "{feed}", feed);
  return name.text();
}

void TableKind::apply_together(const std::vector<JointPart>& parts) const {
  TableTarget::apply_together(connect_to_write(*parts.at(0).settings), parts);
}

bool TableKind::check_access(const TargetSettings& settings, Names& notes) const {
  if (const auto path = database_file(settings.connection.value()); path && !path_exists(*path)) {
    require_writable(*path);
    return false;
  }
  const auto database = connect_to_write(settings);
  const TableName name = TableName::parse(with_fitting_name(database->dialect(), settings).place);
  if (!database->has_table(name)) {
    try_creating(*database, name.schema, notes);
    return false;
  }
  const std::string table = database->dialect().quote(name);
  const TableRules rules = rules_for_writing(*database, name, settings);
  Names columns = column_names(database->describe(table));
  std::ranges::stable_partition(columns, [&](const std::string& each) {
    return !lists_column(rules.computed, each) && !lists_column(rules.identities, each);
  });
  const std::string column = database->dialect().quote(columns.at(0));
  database->begin(true);
  database->execute_each(rules.prerequisites);
  database->execute(cat("insert into ", table, " (", column, ") select ", column, " from ", table, " where 1 = 0"));
  database->execute(cat("delete from ", table, " where 1 = 0"));
  if (!settings.mode->is_log) database->execute(cat("update ", table, " set ", column, " = ", column, " where 1 = 0"));
  return true;
}

std::shared_ptr<const TargetKind> read_table_kind(const Setting& table, const std::string& /*directory*/,
                                                  TargetSettings& target) {
  return target.connection ? std::make_shared<TableKind>(table, target) : nullptr;
}

}  // namespace anydelta
