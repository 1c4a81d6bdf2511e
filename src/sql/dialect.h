#pragma once

#include <string>
#include <string_view>

#include "rows/predicate.h"

namespace anydelta {

enum class Product : uint8_t { sqlite, postgres, mysql, hana, oracle, sql_server, other, trino };

/// One spelling for each product, in the order of `Product`. The last one given also serves those after it.
std::string pick(Product product, std::initializer_list<std::string_view> spellings);

/// `schema` may be empty, or hold a catalogue too.
struct TableName {
  Names schema;
  std::string table;

  /// Splits at dots outside double quotes. Each part is then taken exactly as spelled.
  static TableName parse(std::string_view text);
  /// The inverse of `parse`.
  std::string text() const;
};

/// All that differs between the SQL of one product and another.
struct Dialect {
  Product product;

  /// By what ODBC's SQL_DBMS_NAME says.
  static Dialect for_dbms(std::string_view name);

  std::string quote(std::string_view name) const;
  std::string quote(const TableName& name) const;
  std::string quote_all(const Names& names, std::string_view prefix = "") const;
  /// An expression for the column's whole value, and the same under its own name for a select list.
  std::string exactly(const Column& column, std::string_view prefix = "") const;
  std::string select_exactly(const Column& column) const;
  std::string remainder(const std::string& dividend, int64_t divisor) const;
  /// A canonical value as a constant.
  std::string literal(std::string_view value, const Type& type) const;
  std::string text(std::string_view value) const { return literal(value, {}); }

  /// A query for the time in UTC; empty if the database runs on this machine's clock, or is unknown.
  std::string clock_query() const;
  /// What a new session runs, and what then starts a transaction whose reads all see one state.
  Names session_setup() const;
  Names begin_snapshot() const;

  /// The type in which a target holds these values without loss; text where the product has nothing exact.
  Type stored_type(const Type& type) const;
  /// The declaration for a type that `stored_type` returned. Text compares bytewise.
  std::string declare(const Type& type, bool indexed) const;
  /// Whether creating and altering tables can be part of a transaction.
  bool has_transactional_ddl() const {
    return product == Product::sqlite || product == Product::postgres || product == Product::sql_server;
  }
  /// An empty table for this session with the columns of `select columns from table`.
  std::string create_temporary(const std::string& name, const std::string& columns, const std::string& table) const;
  /// The quoted name of what `create_temporary` made.
  std::string temporary_name(const std::string& name) const;
  std::string create_index(const TableName& table, const std::string& name, const Schema& columns, bool unique) const;
  std::string add_column(const TableName& table, const Column& column) const;
  /// Empty if the product needs no statement.
  std::string widen_column(const TableName& table, const Column& column, bool indexed) const;
  /// A query for the table's column types, in order and in the product's own words; empty if none is known.
  std::string declared_types(const TableName& table) const;
  /// MySQL's catalogue rows for the table's columns: a `from` with its `where`.
  std::string mysql_columns(const TableName& table) const;
  /// " from dual" and its like, for a select with no table.
  std::string from_nothing() const;

  /// In these the target is called `t` and the staging table `s`.
  std::string update_from(const std::string& target, const std::string& stage, const std::string& condition,
                          const std::vector<std::pair<std::string, std::string>>& assignments) const;
  std::string delete_using(const std::string& target, const std::string& stage, const std::string& condition) const;
  /// True where `t` and `s` agree in all these columns, NULLs included.
  std::string rows_equal(const Schema& columns) const;
  std::string exact_sum(const std::string& a, const std::string& b, const Type& type) const;
};

/// `covering_condition` in SQL.
std::string covering_sql(const Predicate& predicate, const Schema& columns, const Names& retyped, bool verbatim,
                         const Dialect& dialect);

constexpr Dialect kTrino{Product::trino};

}  // namespace anydelta
