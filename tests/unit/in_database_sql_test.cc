#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "sql/digests.h"
#include "sql/image_tables.h"
#include "sql/triggers.h"

// HANA, Oracle and SQL Server do not run here. The files in tests/sql hold what they would get, for review by eye.
namespace anydelta {
namespace {

std::string script_for(const Dialect& dialect) {
  const Schema columns{{.name = "K"},
                       {.name = "/BIC/N", .type = parse_type("decimal(15,2)")},
                       {.name = "AT", .type = parse_type("timestamp")}};
  const ImageTables tables(dialect, TableName::parse("S.x"), columns);
  Names statements{"-- checksum: the key's hash, the row's digest, a bucket's sum",
                   key_hash_sql(dialect, {columns[0]}),
                   row_digest_sql(dialect, columns),
                   digest_sum_sql(dialect, "d"),
                   "-- pushdown: the difference, and advancing the image",
                   tables.difference(cat("select ", tables.storable(columns), " from T"), tables.image(), columns, 2)};
  std::ranges::copy(tables.advance(2), std::back_inserter(statements));
  if (dialect.product != Product::sql_server) {
    statements.emplace_back("-- change_table");
    std::ranges::copy(
        Triggers(dialect, TableName::parse("S.T"), TableName::parse("S.log"), {columns[0]}).install_script(),
        std::back_inserter(statements));
  }
  return join(statements, "\n\n") + '\n';
}

TEST(InDatabaseSql, IsAsReviewed) {
  for (const auto& [name, dbms] :
       {std::pair("hana", "HDB"), {"oracle", "Oracle"}, {"sql_server", "Microsoft SQL Server"}}) {
    std::stringstream reviewed;
    reviewed << std::ifstream(cat(ANYDELTA_TESTS "/sql/", name, ".sql")).rdbuf();
    EXPECT_EQ(script_for(Dialect::for_dbms(dbms)), reviewed.str());
  }
}

}  // namespace
}  // namespace anydelta
