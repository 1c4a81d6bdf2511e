#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "engine/housekeeping.h"
#include "engine/run.h"

namespace anydelta {
namespace {

/// Fails its nth writing step, and tracks which files a power cut could still damage.
class FailingDisk final : public Disk {
 public:
  explicit FailingDisk(int failing_step) : steps_left_(failing_step) {}

  bool has_failed() const { return steps_left_ < 0; }
  bool is_safe(const std::string& path) const { return !unsynced_.contains(path) && !unlisted_.contains(path); }

  std::unique_ptr<WritableFile> create(const std::string& path) override {
    step();
    unsynced_.insert(path);
    unlisted_.insert(path);
    return std::make_unique<File>(*this, path);
  }
  std::unique_ptr<ReadableFile> open(const std::string& path) override { return local_disk().open(path); }
  void remove(const std::string& path) override {
    step();
    local_disk().remove(path);
  }
  Names list(const std::string& directory) override { return local_disk().list(directory); }
  void make_directory(const std::string& directory) override { local_disk().make_directory(directory); }
  void sync_directory(const std::string& /*directory*/) override {
    step();
    unlisted_.clear();
  }
  std::unique_ptr<FileLock> lock(const std::string& path, LockMode mode) override {
    return local_disk().lock(path, mode);
  }

 private:
  class File final : public WritableFile {
   public:
    File(FailingDisk& disk, const std::string& path) : disk_(disk), path_(path), file_(local_disk().create(path)) {}
    void append(std::string_view bytes) override {
      disk_.step();
      disk_.unsynced_.insert(path_);
      file_->append(bytes);
    }
    void flush(bool durable) override {
      disk_.step();
      file_->flush(false);
      if (durable) disk_.unsynced_.erase(path_);
    }

   private:
    FailingDisk& disk_;
    std::string path_;
    std::unique_ptr<WritableFile> file_;
  };

  void step() {
    if (steps_left_-- == 0) fail("no space left on device");
  }

  int steps_left_;
  std::set<std::string> unsynced_;
  std::set<std::string> unlisted_;
};

std::set<std::string> rows_of(const Store& store) {
  const FeedView view(store, "f");
  check_feed_files(view);
  std::set<std::string> rows;
  view.image().scan(view.feed().layout.columns,
                    [&](Cells cells) { return rows.insert(cat(cells[0].value_or(""), cells[1].value_or(""))).second; });
  return rows;
}

TEST(Store, ARequestIsWholeOrAbsentWhicheverStepFails) {
  const std::set<std::string> before{"1a", "2b", "3c"};
  const std::set<std::string> after{"1a", "2B", "4d"};
  int red = 0;
  for (int step = 0;; ++step) {
    const ScratchDirectory scratch;
    Project project{.store = {.directory = scratch.path() + "/store"}};
    const FeedSettings feed{
        .name = "f", .source = {.file = scratch.path() + "/in.csv"}, .rules = {.key = {"id"}}, .key_given = true};
    std::ofstream(feed.source.file) << "id,v\n1,a\n2,b\n3,c\n";
    ASSERT_EQ(run_feed(project, feed, {}, false).exit, Exit::done);
    std::ofstream(feed.source.file) << "id,v\n1,a\n2,B\n4,d\n";

    FailingDisk disk(step);
    project.store.disk = &disk;
    const bool green = run_feed(project, feed, {}, false).exit == Exit::done;
    red += green ? 0 : 1;
    project.store.disk = &local_disk();
    EXPECT_EQ(rows_of(project.store), green ? after : before) << "step " << step;
    const std::string directory = FeedView(project.store, "f").area().directory;
    for (const std::string& name : disk.list(directory)) EXPECT_TRUE(disk.is_safe(cat(directory, '/', name))) << name;

    EXPECT_EQ(run_feed(project, feed, {}, false).requests.at(0).counts.changes(), green ? 0 : 3);
    EXPECT_EQ(rows_of(project.store), after);
    if (!disk.has_failed()) break;
  }
  EXPECT_GT(red, 10);
}

}  // namespace
}  // namespace anydelta
