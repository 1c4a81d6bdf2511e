#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rows/values.h"

namespace anydelta {

/// A `where` condition. NULL follows SQL: a comparison with it is neither true nor false. Text compares bytewise.
struct Predicate {
  enum class Test : uint8_t { all, any, negation, is_null, in, less, at_most, greater, at_least };
  struct Literal {
    std::string text;
    bool quoted = false;
  };

  Test test = Test::all;
  /// Of `all`, `any` and `negation`. `all` of nothing is true.
  std::vector<Predicate> parts;
  std::string column;
  std::vector<Literal> literals;
  /// Set by `bind`.
  size_t index = 0;
  Type type;

  /// Blank text gives the condition that is always true. Throws a usage error that points at the mistake.
  static Predicate parse(std::string_view text);
  static Predicate compare(std::string column, Test test, std::string value);
  static Predicate combine(Test test, std::vector<Predicate> parts);

  bool is_trivial() const { return test == Test::all && parts.empty(); }
  void collect_columns(Names& out) const;
  /// Resolves the columns, and turns each literal into canonical text of its column's type.
  Predicate bind(const Schema& schema) const;
  /// Only on the result of `bind`. Columns past the last cell are NULL.
  bool accepts(Cells cells) const;
};

}  // namespace anydelta
