#include "rows/covering.h"
#include "rows_fixture.h"

namespace anydelta::data_path {
namespace {

constexpr std::string_view kTestedColumns = "n:int,t,d:date";

/// The `t` of each row that the condition accepts.
std::string accepted_by(std::string_view where) {
  LinesReader reader(kTestedColumns, {"2,a,2025-03-01", "10,B,2025-12-31", "~,it's,~", "-1,~,2024-02-29"});
  const Predicate bound = Predicate::parse(where).bind(reader.header()->columns);
  Names accepted;
  for_each_row(reader, [&](Cells cells) {
    if (bound.accepts(cells)) accepted.emplace_back(cells[1].value_or("~"));
  });
  return join(accepted, " ");
}

TEST(Where, ComparesNumbersAndDatesByValueAndTextBytewise) {
  EXPECT_EQ(accepted_by(" "), "a B it's ~");
  EXPECT_EQ(accepted_by("n > 2"), "B");
  EXPECT_EQ(accepted_by("n >= 2.0"), "a B");
  EXPECT_EQ(accepted_by("n < 1.5"), "~");
  EXPECT_EQ(accepted_by("n BETWEEN -1 AND 2"), "a ~");
  EXPECT_EQ(accepted_by("d <= '20250301'"), "a ~");
  EXPECT_EQ(accepted_by("t < 'a'"), "B");
  EXPECT_EQ(accepted_by(R"("T" in ('b', 'it''s'))"), "it's");
}

TEST(Where, NotBindsTighterThanAndAndAndTighterThanOr) {
  EXPECT_EQ(accepted_by("n = 2 or n = 10 and t = 'x'"), "a");
  EXPECT_EQ(accepted_by("(n = 2 or n = 10) and t = 'B'"), "B");
  EXPECT_EQ(accepted_by("not n = 2 and t = 'B'"), "B");
}

TEST(Where, AComparisonWithNullIsNeitherTrueNorFalse) {
  EXPECT_EQ(accepted_by("n <> 2"), "B ~");
  EXPECT_EQ(accepted_by("n not in (2, 10)"), "~");
  EXPECT_EQ(accepted_by("n = 2 or not n = 2"), "a B ~");
  EXPECT_EQ(accepted_by("not (n = 2 and t = 'a')"), "B it's ~");
  EXPECT_EQ(accepted_by("n is null"), "it's");
  EXPECT_EQ(accepted_by("t is not null"), "a B it's");
}

TEST(Where, MistakesArePointedAt) {
  EXPECT_ERROR(accepted_by("n = 1 t = 'a'"), R"(expected `and`, `or` or the end at "t = 'a'")");
  EXPECT_ERROR(accepted_by("t = 'a"), "expected a closing quote");
  EXPECT_ERROR(accepted_by("n in (1"), "expected `)` at the end");
  EXPECT_ERROR(accepted_by("t = 1"), "Write '1' in quotes");
  EXPECT_ERROR(accepted_by("d = '2025-02-30'"), R"(is no value for the column "d")");
  EXPECT_ERROR(accepted_by("nn = 1"), R"(The nearest is "n")");
}

TEST(Where, NestingIsLimited) {
  const auto nested = [](size_t depth) { return cat(std::string(depth, '('), "n = 2", std::string(depth, ')')); };
  EXPECT_EQ(accepted_by(nested(100)), "a");
  EXPECT_ERROR(accepted_by(nested(101)), "at most 100 levels of nesting");
}

std::string covering_of(std::string_view where, const Names& retyped = {}, bool verbatim = false) {
  const auto spell = [](const Column& column, const Predicate& bound, bool negated) {
    constexpr std::array signs{"=", "<>", "<", "<=", ">", ">="};
    return cat(column.name, signs.at(comparison_of(bound.test, negated)), bound.literals.at(0).text);
  };
  return covering_condition(Predicate::parse(where), schema_of(kTestedColumns), retyped, verbatim, spell);
}

TEST(CoveringCondition, PushesNegationsToTheLeaves) {
  EXPECT_EQ(covering_of("not (n < 01 or n >= 5)"), "(n>=1 and n<5)");
  EXPECT_EQ(covering_of("n not between 1 and 5"), "(n<1 or n>5)");
}

TEST(CoveringCondition, LeavesOutWhatASourceCouldReadDifferentlyAndNeverNarrows) {
  EXPECT_EQ(covering_of("n = 1 and t = 'a'"), "(n=1 and t=a)");
  EXPECT_EQ(covering_of("n = 1 and t < 'a' and t <> 'b' and t = '' and d is null"), "n=1");
  EXPECT_EQ(covering_of("n = 1 or t < 'a'"), "");
  EXPECT_EQ(covering_of("not (n = 1 and t = 'a')"), "");
  EXPECT_EQ(covering_of("n = 1 and t = 'a'", {"N"}), "t=a");
  EXPECT_EQ(covering_of("n = 1 or t < 'a'", {"N"}, true), "(n=1 or t<a)");
}

}  // namespace
}  // namespace anydelta::data_path
