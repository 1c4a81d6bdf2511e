#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "anydelta/anydelta.h"
#include "base/disk.h"
#include "base/sqlite.h"
#include "config/project.h"
#include "delivery/delivery.h"

namespace anydelta {
namespace {

/// The feeds `f` and `g` read one file, and the target `t` is a table in SQLite.
class PositionRules : public testing::Test {
 protected:
  std::string path(std::string_view name) const { return cat(scratch_.path(), '/', name); }

  void configure(const std::string& target) const {
    std::ofstream file(path("anydelta.toml"));
    file << "[connections.c]\nurl = 'sqlite:target.db'\n[defaults]\nsource = { file = 'in.csv' }\nkey = ['id']\n"
         << "keep = '1d'\n[feeds.f]\n[feeds.g]\n";
    if (!target.empty()) file << "[targets.t]\nconnection = 'c'\ntable = 't'\n" << target;
  }

  /// One more request, ten days after the last, with one more row. It is not delivered.
  void run(const std::string& feed = "f", bool baseline = false) {
    rows_ += cat(++runs_, '\n');
    std::ofstream(path("in.csv")) << rows_;
    const api::Project project(path("anydelta.toml"), api::Project::Time(std::chrono::days(20'000 + (10 * runs_))));
    ASSERT_EQ(project.run(feed, {.deliver = false, .baseline = baseline}).error, "");
  }

  Delivery delivery() const {
    const Project project = Project::load(path("anydelta.toml"));
    return {project.store, project.select_targets({}).at(0)};
  }

  void expect_refusal(std::string_view words) const {
    const std::string error = delivery().catch_up().error;
    EXPECT_NE(error.find(words), std::string::npos) << error;
  }

  void copy(std::string_view from, std::string_view to) const {
    std::filesystem::remove_all(path(to));
    std::filesystem::copy(path(from), path(to), std::filesystem::copy_options::recursive);
  }

  Sqlite database() const { return {path("target.db"), Sqlite::Access::create, 0}; }
  int64_t target_rows() const { return database().integer("select count(*) from t"); }

  void SetUp() override { configure("feed = 'f'"); }

 private:
  ScratchDirectory scratch_;
  std::string rows_ = "id\n";
  int runs_ = 0;
};

TEST_F(PositionRules, ANewTargetStartsFromTheImageAndThenTakesEachRequestOnce) {
  run();
  run();
  const DeliveryReport first = delivery().catch_up();
  EXPECT_TRUE(first.loaded);
  EXPECT_EQ(first.position, 2);
  run();
  EXPECT_EQ(delivery().catch_up().changes, 1);
  EXPECT_EQ(delivery().catch_up().requests, 0);
  EXPECT_EQ(target_rows(), 3);
}

TEST_F(PositionRules, ForeignRowsAreRefusedUntilAdopted) {
  database().execute("create table t (id text); insert into t values ('theirs')");
  run();
  expect_refusal("the table holds rows that anydelta did not write");
  run("f", true);
  EXPECT_EQ(delivery().catch_up().position, 2);
  EXPECT_EQ(target_rows(), 1);
}

TEST_F(PositionRules, ATargetAheadOfARestoredStoreIsRefusedEvenOnceTheNumberIsUsedAgain) {
  run();
  copy(".anydelta", "backup");
  run();
  delivery().catch_up();
  copy("backup", ".anydelta");
  expect_refusal("at an unknown request 2");
  run();
  expect_refusal("at another request 2");
  EXPECT_EQ(delivery().resend({}).error, "");
  EXPECT_EQ(target_rows(), 3);
}

TEST_F(PositionRules, ALostPositionIsNotTakenForANewTarget) {
  run();
  delivery().catch_up();
  database().execute("delete from anydelta_positions");
  expect_refusal("has lost its row in anydelta_positions");
}

TEST_F(PositionRules, AnotherFeedsTableIsNeitherWrittenNorRebuilt) {
  run();
  delivery().catch_up();
  configure("feed = 'g'");
  run("g");
  expect_refusal(R"(it is loaded by the feed "f")");
  EXPECT_NE(delivery().resend({}).error, "");
  EXPECT_EQ(target_rows(), 1);
}

TEST_F(PositionRules, AChangedMeaningNeedsResend) {
  run();
  delivery().catch_up();
  configure("feed = 'f'\nmode = 'upsert'");
  expect_refusal("has changed. Run `anydelta resend t`");
  EXPECT_TRUE(delivery().resend({}).loaded);
  EXPECT_EQ(delivery().catch_up().error, "");
}

TEST_F(PositionRules, ATargetBehindTheChangeLogNeedsResend) {
  run();
  delivery().catch_up();
  configure("");
  for (int i = 0; i < 3; ++i) run();
  configure("feed = 'f'");
  expect_refusal("request 2 has left the change log");
  run();
  expect_refusal("Run `anydelta resend t`");
  EXPECT_EQ(delivery().resend({}).position, 5);
  EXPECT_EQ(target_rows(), 5);
}

}  // namespace
}  // namespace anydelta
