#include <array>

#include "rows/covering.h"
#include "sql/dialect.h"

namespace anydelta {

std::string covering_sql(const Predicate& predicate, const Schema& columns, const Names& retyped, bool verbatim,
                         const Dialect& dialect) {
  const auto spell = [&](const Column& column, const Predicate& bound, bool negated) -> std::string {
    // SQLite holds a decimal as a double.
    if (!verbatim && dialect.product == Product::sqlite && column.type.kind == Kind::decimal) return {};
    const std::string name = dialect.quote(column.name);
    if (bound.test == Predicate::Test::is_null) return name + (negated ? " is not null" : " is null");
    Names values;
    for (const auto& literal : bound.literals) values.push_back(dialect.literal(literal.text, column.type));
    if (values.size() > 1) return cat(name, negated ? " not in (" : " in (", join(values), ')');
    constexpr std::array signs{" = ", " <> ", " < ", " <= ", " > ", " >= "};
    return cat(name, signs.at(comparison_of(bound.test, negated)), values.front());
  };
  return covering_condition(predicate, columns, retyped, verbatim, spell);
}

}  // namespace anydelta
