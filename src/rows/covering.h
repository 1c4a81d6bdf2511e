#pragma once

#include <functional>

#include "rows/predicate.h"

namespace anydelta {

/// Spells one test of a column in a source's language; empty if it cannot. `bound` has canonical literals.
using SpellTest = std::function<std::string(const Column& column, const Predicate& bound, bool negated)>;

/// A condition, joined by `and` and `or`, that holds for at least the rows that `predicate` accepts; empty if that is
/// all rows. Unless `verbatim`, it leaves out what a collation, padding or rounding could read differently, and any
/// test of a column in `retyped`.
std::string covering_condition(const Predicate& predicate, const Schema& columns, const Names& retyped, bool verbatim,
                               const SpellTest& spell);

/// Which of `=`, `<>`, `<`, `<=`, `>`, `>=` a test of one literal means, counted from 0.
size_t comparison_of(Predicate::Test test, bool negated);

}  // namespace anydelta
