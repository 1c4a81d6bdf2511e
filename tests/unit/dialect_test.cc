#include "sql/dialect.h"

#include <gtest/gtest.h>

#include "methods/pointer/stamps.h"
#include "rows/calendar.h"
#include "sql/registry.h"

// HANA, Oracle and SQL Server do not run here. These tests pin the SQL that they would get.
namespace anydelta {
namespace {

std::string pointer_sql(const Dialect& dialect) {
  const Schema columns{{.name = "/BIC/AT", .type = {.kind = Kind::timestamp, .scale = 7}},
                       {.name = "AEDAT", .type = {.kind = Kind::date}}};
  const PointerSettings settings{.fields = {{"/bic/at"}, {"aedat"}}, .timezone = "Europe/Berlin"};
  const Micros lower = parse_moment("2025-03-01T23:30:00Z").value_or(Moment()).micros();
  return covering_sql(stamps_from(lower, settings, columns, 0), columns, {}, true, dialect);
}

std::string where_sql(const Dialect& dialect) {
  const Schema columns{{.name = "NAME"}, {.name = "N", .type = {.kind = Kind::integer}}};
  return covering_sql(
      Predicate::parse("name in ('O''Hara', 'é') and not n < 5 and name <> 'x' and (name = '' or n = 1)"), columns, {},
      false, dialect);
}

TEST(Dialect, Hana) {
  const Dialect& hana = *dialect_for_dbms("HDB");
  EXPECT_EQ(hana.quote(TableName::parse("SAPHANADB./BIC/AZSALES2")), R"("SAPHANADB"."/BIC/AZSALES2")");
  EXPECT_EQ(hana.sessions.clock_query, "select current_utctimestamp(7) from dummy");
  EXPECT_EQ(hana.sessions.begin_snapshot, Names{"set transaction isolation level repeatable read"});
  EXPECT_EQ(pointer_sql(hana), R"(("/BIC/AT" >= timestamp '2025-03-02 00:30:00' or "AEDAT" >= date '2025-03-02'))");
  EXPECT_EQ(where_sql(hana), R"(("NAME" in ('O''Hara', 'é') and "N" >= 5))");
  EXPECT_EQ(hana.create_temporary("s", "A", "T"),
            R"(create local temporary column table "#s" as (select A from T where 1 = 0))");
  EXPECT_EQ(hana.update_from("T", "S", "t.K = s.K", {{"V", "s.V"}}),
            R"(merge into T t using S s on (t.K = s.K) when matched then update set "V" = s.V)");
}

TEST(Dialect, Oracle) {
  const Dialect& oracle = *dialect_for_dbms("Oracle");
  EXPECT_EQ(oracle.sessions.clock_query, "select sys_extract_utc(systimestamp) from dual");
  EXPECT_EQ(oracle.sessions.begin_snapshot, Names{"set transaction read only"});
  EXPECT_EQ(pointer_sql(oracle), R"(("/BIC/AT" >= timestamp '2025-03-02 00:30:00' or "AEDAT" >= date '2025-03-02'))");
  EXPECT_EQ(oracle.literal("\x01\xFF", {.kind = Kind::binary}), "hextoraw('01ff')");
  EXPECT_EQ(oracle.add_column({.table = "T"}, {.name = "N", .type = {.kind = Kind::integer}}),
            R"(alter table "T" add ("N" number(19)))");
  EXPECT_EQ(oracle.delete_using("T", "S", "t.K = s.K"),
            "delete from T t where exists (select 1 from S s where t.K = s.K)");
}

TEST(Dialect, SqlServer) {
  const Dialect& server = *dialect_for_dbms("Microsoft SQL Server");
  EXPECT_EQ(server.quote(TableName::parse("erp.dbo.a]b")), "[erp].[dbo].[a]]b]");
  EXPECT_EQ(server.sessions.clock_query, "select sysutcdatetime()");
  EXPECT_EQ(pointer_sql(server),
            "([/BIC/AT] >= cast('2025-03-02T00:30:00' as datetime2) or [AEDAT] >= cast('2025-03-02' as date))");
  EXPECT_EQ(where_sql(server), "([NAME] in (N'O''Hara', N'é') and [N] >= 5)");
  EXPECT_EQ(server.create_temporary("s", "A", "T"), "select A into [#s] from T where 1 = 0");
}

}  // namespace
}  // namespace anydelta
