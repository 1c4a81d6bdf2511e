#include "rows/covering.h"

#include <algorithm>

namespace anydelta {
namespace {

using Test = Predicate::Test;

struct Translator {
  const Schema& columns;
  const Names& retyped;
  bool verbatim;
  const SpellTest& spell;

  /// Negations are pushed down to the leaves, where it is known whether leaving a test out lets more rows through.
  std::string translate(const Predicate& predicate, bool negated) const {
    if (predicate.test == Test::negation) return translate(predicate.parts.front(), !negated);
    if (predicate.test > Test::negation) return leaf(predicate, negated);
    const bool all = (predicate.test == Test::all) != negated;
    Names parts;
    for (const Predicate& part : predicate.parts) {
      std::string sql = translate(part, negated);
      if (sql.empty() && !all) return {};
      if (!sql.empty()) parts.push_back(std::move(sql));
    }
    return parts.size() > 1 ? cat('(', join(parts, all ? " and " : " or "), ')') : join(parts);
  }

  bool reads_alike(const Predicate& bound, bool negated) const {
    const bool equality = bound.test == Test::in && !negated;
    switch (bound.type.kind) {
      case Kind::text:
        // Under any collation, equal bytes are equal. Oracle has no empty text.
        return (equality || bound.test == Test::is_null) &&
               std::ranges::none_of(bound.literals, [](const auto& literal) {
                 return literal.text.empty() || literal.text.find('\0') != std::string::npos;
               });
      case Kind::integer:
      case Kind::decimal:
        return true;
      case Kind::date:
      case Kind::timestamp:
        // Zero dates are NULL here but not in MySQL or HANA, and a finer literal would be rounded.
        return bound.test != Test::is_null && std::ranges::all_of(bound.literals, [](const auto& literal) {
                 return literal.text.size() <= std::string_view("2025-03-01T08:30:00.123456").size();
               });
      default:
        return false;
    }
  }

  std::string leaf(const Predicate& predicate, bool negated) const {
    if (!verbatim && lists_column(retyped, predicate.column)) return {};
    const Predicate bound = predicate.bind(columns);
    const Column& column = columns[bound.index];
    if (column.spelled_out || (!verbatim && !reads_alike(bound, negated))) return {};
    return spell(column, bound, negated);
  }
};

}  // namespace

std::string covering_condition(const Predicate& predicate, const Schema& columns, const Names& retyped, bool verbatim,
                               const SpellTest& spell) {
  return Translator{.columns = columns, .retyped = retyped, .verbatim = verbatim, .spell = spell}.translate(predicate,
                                                                                                            false);
}

size_t comparison_of(Test test, bool negated) {
  switch (test) {
    case Test::less:
      return negated ? 5 : 2;
    case Test::at_most:
      return negated ? 4 : 3;
    case Test::greater:
      return negated ? 3 : 4;
    case Test::at_least:
      return negated ? 2 : 5;
    default:
      return negated ? 1 : 0;
  }
}

}  // namespace anydelta
