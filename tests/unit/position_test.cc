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

struct CountedRows {
  std::optional<Position> at;
  int rows = 0;
};

/// Has the core and nothing else.
class CoreTarget final : public Target {
 public:
  explicit CoreTarget(CountedRows& held) : held_(held) {}

  std::optional<Position> position() override { return held_.at; }
  bool has_rows() override { return held_.rows > 0; }
  void load(const std::optional<Position>& /*from*/, const Shipment& image) override {
    held_.rows = 0;
    apply(image.position, image);
  }
  void apply(const Position& from, const Shipment& changes) override {
    from.assert_leads_to(changes.position);
    changes.play([&](const Change&) { ++held_.rows; });
    held_.at = changes.position;
  }

 private:
  CountedRows& held_;
};

class CoreKind final : public TargetKind {
 public:
  explicit CoreKind(CountedRows& held) : TargetKind({}), held_(held) {}

  std::unique_ptr<Target> open(const TargetSettings& /*settings*/) const override {
    return std::make_unique<CoreTarget>(held_);
  }
  std::string place_for(const std::string& place, const std::string& /*feed*/) const override { return place; }

 private:
  CountedRows& held_;
};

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
    rows_ += cat(runs_ + 1, '\n');
    run_unchanged(feed, baseline);
  }

  void run_unchanged(const std::string& feed = "f", bool baseline = false) {
    ++runs_;
    std::ofstream(path("in.csv")) << rows_;
    const api::Project project(path("anydelta.toml"), api::Project::Time(std::chrono::days(20'000 + (10 * runs_))));
    ASSERT_EQ(project.run(feed, {.deliver = false, .baseline = baseline}).error, "");
  }

  Delivery delivery(const std::shared_ptr<const TargetKind>& kind = nullptr) const {
    const Project project = Project::load(path("anydelta.toml"));
    TargetSettings target = project.select_targets({}).at(0);
    if (kind) target.kind = kind;
    return {project.store, target};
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

TEST_F(PositionRules, TheCoreAloneFollowsAFeedAndRefusesTheRest) {
  CountedRows held{.rows = 5};
  const auto kind = std::make_shared<CoreKind>(held);
  run("f", true);
  EXPECT_EQ(delivery(kind).catch_up().error, "this kind of target cannot be adopted. Empty it");
  held.rows = 0;
  EXPECT_TRUE(delivery(kind).catch_up().loaded);
  run();
  run_unchanged();
  EXPECT_EQ(delivery(kind).catch_up().error, "");
  EXPECT_EQ(held.at.value_or(Position()).request, 3);
  EXPECT_TRUE(delivery(kind).resend(2).error.starts_with("--since needs a transaction"));
  EXPECT_EQ(held.rows, 2);
  EXPECT_THROW(CoreTarget(held).expire(1, 0), Error);
}

TEST(Handover, ATargetTakesNoChangesThatLeadBackOrAreAnothers) {
  const Position at{"f", 2, "two", "m"};
  at.assert_leads_to(at);
  at.assert_leads_to({"f", 3, "three", "m"});
  EXPECT_ANY_THROW(at.assert_leads_to({"f", 1, "one", "m"}));
  EXPECT_ANY_THROW(at.assert_leads_to({"f", 2, "another", "m"}));
  EXPECT_ANY_THROW(at.assert_leads_to({"g", 3, "three", "m"}));
  EXPECT_ANY_THROW(at.assert_leads_to({"f", 3, "three", "other"}));
}

}  // namespace
}  // namespace anydelta
