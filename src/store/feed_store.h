#pragma once

#include <memory>

#include "store/catalog.h"
#include "store/image.h"

namespace anydelta {

/// Where a store lives and what it runs on.
struct Store {
  std::string directory;
  Disk* disk = &discreet_disk();
  Clock clock = system_time;

  /// Null if nothing was ever stored; the store is then left uncreated.
  std::unique_ptr<Catalog> open_catalog() const;
  std::vector<FeedRecord> feeds() const;
  /// Makes the directory if it is missing. One that is still empty is closed to all but its owner and group.
  void make_directory() const;
  /// Tells it from all stores but its copies, wherever it is moved. Empty until `make_id` has been called.
  std::string id() const;
  void make_id() const;
  /// Gives each feed a record if it has none, and notes its `table` and `pattern`, all in one transaction. It spares
  /// each new feed's writer a commit and a search of the whole store.
  void enrol(const std::vector<FeedRecord>& found) const;
};

/// One feed as it stood when it was opened. Its files are spared while this object lives.
class FeedView {
 public:
  FeedView(const Store& store, const std::string& name);
  FeedView(const FeedView&) = delete;
  FeedView& operator=(const FeedView&) = delete;
  ~FeedView() = default;

  const FeedRecord& feed() const { return feed_; }
  const DataFolder& data_folder() const { return data_folder_; }
  Image image() const { return {data_folder_, feed_.segments}; }
  /// Refuses `what`, such as "a rollback", if the feed's image lies in a cluster.
  void require_local(std::string_view what) const;

  /// Every request after `after`, whatever its status.
  std::vector<Request> requests(int64_t after) const;
  /// The same in bounded memory, until `visit` returns false.
  void scan_requests(int64_t after, const std::function<bool(Request&)>& visit) const;
  /// At most `limit` of those before `before`, newest first.
  std::vector<Request> requests_before(int64_t before, int64_t limit) const;
  std::optional<Request> newest_request(const std::function<bool(const Request&)>& is_wanted) const;
  std::optional<Request> request(int64_t number) const;
  /// The feed's state as a green request left it. That request must be within reach of a rollback.
  FeedState state_after(int64_t number) const;
  /// The newest staged request up to `through`; 0 if there is none.
  int64_t last_staged(int64_t through = INT64_MAX) const;
  /// The time by which `keep` counts. If the clock has leapt ahead of the request before the active one, that request's
  /// time stands in for it until a further run bears the clock out, so that one run under a wrong clock drops nothing.
  Micros time_for_keep() const;
  /// The green requests after `after`. Throws if some have left the change log.
  std::vector<Request> log_since(int64_t after) const;
  /// Throws if a green request has left the change log.
  void require_logged(const Request& request) const;
  /// A process that died in its commit's last step leaves one that can be seen, but that a power cut would undo. Call
  /// this before acting on the view in a way that cannot be undone with it.
  void make_durable() const;
  std::optional<TargetRecord> target(const std::string& name) const;
  /// Needs a feed that has run. Takes no lock on the feed, so a delivery can go on beside a run.
  void save(const TargetRecord& target) const { catalog_->save(target); }

 protected:
  explicit FeedView(Store store) : store_(std::move(store)) {}
  std::string directory_of(FileId feed_id) const;
  DataFolder data_folder_of(FileId feed_id) const;
  [[noreturn]] void throw_expired(int64_t number) const;

  Store store_;
  std::unique_ptr<Catalog> catalog_;
  FeedRecord feed_;
  DataFolder data_folder_{};
  std::unique_ptr<FileLock> lock_;
};

/// The one writer of a feed. It creates the store if need be, and throws "busy" if the feed has a writer already.
class FeedWriter : public FeedView {
 public:
  FeedWriter(const Store& store, const std::string& name);

  /// Records the next request as running. If this process dies, the next writer marks it red.
  Request begin();
  /// Records a request that leaves the image alone: a red or a staged one.
  void save(const Request& request);
  /// The atomic step: the feed becomes `feed` and the requests are saved, or nothing happens. The counts and
  /// logs of the newly green requests must account for the step from `feed()` to `feed`.
  void commit(const FeedRecord& feed, const std::vector<Request>& requests);
  /// Drops the image, the change log and the requests of a retired feed.
  void purge();
  /// Removes the files that the catalog does not list, and returns how many. Unset if a reader may hold them.
  std::optional<size_t> remove_unlisted_files();
  void compact_catalog() { catalog_->compact(); }

 private:
  void shorten_active_state(const Request& next);

  /// A commit that reports a failure may have happened, and another one built on `feed()` would then undo it.
  bool commit_unconfirmed_ = false;
};

}  // namespace anydelta
