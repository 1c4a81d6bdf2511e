#pragma once

#include "targets/table/table.h"

namespace anydelta {

/// The parts from which a mode builds the statements that write one shipment to a table in a cluster.
class ClusterSql {
 public:
  ClusterSql(Database& database, const TargetSettings& settings, const Shipment& shipment);

  /// Over `changes`, whose columns `FeedRows` describes: a column of the row as it is, or as it was last.
  static std::string latest(size_t column) { return cat("if(op = 'D', b", column, ", a", column, ')'); }
  /// Each change as the row that goes, with `side` -1, and the row that comes; and a column of that row.
  static std::string both_sides(const std::string& relation) {
    return cat(relation, " c join (values -1, 1) v (side) on op <> if(side < 0, 'I', 'D')");
  }
  static std::string of_side(size_t column) { return cat("if(side < 0, b", column, ", a", column, ')'); }
  /// Each of the changes as often as its column `count` says.
  std::string repeated(std::string_view count) const;
  Names each_column(const std::function<std::string(size_t)>& value) const;
  /// A query that gives `values` and then `added` as the table's columns, followed by `_anydelta_op`.
  std::string select(Names values, const Names& added, const std::string& from,
                     std::string_view operation = "op") const;
  /// Text that is equal for rows that match, NULLs included. Trino cannot hash-join on `is not distinct from`.
  std::string match(std::string_view prefix) const;

  /// The mode's rows as a relation, and the starts of statements that write them. In a merge they are called `s`.
  std::string rows() const { return cat('(', table.settings().mode->cluster_rows(*this), ')'); }
  std::string insert() const { return table.insert_from(rows()); }
  std::string merge() const {
    return cat("merge into ", table.quoted_name(), " t using ", rows(), " s on ", match("t."), " = ", match("s."));
  }
  std::string then_update() const;
  std::string then_insert() const { return cat(" then insert (", table.names(), ") values (", table.names("s."), ')'); }

  Table table;
  Layout layout;
  std::string changes;
  std::string request;
  Micros time;
};

}  // namespace anydelta
