// Reads the rows whose keys a table lists. A listed key that has no row is a delete.
#include <algorithm>
#include <set>

#include "methods/change_table/change_list.h"
#include "methods/registry.h"
#include "sql/image_tables.h"

namespace anydelta {
namespace {

/// The keys are held in memory.
constexpr size_t kMostKeys = 2'000'000;

/// The key, or with none all columns that are compared.
Schema identifying_columns(const RowRules& rules, const Schema& selected) {
  Schema columns;
  for (const std::string& name : rules.key) columns.push_back(selected[require_column(selected, name, "`key`")]);
  if (!columns.empty()) return columns;
  for (const Column& column : selected) {
    const bool kept = (rules.columns.empty() || lists_column(rules.columns, column.name)) &&
                      !lists_column(rules.exclude, column.name);
    if (kept && !lists_column(rules.ignore, column.name)) columns.push_back(column);
  }
  if (columns.empty()) throw_usage("`ignore` leaves no column to compare");
  return columns;
}

void require_unmasked_identity(const RowRules& rules, const Schema& columns) {
  Names identity = rules.key;
  if (identity.empty() && !rules.masks.empty()) identity = column_names(identifying_columns(rules, columns));
  rules.require_unmasked(identity, "a change table would list its values. Use another `key`, or another method");
}

/// `selected` are the source's columns that the feed reads.
Triggers triggers_for(const SqlSource& source, const std::string& feed, const ChangeTableSettings& settings,
                      const RowRules& rules, const Schema& selected) {
  const TableName& table = source.table().value();
  return {source.dialect(), table,
          settings.table.empty() ? Triggers::default_shadow(table, feed) : TableName::parse(settings.table),
          identifying_columns(rules, selected)};
}

/// The tables in the schema of `source`. Another schema may hold the triggers of another project's feed of this name.
std::vector<TableName> tables_beside(Database& database, const TableName& source) {
  std::vector<TableName> same;
  std::vector<TableName> in_other_case;
  for (TableName& table : source.schema.empty() ? database.tables() : database.tables_of_all_schemas()) {
    if (source.schema.empty() || table.schema.empty()) {
      table.schema = source.schema;
      if (database.has_table(table)) same.push_back(table);
    } else if (fold_name(join(table.schema)) == fold_name(join(source.schema))) {
      (table.schema == source.schema ? same : in_other_case).push_back(table);
    }
  }
  return same.empty() ? in_other_case : same;
}

class ListedKeysRead final : public Read {
 public:
  explicit ListedKeysRead(const ChangeTableSettings& settings) : settings_(settings) {}

  ReadPlan plan(const ReadContext& context) override {
    source_ = &dynamic_cast<SqlSource&>(context.source);
    const Schema selected = source_->columns_of(context.everything);
    logged_ = identifying_columns(context.rules, selected);
    list_ =
        settings_.sequence.empty()
            ? open_shadow_table(*source_, triggers_for(*source_, context.feed.name, settings_, context.rules, selected),
                                context.feed.name)
            : open_pointer_table(*source_, settings_, context.now);
    const std::string flaw = list_->open(context.feed.state);
    std::string reason = context.full_read_due.words;
    if (reason.empty()) reason = flaw;
    if (reason.empty() && !settings_.sequence.empty()) reason = why_keys_are_listed_otherwise();
    Scope scope{.reach = Scope::Reach::identities};
    if (reason.empty()) reason = read_keys(context.feed.layout, scope.identities);
    if (!reason.empty()) return full_read(reason);
    ReadPlan plan{.reason = "a table lists the changed keys",
                  .selection_text = cat(list_->describe(), ": ", with_commas(scope.identities.size()))};
    plan.selection.sql_condition = scope.identities.empty() ? "1 = 0" : is_listed(context.rules);
    plan.scope = std::move(scope);
    return plan;
  }

  void finish(Request& request, const DataFolder& /*folder*/) override { list_->finish(request); }

  void acknowledge(const Request& /*request*/) override { list_->acknowledge(); }

 private:
  /// The database finds the rows of listed keys by its own equality, and the image by their bytes. Between a padded or
  /// untyped column and plain text, those two disagree.
  std::string why_keys_are_listed_otherwise() const {
    const TableName table = TableName::parse(settings_.table);
    const std::string quoted = source_->dialect().quote(table);
    Schema listed = source_->snapshot().describe(quoted);
    source_->snapshot().add_native_types(listed, quoted + " t", table);
    const auto form_of = [](const Column& column) {
      const std::string& declared = column.native.declaration;
      return std::pair(column.spelled_out, declared.starts_with("character(") ? declared : "");
    };
    for (const Column& key : logged_) {
      const Column& own = listed[require_column(listed, key.name, "the change table")];
      if (key.type.kind == Kind::text && own.type.kind == Kind::text && form_of(key) != form_of(own))
        return cat("the change table has another type for ", shown(key.name), " than the source");
    }
    return {};
  }

  /// Returns why a full read is better, if it is.
  std::string read_keys(const Layout& layout, Names& identities) {
    const Dialect& dialect = source_->dialect();
    // The rows are read after the keys, so where there is no snapshot they are no older.
    Names values;
    for (const Column& column : logged_) values.push_back(dialect.exactly(column, "s."));
    const std::string keys = cat("select ", join(values), ", 0 ", list_->entries());
    const auto reader =
        source_->snapshot().query(typed_like(dialect, logged_, source_->rows_of({}, "1 = 0"), keys),
                                  {.origin = list_->describe(), .wanted_as_text = source_->origin().wanted_as_text});
    std::vector<size_t> places;
    for (const Column& column : logged_)
      places.push_back(require_column(layout.columns, column.name, "the change table"));
    const TextFormat format = source_->origin().format;
    bool fits = true;
    std::set<std::string> distinct;
    Row row;
    row.resize(layout.columns.size());
    for (size_t i = 0; i < row.size(); ++i) row[i] = blank_of(layout.columns[i]);
    for_each_row(*reader, [&](Cells cells) {
      for (size_t i = 0; i < places.size(); ++i) {
        if (!cells[i]) with_null_.insert(logged_[i].name);
        const Type& from = reader->header()->columns[i].type;
        if (!convert_value(cells[i], from, layout.columns[places[i]].type, format, row, places[i])) fits = false;
      }
      std::string identity;
      layout.append_identity(identity, row.cells());
      if (distinct.size() <= kMostKeys) distinct.insert(std::move(identity));
    });
    if (!fits) return "a listed key does not fit its type";
    if (distinct.size() > kMostKeys) return cat("more than ", with_commas(kMostKeys), " keys are listed");
    identities.assign(distinct.begin(), distinct.end());
    return {};
  }

  /// Holds for at least the rows whose key is listed.
  std::string is_listed(const RowRules& rules) const {
    const bool keyless = rules.key.empty();
    const Dialect& dialect = source_->dialect();
    Schema joined = logged_;
    if (keyless) std::erase_if(joined, [&](const Column& column) { return !dialect.can_equate(column); });
    // With no key, all copies of a row must be read, and `types` can make copies of "1.5" and "1.50".
    for (const auto& retyped : rules.types) {
      std::erase_if(
          joined, [&](const Column& column) { return keyless && fold_name(column.name) == fold_name(retyped.first); });
    }
    // A date of all zeros is read as NULL, and the source takes the two for different.
    std::erase_if(joined, [&](const Column& column) {
      return with_null_.contains(column.name) &&
             (column.type.kind == Kind::date || column.type.kind == Kind::timestamp);
    });
    if (joined.empty()) return "1 = 1";
    const Names names = column_names(joined);
    const std::string entries = cat("from (select ", dialect.quote_all(names, "s."), ' ', list_->entries(), ") s");
    if (!with_null_.empty() || keyless || !dialect.syntax.has_row_membership)
      return cat("exists (select 1 ", entries, " where ", dialect.rows_equal(joined), ')');
    return cat('(', dialect.quote_all(names, "t."), ") in (select ", dialect.quote_all(names, "s."), ' ',
               list_->entries(), ')');
  }

  const ChangeTableSettings& settings_;
  SqlSource* source_ = nullptr;
  Schema logged_;
  std::unique_ptr<ChangeList> list_;
  /// The columns in which a listed key is NULL.
  std::set<std::string> with_null_;
};

class ChangeTable final : public Method {
 public:
  ChangeTable(const Setting& table, const FeedOutline& feed)
      : Method(table), settings_{.table = text_of(table, "table"), .sequence = text_of(table, "sequence")} {
    require_database(table, feed);
    if (const Setting* name = table.find("table")) name->located([&] { TableName::parse(settings_.table); });
    if (settings_.sequence.empty()) {
      reject_if_set(table, {"safety_lower"}, "goes with `sequence`. The entries of triggers need no overlap");
      if (!feed.source.query.empty())
        table.reject("triggers need a source with `table`. For a query, name a change table and its `sequence`");
      if (!feed.source.tables.empty())
        reject_if_set(table, {"table"}, "would be shared by all feeds of the pattern. Leave it out");
      return;
    }
    required(table, "table");
    if (const Setting* safety = table.find("safety_lower")) {
      settings_.safety_is_span = safety->form == Setting::Form::text;
      settings_.safety_lower = safety->form == Setting::Form::text ? safety->duration() : safety->count();
    }
  }

  MethodMeaning meaning(const RowRules& /*rules*/) const override {
    return {
        .number = 6, .safety_lower = settings_.safety_lower, .table = settings_.table, .sequence = settings_.sequence};
  }
  std::unique_ptr<Read> read(const Batch& /*batch*/) const override {
    return std::make_unique<ListedKeysRead>(settings_);
  }
  void require_fitting(const RowRules& rules, const Schema& columns) const override {
    require_distinct_keys(rules, columns);
    if (!columns.empty()) require_unmasked_identity(rules, columns);
  }

  void check(const FeedOutline& feed, const Schema& /*columns*/, Names& notes) const override {
    SqlSource source(feed.source);
    if (!uses_triggers()) {
      const std::string table = source.dialect().quote(TableName::parse(settings_.table));
      require_column(source.snapshot().describe(table), settings_.sequence, "`sequence`");
      return;
    }
    const Triggers::Standing standing = triggers(feed, source)->inspect(source.snapshot());
    if (!standing.flaw.empty())
      throw_fault(standing.flaw, ". Run `anydelta trigger install ", printable(feed.name), '`');
    if (standing.unguarded) notes.push_back(Triggers::unguarded_warning(feed.name));
  }

  /// The source's table may have been dropped, or renamed with its triggers on it. So all goes by the shadow's name.
  void uninstall(const FeedOutline& feed, FeedRecord& /*stored*/, bool /*purge*/, Names& done) const override {
    if (!uses_triggers()) return;
    const auto database = connect_to_write(feed.source);
    const std::vector<TableName> tables = tables_beside(*database, TableName::parse(feed.source.table));
    for (const TableName& shadow : possible_shadows(feed, tables)) {
      const auto over = [&](const TableName& table) { return Triggers(database->dialect(), table, shadow, {}); };
      const auto source =
          std::ranges::find_if(tables, [&](const TableName& table) { return over(table).stand_on_source(*database); });
      const Triggers found = over(source != tables.end() ? *source : shadow);
      if (source == tables.end() && !database->has_table(shadow) && !database->has_table(found.mark())) continue;
      found.remove(*database);
      done.push_back("removed the triggers and their table " + printable(shadow.text()));
    }
  }

  bool uses_triggers() const override { return settings_.sequence.empty(); }
  std::unique_ptr<Triggers> triggers(const FeedOutline& feed, SqlSource& source) const override {
    require_unmasked_identity(feed.rules, source.describe().value());
    return std::make_unique<Triggers>(
        triggers_for(source, feed.name, settings_, feed.rules, source.describe().value()));
  }

 private:
  /// The default name comes from the table's own spelling, which may differ in letter case from the setting.
  std::vector<TableName> possible_shadows(const FeedOutline& feed, const std::vector<TableName>& tables) const {
    if (!settings_.table.empty()) return {TableName::parse(settings_.table)};
    const TableName source = TableName::parse(feed.source.table);
    std::vector<TableName> shadows;
    for (const TableName& table : tables) {
      if (table.table == source.table) return {Triggers::default_shadow(table, feed.name)};
      if (fold_name(table.table) == fold_name(source.table))
        shadows.push_back(Triggers::default_shadow(table, feed.name));
    }
    shadows.push_back(Triggers::default_shadow(source, feed.name));
    return shadows;
  }

  ChangeTableSettings settings_;
};

}  // namespace

MethodKind change_table_kind() {
  return {.name = "change_table",
          .settings = {"safety_lower", "reconcile_every", "table", "sequence"},
          .make = make_method<ChangeTable>};
}

}  // namespace anydelta
