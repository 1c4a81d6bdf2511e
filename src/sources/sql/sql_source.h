#pragma once

#include "sources/source.h"
#include "sources/sql/snapshots.h"
#include "sources/sql/user_query.h"
#include "sql/registry.h"

namespace anydelta {

/// A table, view or query. Methods that work inside the database build their statements from its parts.
class SqlSource final : public Source {
 public:
  explicit SqlSource(SourceSettings settings);

  bool selects() const override { return true; }
  std::optional<Schema> describe() override { return columns_; }
  void keep_spelling(const Names& columns) override;
  void expect_columns(const Names& known) override;
  void confirm_reads() override;
  Names notes() const override { return notes_; }
  std::optional<Micros> clock() override { return clock_; }
  Names catalogue_key() override { return table_ ? snapshot().primary_key(table_.value()) : Names(); }
  std::vector<UniqueKey> unique_keys() override;
  std::string explain(const Selection& selection) override { return statement(selection, {}); }
  std::unique_ptr<Reader> read(const Selection& selection) override;

  const Dialect& dialect() const { return *dialect_; }
  /// Unset for a query.
  const std::optional<TableName>& table() const { return table_; }
  /// The read-only session in which all reads see one state.
  Database& snapshot() { return *database_; }
  /// Lets go of the snapshot and its locks. Nothing may be read until another is begun.
  void end_snapshot() { database_->commit(); }
  /// `fix`, if any, runs before anything is read in it, and may choose what it sees.
  void begin_snapshot(const std::function<void(Database&)>& fix);
  bool keeps_server_spelling() const { return settings_.server_spelling; }
  /// Ends the snapshot, whose locks could block the writer, and returns a session that may write.
  std::unique_ptr<Database> switch_to_writing(const std::string& owner);

  /// What a transaction of that session runs first, in order to see and spell rows as the snapshot does.
  Names transaction_setup() const;

  /// Throws if the user may not read one of them.
  Schema columns_of(const Selection& selection) const;
  /// "from … where …" for the selected rows.
  std::string rows_of(const Selection& selection, const std::string& extra = {}) const;
  /// What a result's header holds besides its columns.
  Header origin() const;

 private:
  TableName find_table(const TableName& wanted);
  bool may_hide_columns();
  void describe_columns();
  std::string rows_in(const std::string& relation, const Selection& selection, const std::string& extra) const;
  std::string prologue() const { return query_ ? query_->prologue() : ""; }
  std::string statement(const Selection& selection, const std::string& extra) const;
  Names key_ranges();

  SourceSettings settings_;
  std::shared_ptr<Database> database_;
  DialectPtr dialect_;
  std::optional<Micros> clock_;
  std::optional<TableName> table_;
  std::optional<UserQuery> query_;
  /// Without an alias.
  std::string relation_;
  std::string origin_;
  Schema columns_;
  Names notes_;
  /// Those of `columns_` that the user has no right to.
  Names denied_;
};

/// Reads the queries side by side, each in its own session and each retried by itself, and yields their rows in order.
std::unique_ptr<Reader> read_packages(const SourceSettings& settings, Names queries, const Header& header);

}  // namespace anydelta
