// A table that lists the keys of changed rows: our triggers' shadow table, or an application's own.
#pragma once

#include "methods/method.h"
#include "sources/sql/sql_source.h"
#include "sql/triggers.h"

namespace anydelta {

class ChangeList {
 public:
  virtual ~ChangeList() = default;
  /// Looks at the list in the source's snapshot. Returns why it may lack a change; empty if it is complete.
  virtual std::string open(const MethodState& state) = 0;
  /// "from … where …" for the entries that count, with the table called `s`.
  virtual std::string entries() const = 0;
  virtual std::string describe() const = 0;
  /// Notes in the state that the entries are read.
  virtual void finish(Request& request) = 0;
  virtual void after_commit() {}
};

std::unique_ptr<ChangeList> open_shadow_table(SqlSource& source, Triggers triggers);
std::unique_ptr<ChangeList> open_pointer_table(SqlSource& source, const DeltaSettings& settings);

/// The triggers that a feed needs. `selected` are the source's columns that it reads.
Triggers triggers_for(const SqlSource& source, const std::string& feed, const DeltaSettings& settings,
                      const RowRules& rules, const Schema& selected);
/// The key, or with none all columns that are compared.
Schema identifying_columns(const RowRules& rules, const Schema& selected);

}  // namespace anydelta
