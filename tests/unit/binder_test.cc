#include "rows_fixture.h"

namespace anydelta::data_path {
namespace {

class Binding : public testing::Test {
 protected:
  /// One full read. Returns its rows in the feed's columns; one that leaves the feed is marked with a minus.
  Lines read(std::string_view columns, const Lines& lines = {}) {
    LinesReader reader(columns, lines);
    Binder binder(rules, layout, types_edited);
    binder.open(reader.header(), inspection);
    const Inbound inbound = binder.stream(reader);
    Lines rows;
    Row row;
    while (const auto chunk = inbound()) {
      const auto prepared = chunk->prepare();
      fingerprints.assign(prepared.begin(), prepared.end());
      for (size_t i = 0; i < prepared.size(); ++i) {
        const RowMode mode = chunk->read(i, row);
        if (mode != RowMode::skip) rows.push_back(cat(mode == RowMode::leave ? "-" : "", line_of(row.cells())));
      }
    }
    binder.close(true);
    layout = binder.layout();
    notes = binder.notes();
    gained_columns = binder.gained_columns();
    return rows;
  }

  RowRules rules{.key = {"id"}};
  Inspection inspection;
  bool types_edited = false;
  Layout layout;
  Names notes;
  bool gained_columns = false;
  std::vector<Fingerprint> fingerprints;
};

TEST_F(Binding, ColumnsMatchByNameAndKeepTheirFirstSpellingAndOrder) {
  read("Id,Größe");
  EXPECT_EQ(read(" GRÖßE ,ID", {"big,1"}), (Lines{"1,big"}));
  EXPECT_EQ(column_names(layout.columns), (Names{"Id", "Größe"}));
  EXPECT_EQ(notes, Names());
}

TEST_F(Binding, ColumnsComeGoAndReturn) {
  read("id,a,n:int");
  EXPECT_EQ(read("b,id", {"x,1"}), (Lines{"1,,~,x"}));
  EXPECT_EQ(notes, (Names{R"(the column "b" is new)", R"(the column "a" is gone)", R"(the column "n" is gone)"}));
  EXPECT_TRUE(gained_columns);
  read("b,id");
  EXPECT_EQ(notes, Names());
  EXPECT_FALSE(gained_columns);
  EXPECT_EQ(read("id,a,b", {"1,y,x"}), (Lines{"1,y,~,x"}));
  EXPECT_EQ(notes, (Names{R"(the column "a" is back)"}));
  EXPECT_TRUE(gained_columns);
}

TEST_F(Binding, WithoutEvolutionAChangeOfColumnsStopsIt) {
  rules.evolve = false;
  read("id,a");
  EXPECT_ERROR(read("id,a,b"), R"("b" is new, and `on_schema_change` is "fail")");
  EXPECT_ERROR(read("id"), R"("a" is gone, and `on_schema_change` is "fail")");
}

TEST_F(Binding, AWiderTypeIsTakenAndAnotherNeedsAnEdit) {
  read("id,n:decimal(5)");
  read("id,n:decimal(9)");
  EXPECT_EQ(notes, (Names{R"(the column "n" changed from decimal(5,0) to decimal(9,0))"}));
  read("id,n:decimal(3)");
  EXPECT_EQ(type_name(layout.columns[1].type), "decimal(9,0)");
  EXPECT_ERROR(read("id,n:date"), "changed from decimal(9,0) to date. Say in `types`");
  types_edited = true;
  read("id,n:date");
  EXPECT_EQ(layout.columns[1].type.kind, Kind::date);
}

TEST_F(Binding, OnlyOtherKeyColumnsAreANewKey) {
  rules.key = {"a", "b"};
  read("a,b");
  rules.key = {"b", "a"};
  read("a,b");
  EXPECT_EQ(layout.key, (std::vector<size_t>{0, 1}));
  EXPECT_EQ(notes, Names());
  rules.key = {"b"};
  read("a,b");
  EXPECT_EQ(notes, (Names{"the key changed; targets that match rows by key need `anydelta resend`"}));
}

TEST_F(Binding, TypesMakeValuesCanonicalAndNameAMisfit) {
  rules.types = {{"n", parse_type("decimal(9,2)")}, {"d", parse_type("date")}};
  EXPECT_EQ(read("id,n,d", {"007,12.50-,20250301", "8,,00000000"}), (Lines{"007,-12.5,2025-03-01", "8,~,~"}));
  EXPECT_ERROR(read("id,n,d", {"1,1,", "2,1.234,"}), R"(source, row 2, column "n": "1.234" does not fit)");
}

TEST_F(Binding, WhereTestsTypedValuesAlsoOfAColumnThatIsLeftOut) {
  rules.types = {{"n", parse_type("int")}};
  rules.exclude = {"n"};
  rules.where = "n > 9";
  EXPECT_EQ(read("id,n", {"1,10", "2,9", "3,"}), (Lines{"1"}));
  inspection.partial = true;
  EXPECT_EQ(read("id,n", {"1,10", "2,9"}), (Lines{"1", "-2"}));
}

TEST_F(Binding, FingerprintsCoverWhatDecidesTheStoredRow) {
  rules.ignore = {"stamp"};
  read("id,a,stamp", {"1,x,noon", "1,x,night", "1,y,noon"});
  EXPECT_EQ(fingerprints[0], fingerprints[1]);
  EXPECT_NE(fingerprints[0], fingerprints[2]);
  const Fingerprint earlier = fingerprints[0];
  read("a,id,stamp", {"1,x,noon"});
  EXPECT_NE(fingerprints[0], earlier);
  rules.where = "stamp = 'noon'";
  read("id,a,stamp", {"1,x,noon", "1,x,night"});
  EXPECT_NE(fingerprints[0], fingerprints[1]);
}

TEST_F(Binding, MistakesInTheSettingsAreNamed) {
  EXPECT_ERROR(read("idx,a"), R"(`key` names the column "id", which the source does not have. The nearest is "idx")");
  rules = {.key = {"id"}, .exclude = {"id"}};
  EXPECT_ERROR(read("id,a"), "is left out by `columns` or `exclude`");
  rules = {.measures = {"a"}};
  EXPECT_ERROR(read("id,a"), R"(the measure "a" is of type text)");
  rules = {.ignore = {"b"}};
  EXPECT_ERROR(read("id,a"), R"(`ignore` names the column "b")");
  read("id,a,b");
  EXPECT_NO_THROW(read("id,a"));
  EXPECT_ERROR(read("Report,2025"), "share no name with the earlier");
}

}  // namespace
}  // namespace anydelta::data_path
