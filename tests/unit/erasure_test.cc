#include "engine/erasure.h"

#include <gtest/gtest.h>

#include <fstream>

#include "base/disk.h"
#include "base/sqlite.h"
#include "delivery/delivery.h"
#include "engine/run.h"

namespace anydelta {
namespace {

TEST(Erasure, WaitsForAStagedRequestThatIsActivatedDuringADelivery) {
  const ScratchDirectory scratch;
  const auto path = [&](std::string_view name) { return cat(scratch.path(), '/', name); };
  std::ofstream(path("anydelta.toml")) << "[connections.c]\nurl = 'sqlite:target.db'\n"
                                       << "[feeds.f]\nsource = { file = 'in.csv' }\nkey = ['id']\n"
                                       << "[targets.t]\nfeed = 'f'\nconnection = 'c'\ntable = 't'\nmode = 'history'\n";
  const Project project = Project::load(path("anydelta.toml"));
  const FeedSettings feed = project.feed("f");
  std::ofstream(path("in.csv")) << "id,name\n1,former\n";
  ASSERT_EQ(run_feed(project, feed, {}, true).first_error(), "");
  std::ofstream(path("in.csv")) << "id,name\n1,present\n";
  ASSERT_EQ(run_feed(project, feed, {.activate = false}, false).first_error(), "");
  const auto one_key = [](ErasedKeys& keys) {
    std::string identity;
    append_cell(identity, "1");
    keys.add(identity);
  };
  ASSERT_NE(erase_keys(project, feed, one_key, {}).erasure.waits, "");

  {
    Delivery begun_earlier(project.store, project.targets_of("f").at(0));
    activate_feed(project, feed, {}, false);
    ASSERT_EQ(begun_earlier.catch_up().position, 1);
  }
  ASSERT_EQ(run_feed(project, feed, {}, true).first_error(), "");

  EXPECT_EQ(erasures_of(project, FeedView(project.store, "f")).at(0).waits, "");
  Sqlite target(path("target.db"), Sqlite::Access::existing, 0);
  EXPECT_EQ(target.integer("select count(*) from t where name = 'former'"), 0);
  EXPECT_EQ(target.integer("select count(*) from t where name = 'present'"), 1);
}

}  // namespace
}  // namespace anydelta
