#include "store/feed_store.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>
#include <utility>

#include "base/planted_bug.h"
#include "store/state_patch.h"

namespace anydelta {
namespace {

/// How many requests stay in the request log after they have left the change log.
constexpr int64_t kRememberedRequests = 10'000;
/// A monthly feed pauses no longer between two runs.
constexpr Micros kLongestUsualPause = 40 * kDay;

std::string catalog_path(const Store& store) { return store.directory + "/catalog.sqlite"; }

/// A lost catalog must not pass for a new store, or every row would be sent again as an insert.
void require_catalog_not_lost(const Store& store) {
  if (!path_exists(store.directory + "/feeds")) return;
  if (!path_exists(catalog_path(store))) throw_damaged(catalog_path(store), "it is missing");
  if (std::filesystem::is_empty(catalog_path(store))) throw_damaged(catalog_path(store), "it is empty");
}

/// Nor may a feed whose record is lost pass for a new one. Its files would still be there.
void require_feed_not_lost(const Store& store, const Catalog& catalog, const std::string& name) {
  const std::string feeds = store.directory + "/feeds";
  if (!path_exists(feeds)) return;
  const Names listed = store.disk->list(feeds);
  std::set<std::string> directories(listed.begin(), listed.end());
  for (const FeedRecord& known : catalog.feeds()) {
    if (known.name != name) directories.erase(DataFolder::stem(known.id));
  }
  for (const std::string& directory : directories) {
    const auto holds_rows = [](const std::string& file) { return !file.ends_with(".lock"); };
    if (directory.size() == DataFolder::stem(0).size() &&
        std::ranges::any_of(store.disk->list(cat(feeds, '/', directory)), holds_rows))
      throw_damaged(catalog_path(store), cat("it has lost the feed whose files are in feeds/", directory));
  }
}

std::unique_ptr<Catalog> open_or_create_catalog(const Store& store) {
  require_catalog_not_lost(store);
  const bool is_new = !path_exists(catalog_path(store));
  store.make_directory();
  auto catalog = std::make_unique<Catalog>(catalog_path(store), Sqlite::Access::create);
  if (is_new) close_to_others(catalog_path(store));
  return catalog;
}

/// The writer's side of the handover from a comparison: image and change log must tell the same story.
void assert_step(const FeedRecord& before, const FeedRecord& after, const std::vector<Request>& requests) {
  assert_that(after.id == before.id && after.name == before.name, "a writer commits only to its own feed");
  int64_t active = before.active_request;
  uint64_t rows = before.rows;
  for (const Request& request : requests) {
    if (request.status != Request::Status::green || request.number <= before.active_request) continue;
    assert_that(request.log.changes == request.counts.changes(), "a request logs each change that it counts");
    active = std::max(active, request.number);
    rows += request.counts.inserted - request.counts.deleted;
  }
  assert_that(after.active_request == active, "the active request only moves forward, to the newest green one");
  assert_that(after.rows == rows, "the image has its earlier rows, plus the logged inserts, less the logged deletes");
  assert_that(before.expired_through <= after.expired_through && after.expired_through <= active,
              "only activated requests leave the change log, and none comes back");
}

}  // namespace

std::unique_ptr<Catalog> Store::open_catalog() const {
  require_catalog_not_lost(*this);
  if (!path_exists(catalog_path(*this))) return nullptr;
  return std::make_unique<Catalog>(catalog_path(*this), Sqlite::Access::existing);
}

std::vector<FeedRecord> Store::feeds() const {
  const auto catalog = open_catalog();
  return catalog ? catalog->feeds() : std::vector<FeedRecord>();
}

void Store::make_directory() const {
  disk->make_directory(directory);
  std::error_code unreadable;
  if (std::filesystem::is_empty(directory, unreadable)) close_to_others(directory);
}

/// It is the name of an empty file, which is never half written.
std::string Store::id() const {
  const Names names = path_exists(directory + "/id") ? disk->list(directory + "/id") : Names();
  return names.empty() ? "" : std::ranges::min(names);
}

void Store::make_id() const {
  if (!id().empty()) return;
  make_directory();
  const std::string folder = directory + "/id";
  const auto lock = disk->lock(folder + ".lock", LockMode::exclusive);
  disk->make_directory(folder);
  if (id().empty()) disk->create(cat(folder, '/', random_uuid()))->flush(true);
  disk->sync_directory(folder);
}

void Store::enrol(const std::vector<FeedRecord>& found) const {
  const auto catalog = open_or_create_catalog(*this);
  catalog->transaction([&] {
    Names new_folders;
    for (const FeedRecord& wanted : found) {
      const std::string& name = wanted.name;
      const auto known = catalog->feed(name);
      if (known && known->table == wanted.table && known->pattern == wanted.pattern) continue;
      if (!known && new_folders.empty()) require_feed_not_lost(*this, *catalog, name);
      FeedRecord feed = known.value_or(FeedRecord{.name = name, .id = random_id()});
      feed.table = wanted.table;
      feed.pattern = wanted.pattern;
      catalog->save(feed);
      if (!known) new_folders.push_back(DataFolder::stem(feed.id));
    }
    if (new_folders.empty()) return;
    const std::filesystem::path folder = directory + "/feeds";
    disk->make_directory(folder);
    // Each takes the rights of `folder`, and one sync serves them all.
    for (const std::string& name : new_folders) std::filesystem::create_directory(folder / name, folder);
    disk->sync_directory(folder);
  });
}

std::string FeedView::directory_of(FileId feed_id) const {
  return cat(store_.directory, "/feeds/", DataFolder::stem(feed_id));
}

DataFolder FeedView::data_folder_of(FileId feed_id) const {
  DataFolder data_folder{.disk = store_.disk, .directory = directory_of(feed_id), .durable = true};
  if (!path_exists(data_folder.directory)) throw_damaged(data_folder.directory, "it is missing");
  return data_folder;
}

FeedView::FeedView(const Store& store, const std::string& name)
    : store_(store), catalog_(store.open_catalog()), feed_{.name = name} {
  const auto known = catalog_ ? catalog_->feed(name) : std::nullopt;
  if (!known) return;
  data_folder_ = data_folder_of(known->id);
  lock_ = store.disk->lock(data_folder_.directory + "/readers.lock", LockMode::shared);
  // Only what the catalog lists after the lock is held is sure to be spared.
  feed_ = catalog_->feed(name).value_or(*known);
}

void FeedView::require_local(std::string_view what) const {
  if (!feed_.remote.empty())
    throw_usage(
        what,
        R"( needs the image on this machine, and the feed has image = "remote". Its tables in the cluster begin with )",
        printable(feed_.remote));
}

void FeedView::scan_requests(int64_t after, const std::function<bool(Request&)>& visit) const {
  // Short reads, so that a slow visitor keeps no writer from committing.
  for (int64_t limit = 4; catalog_; limit = std::min<int64_t>(limit * 4, 1024)) {
    std::vector<Request> page = catalog_->requests_after(feed_.name, after, limit);
    for (Request& request : page) {
      after = request.number;
      if (!visit(request)) return;
    }
    if (std::ssize(page) < limit) return;
  }
}

std::vector<Request> FeedView::requests(int64_t after) const {
  std::vector<Request> found;
  scan_requests(after, [&](Request& request) {
    found.push_back(std::move(request));
    return true;
  });
  return found;
}

std::vector<Request> FeedView::requests_before(int64_t before, int64_t limit) const {
  return catalog_ ? catalog_->requests_before(feed_.name, before, limit) : std::vector<Request>();
}

std::optional<Request> FeedView::newest_request(const std::function<bool(const Request&)>& is_wanted) const {
  for (auto page = requests_before(INT64_MAX, 2); !page.empty(); page = requests_before(page.back().number, 64)) {
    if (const auto found = std::ranges::find_if(page, is_wanted); found != page.end()) return *found;
  }
  return std::nullopt;
}

int64_t FeedView::last_staged(int64_t through) const {
  int64_t last = 0;
  scan_requests(feed_.active_request, [&](const Request& request) {
    if (request.number <= through && request.status == Request::Status::staged) last = request.number;
    return request.number < through;
  });
  return last;
}

Micros FeedView::time_for_keep() const {
  const Micros now = store_.clock();
  const std::vector<Request> earlier = requests_before(feed_.active_request, 2);
  if (earlier.empty()) return now;
  const Micros usual_pause = earlier.front().started - earlier.back().started;
  const bool leapt = now - earlier.front().started > std::max(kLongestUsualPause, 2 * usual_pause);
  return leapt ? earlier.front().started : now;
}

std::optional<Request> FeedView::request(int64_t number) const {
  return catalog_ ? catalog_->request(feed_.name, number) : std::nullopt;
}

FeedState FeedView::state_after(int64_t number) const {
  std::vector<Request> chain;
  for (int64_t next = number; next != 0; next = chain.back().state_base) {
    auto found = request(next);
    if (!found) throw_damaged(catalog_path(store_), "it has lost a request");
    chain.push_back(std::move(*found));
  }
  FeedState state;
  for (const Request& earlier : std::views::reverse(chain)) state = whole_state(earlier, state, catalog_path(store_));
  return state;
}

void FeedView::throw_expired(int64_t number) const {
  throw_fault("request ", number, " has left the change log, so the earliest state within reach is that after request ",
              feed_.expired_through, ". Raise `keep` to hold requests longer");
}

void FeedView::require_logged(const Request& request) const {
  if (request.log.changes != request.counts.changes()) throw_expired(request.number);
}

std::vector<Request> FeedView::log_since(int64_t after) const {
  std::vector<Request> found;
  int64_t expected = std::max<int64_t>(after, 0) + 1;
  scan_requests(after, [&](Request& request) {
    if (request.number != expected) throw_expired(expected);
    if (request.status == Request::Status::green && request.number <= feed_.active_request) {
      require_logged(request);
      found.push_back(std::move(request));
    }
    return ++expected <= feed_.active_request;
  });
  return found;
}

void FeedView::make_durable() const {
  if (catalog_) store_.disk->sync_directory(store_.directory);
}

std::optional<TargetRecord> FeedView::target(const std::string& name) const {
  const auto known = catalog_ ? catalog_->target(name) : std::nullopt;
  return known && known->feed == feed_.name ? known : std::nullopt;
}

FeedWriter::FeedWriter(const Store& store, const std::string& name) : FeedView(store) {
  catalog_ = open_or_create_catalog(store);
  catalog_->transaction([&] {
    const auto known = catalog_->feed(name);
    feed_ = known.value_or(FeedRecord{.name = name, .id = random_id()});
    if (known) return;
    require_feed_not_lost(store, *catalog_, name);
    store.disk->make_directory(directory_of(feed_.id));
    catalog_->save(feed_);
  });
  data_folder_ = data_folder_of(feed_.id);
  lock_ = store.disk->lock(data_folder_.directory + "/writer.lock",
                           is_planted("two writers at once") ? LockMode::shared : LockMode::exclusive_if_free);
  if (!lock_) throw Error(Exit::busy, "the feed is busy: another anydelta is working on it. Try again when it is done");
  feed_ = catalog_->feed(name).value_or(feed_);
  if (auto last = catalog_->last_request(name); last && last->status == Request::Status::running) {
    last->status = Request::Status::red;
    last->exit = Exit::fault;
    last->error = "interrupted: the process ended before its commit, and nothing was changed";
    last->finished = last->started;
    save(*last);
  }
}

Request FeedWriter::begin() {
  const auto last = catalog_->last_request(feed_.name);
  if ((last ? last->number : 0) < feed_.active_request) throw_damaged(catalog_path(store_), "it has lost a request");
  Request request{.number = last ? last->number + 1 : 1, .uuid = random_uuid(), .started = store_.clock()};
  save(request);
  return request;
}

void FeedWriter::save(const Request& request) {
  if (request.inbound != 0 || request.stop.log.file != 0) store_.disk->sync_directory(data_folder_.directory);
  catalog_->save(feed_.name, request);
}

void FeedWriter::commit(const FeedRecord& feed, const std::vector<Request>& requests) {
  if (commit_unconfirmed_) throw_fault("an earlier commit has failed, so this one is left for the next run");
  assert_step(feed_, feed, requests);
  commit_unconfirmed_ = true;
  if (!is_planted("folder not synced before commit")) store_.disk->sync_directory(data_folder_.directory);
  if (is_planted("commit in two steps")) catalog_->transaction([&] { catalog_->save(feed); });
  catalog_->transaction([&] {
    catalog_->save(feed);
    for (const Request& request : requests) catalog_->save(feed.name, request);
    const auto active = std::ranges::find(requests, feed.active_request, &Request::number);
    if (active != requests.end() && feed.active_request != feed_.active_request) shorten_active_state(*active);
    if (feed.expired_through > feed_.expired_through)
      catalog_->thin_out(feed.name, feed_.expired_through - kRememberedRequests,
                         feed.expired_through - kRememberedRequests);
  });
  feed_ = feed;
  commit_unconfirmed_ = false;
}

void FeedWriter::shorten_active_state(const Request& next) {
  auto active = has_long_members(feed_.state) ? request(feed_.active_request) : std::nullopt;
  if (!active) return;
  shorten_state(*active, next);
  catalog_->save(feed_.name, *active);
}

void FeedWriter::purge() {
  assert_that(feed_.retired, "only a retired feed is purged");
  FeedRecord empty{.name = feed_.name, .id = feed_.id, .retired = true, .retired_as_gone = feed_.retired_as_gone};
  empty.erasures = feed_.erasures;
  empty.pattern = feed_.pattern;
  catalog_->transaction([&] {
    catalog_->save(empty);
    catalog_->forget_requests(empty.name);
  });
  feed_ = empty;
  remove_unlisted_files();
}

std::optional<size_t> FeedWriter::remove_unlisted_files() {
  const auto no_readers = store_.disk->lock(data_folder_.directory + "/readers.lock", LockMode::exclusive_if_free);
  if (!no_readers) return std::nullopt;
  // Asks the catalog, not `feed_`: a commit that reported failure may still have happened.
  const FeedRecord stored = catalog_->feed(feed_.name).value_or(feed_);
  std::set<std::string> listed{"readers.lock", "writer.lock"};
  const auto keep_segment = [&](FileId id) {
    for (const char* extension : {".rows", ".prints", ".index"}) listed.insert(DataFolder::stem(id) + extension);
  };
  for (const FileId id : stored.segments) keep_segment(id);
  for (const ErasureRecord& erasure : stored.erasures) keep_segment(erasure.file);
  scan_requests(stored.expired_through, [&](const Request& request) {
    listed.insert(DataFolder::stem(request.log.file) + ".rows");
    listed.insert(DataFolder::stem(request.stop.log.file) + ".rows");
    keep_segment(request.inbound);
    return true;
  });
  size_t removed = 0;
  for (const std::string& name : store_.disk->list(data_folder_.directory)) {
    if (listed.contains(name)) continue;
    if (removed == 0) make_durable();
    store_.disk->remove(cat(data_folder_.directory, '/', name));
    ++removed;
  }
  return removed;
}

}  // namespace anydelta
