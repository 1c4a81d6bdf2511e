#pragma once

#include <map>
#include <set>

#include "targets/table/table_design.h"

namespace anydelta {

/// Sums and row counts by group, for `additive`.
class GroupSums {
 public:
  explicit GroupSums(const TableDesign& design) : design_(&design) {}

  /// `sign` is 1 for a row that comes and -1 for one that goes.
  void add(Cells row, int sign);
  size_t size() const { return groups_.size(); }
  /// Hands out the groups whose sums or count moved, as rows of the design, and forgets all.
  void drain(const std::function<void(Cells)>& emit);

 private:
  const TableDesign* design_;
  std::map<std::string, Names> groups_;
};

/// Writes one shipment into a prepared table, inside the caller's transaction. Changes go to a staging table in bulk
/// and are applied by set-based SQL, so memory does not grow with their number.
class TableWriter {
 public:
  /// Creates the staging tables, which in some databases must precede the transaction.
  TableWriter(Database& database, Table& table, const TargetSettings& settings);

  /// Into an empty table.
  void load(const Shipment& image);
  void apply(const Shipment& changes);
  /// Applies changes that the table has taken before, without any counting twice.
  void repeat(const Shipment& changes);
  /// Call after the commit.
  void drop_stages();

 private:
  /// Which of the matched columns are NULL. Rows are joined pattern by pattern, so that each join is a plain equality.
  using NullPattern = std::vector<bool>;
  using Assignments = std::vector<std::pair<std::string, std::string>>;

  void append_history(const Shipment& shipment);
  void apply_sums(const Shipment& shipment);
  void apply_keyless(const Shipment& shipment);
  void apply_keyed(const Shipment& shipment, bool repeating);
  /// The change as a row of the table.
  Cells row_of(const Change& change, const Shipment& shipment);
  void fill_stage(const std::function<void(const std::function<void(Cells, int64_t)>&)>& rows);
  std::string matching(const NullPattern& pattern) const;
  std::string marked(std::string_view test, Operation operation) const;
  void insert_staged(const std::string& condition);
  void insert_unmatched(const std::string& condition);
  int64_t update_matched(const std::string& condition, const Assignments& set);
  Assignments assignments(bool adding) const;

  Database& database_;
  const Dialect& dialect_;
  Table& table_;
  const TargetSettings& settings_;
  Names names_;
  Schema stage_columns_;
  std::string stage_;
  std::string survivors_;
  std::set<NullPattern> patterns_;
  Row row_;
};

}  // namespace anydelta
