#pragma once

#include "sql/steward.h"
#include "targets/modes/mode.h"
#include "targets/presentation.h"
#include "targets/table/column_limits.h"
#include "targets/table/load_stamp.h"

namespace anydelta {

/// Throws if the table is one to which changes cannot be written exactly once.
TableRules rules_for_writing(Database& database, const TableName& table, const TargetSettings& settings);

/// A design as one database holds it.
class Table {
 public:
  Table(Database& database, const TargetSettings& settings, TableDesign design);

  const Dialect& dialect() const { return dialect_; }
  const TableSteward& steward() const { return dialect_.steward(); }
  const TargetSettings& settings() const { return settings_; }
  const TableDesign& design() const { return design_; }
  const Schema& columns() const { return columns_; }
  bool is_sum(size_t column) const { return settings_.mode->holds_sums && column >= design_.matched.size(); }
  const TableName& name() const { return name_; }
  /// Quoted names: of the table, one column, a column that the mode adds, and all columns.
  const std::string& quoted_name() const { return quoted_; }
  std::string quoted(size_t column) const { return dialect_.quote(columns_[column].name); }
  std::string added(std::string_view name) const { return quoted(require_column(design_.columns, name, "the mode")); }
  std::string names(std::string_view prefix = "") const { return dialect_.quote_all(column_names(columns_), prefix); }
  /// The table's name as an update must give it.
  std::string updated_name() const { return rules_.strictly + quoted_; }
  /// The start of an insert, up to its rows.
  std::string insert_into(const Names& columns) const;
  /// Inserts the columns that the database does not compute, and the stamp.
  std::string insert_from(const std::string& relation, std::string_view prefix = "") const;
  std::string delete_request(const std::string& number) const {
    return cat("delete from ", quoted_, " where ", added("_request"), " = ", number);
  }
  /// Throws if the rows that `earlier` wrote have another key, or lack a sum.
  void require_same_grain(const Table& earlier) const;
  /// Every row on its way to the table passes through here. Valid until the next call.
  Cells present(Cells cells);
  /// For the feed's columns, once the table is inspected or prepared. The database must outlive them.
  ValueChecks value_checks(const Layout& layout) const;

  /// Learns the spelling and the limits of the existing table's columns, and returns them all.
  Schema inspect();
  bool has_all_columns();
  /// What its owner has made of the table. A new one has no rules.
  const TableRules& rules() const { return rules_; }
  void learn_rules() { rules_ = rules_for_writing(database_, name_, settings_); }
  bool is_computed(size_t column) const { return lists_column(rules_.computed, columns_[column].name); }
  /// The names of all columns of the prepared table, its owner's too.
  Names all_names() const;
  bool is_new() const { return is_new_; }
  bool has_rows() const;
  /// Deletes all rows. Throws if that would reach into other tables.
  void clear();
  /// Whether each row has a key of its own and others refer to it, so that a rebuild must leave it in place.
  bool keeps_rows_in_place() const;
  LoadStamp& stamp() { return stamp_; }

  /// Makes a table of the `earlier` position fit for the `later` one, and keeps what others have built on it.
  void reshape(const Position& earlier, const Position& later, bool is_empty);
  /// Widens the columns that would alter values, where that loses nothing.
  void widen_for_resend();

  /// Widens each column that held all values of the source's type under `earlier`, and does not hold those of today's.
  void follow_native_types(const Layout& earlier);
  /// Creates the table, or adds and widens columns. Safe to repeat, as some databases commit such steps at once.
  /// `earlier` is the layout under which the rows were written, unless they are about to be replaced.
  void prepare(const std::optional<Layout>& earlier, bool adopting);
  /// After `prepare`: turns a column into a large object if the shipment has a value that needs one.
  void make_room(const Shipment& shipment);
  /// Gives old rows the blank of each column that is new since `earlier`.
  void fill_new_columns(const Layout& earlier);
  /// Loading is faster before the index is there. Does nothing unless `prepare` created the table.
  void index_if_new();
  /// Replaces anydelta's index if a key that has passed `present` is too long for it.
  void make_room_for_long_keys();
  /// The last step before the commit.
  void finish();

 private:
  /// Unset unless the column can have the type that it has in the source.
  NativeType usable_native_type(size_t column) const;
  bool is_held_natively(size_t column) const;
  Schema describe_natively() const;
  void create();
  /// For the list of a new table's columns, with a comma first.
  Schema indexed_columns() const;
  std::string declare_indexes();
  std::string name_key_index();
  void index_key();
  void drop_index(const std::string& index);
  /// Runs a step that alters the table, and adds the way out to its error.
  void alter(std::string_view purpose, const std::function<void()>& step);
  void retype(const TableSteward::Retyping& change);
  void drop_leftovers(const Position& earlier, const Position& later);
  void follow_types(const Table& earlier, const Schema& actual);
  /// Returns whether it has altered the column.
  bool widen(size_t column, const Type& earlier, const Type& held);
  void require_bytewise_matching();
  void require_exact_column(const Column& column, const Schema& actual) const;

  Database& database_;
  const Dialect& dialect_ = database_.dialect();
  const TargetSettings& settings_;
  TableName name_ = TableName::parse(settings_.place);
  std::string quoted_ = dialect_.quote(name_);
  TableDesign design_;
  Presentation presentation_;
  Schema columns_ = presentation_.columns();
  std::vector<ColumnLimits> limits_ = std::vector<ColumnLimits>(columns_.size());
  LoadStamp stamp_{database_, settings_, columns_};
  TableRules rules_;
  /// The columns of `TableRules::numbered`, and the longest column of a key that the usual index cannot hold.
  std::vector<size_t> numbered_;
  std::optional<size_t> long_key_;
  Names before_commit_;
  bool is_new_ = false;
  bool lacks_index_ = false;
};

/// Undoes the step if the database refuses its data, and returns the refusal.
std::optional<RefusedData> try_step(Database& database, const std::string& savepoint,
                                    const std::function<void()>& step);
bool holds_any_row(Database& database, const std::string& quoted_table);
/// Whether a column of type `held` keeps each value of `wanted` as it is. One that is too large is an error there
/// anyway.
bool keeps_exactly(const Type& held, const Type& wanted, const Dialect& dialect);
std::string declare_columns(const Dialect& dialect, const Schema& columns, const std::vector<size_t>& indexed);

}  // namespace anydelta
