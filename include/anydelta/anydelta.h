// anydelta's C++ API: compare two sources, run a feed, read its changes. It needs C++20 and no other header.
// Names and texts mean what they do on the command line and in the project file.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

/// From Arrow's C stream interface, which every Arrow implementation can export.
struct ArrowArrayStream;

namespace anydelta {
// Opaque, and no part of the API.
struct ChangeSet;
struct FeedOutcome;
struct Project;
}  // namespace anydelta

namespace anydelta::api {

/// What every function here throws, unless a callback of yours threw first. It holds no secret.
class Error : public std::runtime_error {
 public:
  Error(int exit_status, const std::string& message) : std::runtime_error(message), exit_status_(exit_status) {}
  /// As the command line would exit: 2 for a mistake in the settings, 3 for a fault in a source or the store.
  int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

struct Limits {
  /// 0 for one per core, as memory allows.
  unsigned threads = 0;
  /// In bytes; a goal, not a cap.
  uint64_t memory = uint64_t{1} << 30U;
  /// Gets the rows read so far and their share of all, which is negative if unknown. Feeds that run at once call it at
  /// once.
  std::function<void(const std::string& feed, uint64_t rows, double share)> progress = {};
};

struct Counts {
  uint64_t read = 0;
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
};

struct Column {
  std::string name;
  /// Such as "decimal(15,2)".
  std::string type;
};

/// A value as CSV output spells it, or NULL.
using Value = std::optional<std::string_view>;

/// Valid only during the call that gets it.
struct Change {
  enum class Kind : char { insert = 'I', update = 'U', remove = 'D' };

  Kind kind = Kind::insert;
  int64_t request = 0;
  /// One value per column; `before` is empty for an insert, and `after` for a delete.
  std::span<const Value> before;
  std::span<const Value> after;
};

/// Changes that lie on disk, and stay there while a copy of this object lives. One thread uses it at a time.
class Changes {
 public:
  explicit Changes(std::shared_ptr<const ChangeSet> set) : set_(std::move(set)) {}

  std::vector<Column> columns() const;
  Counts counts() const;
  /// In order, until `visit` returns false.
  void for_each(const std::function<bool(const Change&)>& visit) const;
  /// Hands `sink` the bytes of a file. `format` is "csv", "tsv", "jsonl" or "parquet", and `shape` one such as "bw".
  void write(const std::function<void(std::string_view)>& sink, const std::string& format = "csv",
             const std::string& shape = "rows") const;

  const ChangeSet& detail() const { return *set_; }

 private:
  std::shared_ptr<const ChangeSet> set_;
};

struct DiffOptions {
  /// With none, a table's primary key or whole rows.
  std::vector<std::string> key = {};
  std::vector<std::string> columns = {};
  std::vector<std::string> exclude = {};
  std::vector<std::string> ignore = {};
  std::vector<std::string> measures = {};
  std::map<std::string, std::string> types = {};
  std::string where = {};
  std::string on_duplicate = "fail";
  /// Such as {"delimiter", ";"}.
  std::map<std::string, std::string> file_options = {};
  Limits limits = {};
};

/// Reads both streams to their ends. It releases them, also when it throws.
Changes diff(ArrowArrayStream* old_rows, ArrowArrayStream* new_rows, const DiffOptions& options = {});
/// Each side is a path, a glob, "-" or URL#table.
Changes diff(const std::string& old_source, const std::string& new_source, const DiffOptions& options = {});

/// The flags of `anydelta run`.
struct RunOptions {
  bool dry_run = false;
  bool full = false;
  std::string where = {};
  bool allow_mass_delete = false;
  bool allow_repeats = false;
  bool activate = true;
  bool deliver = true;
  bool baseline = false;
  std::string from = {};
  bool only_failed = false;
  unsigned jobs = 1;
  /// The memory is shared among the jobs.
  Limits limits = {};
};

/// What a run did to one feed.
struct Outcome {
  std::string feed;
  /// The last request; 0 if none could start.
  int64_t request = 0;
  Counts counts;
  /// As the command line would exit: 0 if the request is green and every target has it.
  int exit_status = 0;
  /// The first fault of a request or a target.
  std::string error;
  std::shared_ptr<const FeedOutcome> detail;
};

/// A loaded project file. Threads may share it.
class Project {
 public:
  using Report = std::function<void(const Outcome&)>;
  using Time = std::chrono::sys_time<std::chrono::microseconds>;

  /// `as_of` stands in for the clock.
  explicit Project(const std::string& path = "anydelta.toml", std::optional<Time> as_of = {});

  /// Extracts, activates and delivers. A fault of the feed is in the outcome and not thrown.
  Outcome run(const std::string& feed, const RunOptions& options = {}) const;
  /// The same for feeds or patterns, or with none for all. `report` is called on one thread at a time.
  void run_all(const std::vector<std::string>& feeds, const RunOptions& options, const Report& report) const;
  /// Runs them again and again, by their schedules or else every five minutes, until a stop is requested.
  void watch(const std::vector<std::string>& feeds, const RunOptions& options, const Report& report,
             const std::stop_token& stop) const;

  /// Of one request; by default the last green one.
  Changes changes(const std::string& feed, std::optional<int64_t> request = {}) const;
  /// Of all requests after this one.
  Changes changes_since(const std::string& feed, int64_t request) const;

  const anydelta::Project& detail() const { return *project_; }

 private:
  std::shared_ptr<const anydelta::Project> project_;
  std::optional<Time> as_of_;
};

}  // namespace anydelta::api
