// Reads the rows whose keys a table lists. A listed key that has no row is a delete.
#include <algorithm>
#include <set>

#include "methods/change_list.h"
#include "sql/image_tables.h"

namespace anydelta {
namespace {

/// The keys are held in memory.
constexpr size_t kMostKeys = 2'000'000;

class ChangeTable final : public Method {
 public:
  explicit ChangeTable(DeltaSettings settings) : settings_(std::move(settings)) {}

  ReadPlan plan(const ReadContext& context) override {
    source_ = &dynamic_cast<SqlSource&>(*context.source);
    const Schema selected = source_->columns_of(context.everything);
    logged_ = identifying_columns(*context.rules, selected);
    list_ = settings_.sequence.empty() ? open_shadow_table(*source_, triggers_for(*source_, context.feed->name,
                                                                                  settings_, *context.rules, selected))
                                       : open_pointer_table(*source_, settings_);
    const std::string flaw = list_->open(context.state);
    std::string reason = context.doubt.empty() ? reconcile_reason(settings_, context) : context.doubt;
    if (reason.empty()) reason = flaw;
    Scope scope{.reach = Scope::Reach::identities};
    if (reason.empty()) reason = read_keys(*context.layout, scope.identities);
    if (!reason.empty()) return full_read(reason);
    ReadPlan plan{.kind = "delta",
                  .reason = "a table lists the changed keys",
                  .selection_text = cat(list_->describe(), ": ", with_commas(scope.identities.size()))};
    plan.selection.sql_condition = scope.identities.empty() ? "1 = 0" : is_listed(*context.rules);
    plan.scope = std::move(scope);
    return plan;
  }

  void finish(Request& request, const DataFolder& /*data_folder*/) override { list_->finish(request); }

  void after_commit(const Request& /*request*/) override { list_->after_commit(); }

 private:
  /// Returns why a full read is better, if it is.
  std::string read_keys(const Layout& layout, Names& identities) {
    const Dialect& dialect = source_->dialect();
    // The rows are read after the keys, so where there is no snapshot they are no older.
    const std::string keys = cat("select ", dialect.quote_all(column_names(logged_), "s."), ", 0 ", list_->entries());
    const auto reader = source_->snapshot().query(typed_like(dialect, logged_, source_->rows_of({}, "1 = 0"), keys),
                                                  {.origin = list_->describe()});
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
        has_null_ = has_null_ || !cells[i];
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
    if (joined.empty()) return "1 = 1";
    const Names names = column_names(joined);
    const std::string entries = cat("from (select ", dialect.quote_all(names, "s."), ' ', list_->entries(), ") s");
    if (has_null_ || keyless || !dialect.syntax.has_row_membership)
      return cat("exists (select 1 ", entries, " where ", dialect.rows_equal(joined), ')');
    return cat('(', dialect.quote_all(names, "t."), ") in (select ", dialect.quote_all(names, "s."), ' ',
               list_->entries(), ')');
  }

  DeltaSettings settings_;
  SqlSource* source_ = nullptr;
  Schema logged_;
  std::unique_ptr<ChangeList> list_;
  bool has_null_ = false;
};

}  // namespace

std::unique_ptr<Method> make_change_table_method(const DeltaSettings& settings) {
  return std::make_unique<ChangeTable>(settings);
}

}  // namespace anydelta
