#pragma once

#include <vector>

#include "sql/dialect.h"
#include "sql/mysql/binlog/columns.h"

namespace anydelta::binlog {

/// A table whose changes InnoDB passes on by a foreign key, directly or through others, without logging the result.
struct CascadeSource {
  TableName table;
  bool by_delete = false;
  /// With system versioning, a delete is logged as an update.
  bool by_any_update = false;
  /// The places of the columns whose update is passed on.
  std::vector<size_t> by_update;
};

/// What the decoder must know of a table. The binlog itself does not even name the columns.
struct TableDefinition {
  TableName name;
  std::vector<ColumnSpelling> columns;
  /// The places of the columns that the server computes.
  std::vector<size_t> generated;
  std::vector<CascadeSource> cascades;
};

/// A foreign key that changes its own table's rows.
struct ActingForeignKey {
  /// It has no schema if that is the child's.
  TableName parent;
  Names parent_columns;
  bool on_delete = false;
  bool on_update = false;
};

/// From `show create table`, since MariaDB's `information_schema` hides foreign keys from a user who may only read.
std::vector<ActingForeignKey> acting_foreign_keys(std::string_view create_table);

}  // namespace anydelta::binlog
