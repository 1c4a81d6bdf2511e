#pragma once

#include "base/setting.h"
#include "methods/read.h"
#include "store/feed_store.h"

namespace anydelta {

class SqlSource;
class Triggers;

/// What one request reads: the whole source, or one part of it, such as a new file.
struct Batch {
  SourceSettings source;
  /// Tells this part from others with the same content; empty for the whole source.
  std::string name;
  bool was_read_before = false;
  /// It holds all current rows, although the method's other batches hold changes.
  bool is_whole_image = false;
  /// The method knows that no other batch repeats its rows.
  bool comes_once = false;
  Names notes;
  /// What the source itself tells of its columns' earlier names.
  Renames renamed;
  /// And of the columns that are empty text, not NULL, in rows from before they came.
  Names blank_texts;
  /// Its rows are in the shape `additive`, whatever the names of their last columns.
  bool is_additive = false;
  /// Records in the request's state that the batch is read.
  std::function<void(FeedState&)> mark_done = [](FeedState&) {};
};

/// Gives a run's next batch, once the one before is committed; nothing when the run is done. What it holds, such as a
/// listing or an open stream, lives as long as the run.
using Batches = std::function<std::optional<Batch>()>;

/// The rest of a feed's settings, as its method sees them.
struct FeedOutline {
  const std::string& name;
  const SourceSettings& source;
  const RowRules& rules;
  bool append_only;
  const Store& store;
};

struct RunContext {
  FeedOutline feed;
  const FeedState& state;
  bool asked_for_full;
  bool repairs;
  /// Nothing may change in the source.
  bool previews;
  /// Since the last read, in what the rows mean. A key that comes from a database's catalogue looks edited.
  bool settings_edited;
  Names& warnings;
};

/// A method's share in the digest of a feed's settings. Stores hold that digest, so the members between `number` and
/// `more` keep the places that format 1 gave them. A new method needs only those two.
struct MethodMeaning {
  int number = 0;
  int64_t safety_lower = 0;
  int64_t safety_upper = -1;
  std::string format;
  std::string timezone;
  std::string mode_field;
  std::string table;
  std::string sequence;
  std::string schema;
  Names more;
};

/// Where the tables of an image that lies in the source go, and what runs after each request.
struct ImageInSource {
  std::string schema;
  Names after_sql;
};

/// A feed's `delta` table: its way to pick the rows to read. It never changes, so threads may share it.
class Method {
 public:
  /// Each method's constructor reads its own settings from the same table, and throws a usage error for a wrong one.
  explicit Method(const Setting& table);
  virtual ~Method() = default;

  const std::string& name() const { return name_; }
  /// Why `reconcile_every` asks for a full read now, if it does.
  FullReadCause reconcile_due(const FeedState& state, Micros now) const;

  virtual MethodMeaning meaning(const RowRules& rules) const = 0;
  /// Unless overridden, one batch, or under `pick = "each"` one for each new file.
  virtual Batches batches(const RunContext& run) const;
  virtual std::unique_ptr<Read> read(const Batch& batch) const = 0;
  /// Whether most reads leave out rows that the source has, and a full read can make up for that.
  virtual bool reads_partly() const { return true; }
  /// Whether the source can give all of its rows again, rather than only changes to them.
  virtual bool can_read_all() const { return true; }
  /// Whether each read leaves the image just as the source's snapshot has it, so that `consistent` can be kept.
  virtual bool copies_snapshot() const { return false; }
  /// Set if the image and the change log lie in the source's cluster alone. `read` is then not called.
  virtual const ImageInSource* cluster_image() const { return nullptr; }
  /// Refuses rules under which the method could lose a change. `columns` is empty if they are not known yet.
  virtual void require_fitting(const RowRules& /*rules*/, const Schema& /*columns*/) const {}

  /// Tells it of each of a run's feeds, with its share, before any is read. It neither throws nor touches the source.
  virtual void join_run(const FeedOutline& /*feed*/) const {}
  /// Whether a scheduler is to run a feed that has no schedule, and whenever `has_news` says so.
  virtual bool is_continuous() const { return false; }
  /// Asked several times a second, of a feed that has joined a run. It does not throw.
  virtual bool has_news(const FeedOutline& /*feed*/) const { return true; }
  /// The bytes of its log that the source kept for the feed's sake when it was last read.
  virtual std::optional<int64_t> retained_log(const FeedState& /*state*/) const { return std::nullopt; }

  /// Each of these may adjust the state, since the image or the source moves without the method's own doing.
  virtual void before_repair(FeedState& /*state*/) const {}
  virtual void after_failed(const Request& /*request*/, FeedState& /*state*/) const {}
  virtual FeedState after_rollback(const FeedState& /*present*/, const FeedState& then) const { return then; }

  /// Notes in the state what a read may install in the source, so that `left_behind` finds it even if no request turns
  /// green. Returns whether the state has changed.
  virtual bool note_before_install(const FeedOutline& /*feed*/, FeedState& /*state*/) const { return false; }
  /// Removes what it has installed in the source, adjusts the feed's state and adds to `done` what has gone. It may be
  /// repeated, and the source's table may be gone. With `purge`, rows that lie only in the source go too.
  virtual void uninstall(const FeedOutline& /*feed*/, FeedRecord& /*stored*/, bool /*purge*/, Names& /*done*/) const {}

  /// For `anydelta check`: throws if the source, which has these columns, lacks what the method needs.
  virtual void check(const FeedOutline& /*feed*/, const Schema& /*columns*/, Names& /*notes*/) const {}
  /// The triggers that it needs on the source's table; null if none.
  virtual std::unique_ptr<Triggers> triggers(const FeedOutline& feed, SqlSource& source) const;
  virtual bool uses_triggers() const { return false; }

 private:
  std::string name_;
  std::optional<Micros> reconcile_every_;
};

/// What a method's folder tells the registry.
struct MethodKind {
  std::string name;
  /// Those that its `delta` table may hold.
  Names settings;
  std::shared_ptr<const Method> (*make)(const Setting& table, const FeedOutline& feed);
  /// If the state shows something of this kind in the source that would do harm once the `present` method no longer
  /// looks after it: a method whose `uninstall` removes that.
  std::shared_ptr<const Method> (*left_behind)(const Method& present, const FeedOutline&, const FeedState&) = nullptr;
};

template <typename Kind>
std::shared_ptr<const Method> make_method(const Setting& table, const FeedOutline& feed) {
  return std::make_shared<Kind>(table, feed);
}

/// The method of a feed with no `delta` table.
std::shared_ptr<const Method> snapshot();

}  // namespace anydelta
