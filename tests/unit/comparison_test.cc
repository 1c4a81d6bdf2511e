#include <map>
#include <random>

#include "rows_fixture.h"

namespace anydelta::data_path {
namespace {

class Comparing : public testing::Test {
 protected:
  /// Returns the change log.
  Lines read(const Lines& lines) {
    return log_lines(compare_lines(feed, folder, lines, load).log, feed.layout, folder);
  }
  Lines image() const { return image_lines(feed, folder); }

  static Lines numbered(int count) {
    Lines lines;
    for (int id = 0; id < count; ++id) lines.push_back(cat(id, ",v"));
    return lines;
  }

  ScratchDirectory scratch;
  BreakableDisk disk;
  DataFolder folder{.disk = &disk, .directory = scratch.path(), .durable = false};
  FeedRecord feed;
  Load load;
};

TEST_F(Comparing, FindsInsertsUpdatesAndDeletes) {
  EXPECT_EQ(read({"1,a", "2,b", "3,c"}), (Lines{"I >1,a", "I >2,b", "I >3,c"}));
  EXPECT_EQ(read({"1,a", "3,x", "4,d"}), (Lines{"D 2,b>", "I >4,d", "U 3,c>3,x"}));
  EXPECT_EQ(sorted(image()), (Lines{"1,a", "3,x", "4,d"}));
}

TEST_F(Comparing, NullDiffersFromEmptyTextAndEqualsItself) {
  read({"~,a", ",b", "1,~"});
  EXPECT_EQ(read({"1,", ",b", "~,a"}), (Lines{"U 1,~>1,"}));
}

TEST_F(Comparing, UnchangedRowsWriteNothingInAnyOrder) {
  Lines lines = numbered(3000);
  read(lines);
  const std::vector<FileId> segments = feed.segments;
  EXPECT_EQ(read(lines), Lines());
  std::ranges::reverse(lines);
  EXPECT_EQ(read(lines), Lines());
  EXPECT_EQ(feed.segments, segments);
}

TEST_F(Comparing, ARewriteRestoresSourceOrderAndLogsOnlyChanges) {
  read({"1,a", "2,b", "3,c"});
  load.rewrite = true;
  EXPECT_EQ(read({"3,c", "1,x", "2,b"}), (Lines{"U 1,a>1,x"}));
  EXPECT_EQ(image(), (Lines{"3,c", "1,x", "2,b"}));
  EXPECT_EQ(feed.segments.size(), 1);
}

TEST_F(Comparing, ADuplicateKeyStopsItAndIsNamed) {
  EXPECT_ERROR(read({"1,a", "2,b", "2,c", "1,d"}), R"(source, row 2 and source, row 3: duplicate key id = "2")");
  read({"1,a", "2,b"});
  EXPECT_ERROR(read({"1,a", "2,b", "1,a"}), R"(source, row 3: duplicate key id = "1")");
  EXPECT_ERROR(read({"1,x", "2,b", "1,a"}), R"(source, row 3: duplicate key id = "1")");
}

TEST_F(Comparing, WithNoKeyCopiesAreCounted) {
  load.key = {};
  read({"1,a", "1,a", "1,a", "2,b"});
  EXPECT_EQ(read({"2,b", "1,a", "2,b"}), (Lines{"D 1,a>", "D 1,a>", "I >2,b"}));
  EXPECT_EQ(sorted(image()), (Lines{"1,a", "2,b", "2,b"}));
}

TEST_F(Comparing, AMissingRowIsDeletedOnlyInsideTheScope) {
  read({"1,a", "2,b", "3,b", "4,c", "5,c"});
  load.scope = {.reach = Scope::Reach::nowhere};
  EXPECT_EQ(read({"1,x"}), (Lines{"U 1,a>1,x"}));
  load.scope = {.reach = Scope::Reach::matching, .where = "value = 'b'"};
  EXPECT_EQ(read({"2,b"}), (Lines{"D 3,b>"}));
  load.scope = {.reach = Scope::Reach::identities,
                .identities = {pack_strings({"4"}), pack_strings({"5"}), pack_strings({"9"})}};
  EXPECT_EQ(read({"5,c"}), (Lines{"D 4,c>"}));
  EXPECT_EQ(sorted(image()), (Lines{"1,x", "2,b", "5,c"}));
}

TEST_F(Comparing, BucketsShareOutTheMissingRows) {
  read(numbered(100));
  load.scope = {.reach = Scope::Reach::buckets, .buckets = {0}, .bucket_count = 2};
  const size_t deleted = read({}).size();
  EXPECT_TRUE(deleted > 25 && deleted < 75) << deleted;
  EXPECT_EQ(read({}), Lines());
  load.scope.buckets = {1};
  EXPECT_EQ(read({}).size(), 100 - deleted);
}

TEST_F(Comparing, ShuffledRowsThatOutgrowTheMemoryWaitOnDisk) {
  Lines lines = numbered(6000);
  read(lines);
  std::ranges::reverse(lines);
  lines[5000] = "999,x";
  lines[5500] = "new,y";
  load.resources = {.threads = 2, .memory_limit = 64 << 10};
  EXPECT_EQ(read(lines), (Lines{"D 499,v>", "I >new,y", "U 999,v>999,x"}));
  const auto is_batch = [](const std::string& path) { return path.ends_with(".rows"); };
  EXPECT_GT(std::ranges::count_if(disk.removed, is_batch), 1);
  EXPECT_EQ(sorted(image()), sorted(lines));
}

using Model = std::map<int, unsigned>;

/// Makes random edits, and returns the changes that they amount to.
Lines edit(Model& model, int ids, std::mt19937& random) {
  const unsigned one_in = std::array{2, 20, 500}.at(random() % 3);
  Lines changes;
  for (int id = 0; id < ids; ++id) {
    if (!model.empty() && model.rbegin()->first >= id && random() % one_in != 0) continue;
    const auto old = model.find(id);
    const auto value = static_cast<unsigned>(random() % 4);
    if (old == model.end()) {
      changes.push_back(cat("I >", id, ',', model[id] = value));
    } else if (value == old->second) {
      changes.push_back(cat("D ", id, ',', value, '>'));
      model.erase(old);
    } else {
      changes.push_back(cat("U ", id, ',', old->second, '>', id, ',', value));
      old->second = value;
    }
  }
  return sorted(changes);
}

TEST_F(Comparing, AgreesWithAMapWhateverTheOrderThreadsAndMemory) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const int ids = std::array{8, 400, 3000}.at(seed % 3);
    feed = {};
    Model model;
    for (int round = 0; round < 6; ++round) {
      SCOPED_TRACE(cat("seed ", seed, ", round ", round));
      const Lines changes = edit(model, ids, random);
      Lines lines;
      for (const auto& [id, value] : model) lines.push_back(cat(id, ',', value));
      if (random() % 2 == 0) std::ranges::shuffle(lines, random);
      load.rewrite = random() % 5 == 0;
      load.resources.threads = 1 + (random() % 3);
      load.resources.memory_limit = random() % 2 == 0 ? 32 << 10 : 1 << 30;
      ASSERT_EQ(read(lines), changes);
      if (random() % 4 == 0)
        feed.segments = compact(Image(folder, feed.segments), feed.layout, folder, load.resources, true);
      ASSERT_EQ(sorted(image()), sorted(lines));
      ASSERT_EQ(feed.rows, model.size());
    }
  }
}

}  // namespace
}  // namespace anydelta::data_path
