#pragma once

#include <map>

#include "sql/database.h"
#include "targets/presentation.h"

namespace anydelta {

/// The table that a mode needs for a feed's layout.
struct TableDesign {
  TableDesign(const TargetSettings& settings, const Layout& layout);

  /// The columns before `rename`, `date_format` and the database have had their say.
  Schema columns;
  /// Those by which rows are found: the key, the group, or all of a keyless row.
  std::vector<size_t> matched;
  /// A mirror whose rows have no key.
  bool keyless = false;
  /// For `additive`: which of the feed's columns are the groups, and then the sums.
  std::vector<size_t> sources;
};

/// A design as one database holds it.
class Table {
 public:
  Table(Database& database, const TargetSettings& settings, const Layout& layout);

  const TableDesign& design() const { return design_; }
  const Schema& columns() const { return columns_; }
  const std::string& quoted_name() const { return quoted_; }
  /// The quoted name of a column that the mode adds.
  std::string added(const std::string& column) const;
  /// Throws for a value that a prepared table would round.
  Cells present(Cells cells);

  /// Creates the table, or adds and widens columns. Safe to repeat, as some databases commit such steps at once.
  /// `earlier` is the layout under which the rows were written, unless they are about to be replaced.
  void prepare(const std::optional<Layout>& earlier, bool adopting);
  /// Gives old rows the blank of each column that is new since `earlier`.
  void fill_new_columns(const Layout& earlier);
  /// Loading is faster before the index is there. Does nothing unless `prepare` created the table.
  void index_if_new();

 private:
  void create();
  void take_spelling(const Schema& actual);
  void follow_types(const Table& earlier, const Schema& actual);
  void widen(size_t column, const Type& earlier);
  void require_bytewise_matching();
  void require_exact_column(const Column& column, const Schema& actual) const;

  Database& database_;
  const Dialect& dialect_;
  const TargetSettings& settings_;
  TableName name_;
  std::string quoted_;
  TableDesign design_;
  Presentation presentation_;
  Schema columns_;
  /// By index: the columns, as their owner made them, that hold only some values of their type.
  std::map<size_t, Column> narrow_;
  bool lacks_index_ = false;
};

/// The condition for what `Target::expire` drops.
std::string expired_rows(const Dialect& dialect, const TargetSettings& settings, int64_t last, Micros time);
std::string declare_columns(const Dialect& dialect, const Schema& columns, const std::vector<size_t>& indexed);

}  // namespace anydelta
