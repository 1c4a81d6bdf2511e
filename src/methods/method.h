#pragma once

#include "compare/binder.h"
#include "sources/source.h"
#include "store/image.h"
#include "store/records.h"

namespace anydelta {

/// A stamp in one column, or a date and a time of day in two.
struct StampField {
  std::string column;
  std::string time_column;
};

/// The `delta` table of a feed.
struct DeltaSettings {
  enum class Method : uint8_t { snapshot, timestamp, day, counter, changes, odata, change_table, checksum, pushdown };

  Method method = Method::snapshot;
  std::vector<StampField> fields;
  std::string format;
  std::string timezone;
  /// In microseconds, days or counter steps, as the method counts.
  int64_t safety_lower = 0;
  std::optional<int64_t> safety_upper;
  std::optional<Micros> reconcile_every;
  std::string mode_field;
  std::string shape;
  /// For `changes`: this one input holds all current rows, as the first file of a directory target does.
  bool whole_image = false;
  /// For `change_table`. With a `sequence` the table is an application's own, and only read.
  std::string table;
  std::string sequence;
  /// Whether `safety_lower` was written as a span; unset if it was left out.
  std::optional<bool> safety_is_span;
  /// For `pushdown`.
  std::string schema;
  Names after_sql;
  bool remote = false;

  bool works_in_database() const { return method >= Method::change_table; }

  /// Whether most reads leave out rows that the source has, and a full read can make up for that.
  bool reads_partly() const { return method != Method::snapshot && method != Method::changes; }
  bool reads_modes() const { return method == Method::changes && !mode_field.empty(); }
  bool has_pointer() const { return method == Method::timestamp || method == Method::day || method == Method::counter; }
};

/// As the project file spells them, in the order of `DeltaSettings::Method`.
const Names& method_names();

constexpr std::string_view kSnapshotReason = "the method is snapshot";
constexpr std::string_view kRemoteReason = "the image lies in the cluster";
constexpr std::string_view kAskedForFull = "--full";
constexpr std::string_view kForeignBaseline = "the baseline came from another source";
constexpr std::string_view kChangedColumns = "the source's columns have changed";

/// What a method may know when it plans a read.
struct ReadContext {
  Source* source;
  const RowRules* rules;
  MethodState state;
  /// The source's clock, or else ours.
  Micros now;
  /// Why this read must be full; empty if it need not be.
  std::string doubt;
  /// The image before the read, and its layout.
  const Image* image;
  const Layout* layout;
  /// Nothing may change in the source.
  bool preview;
  /// What a full read would ask the source for.
  Selection everything;
  /// Staged requests will change the image before this one is activated.
  bool behind_staged;
  /// The user vouches that rows which look like earlier ones are to be applied.
  bool allow_repeats;
  /// Since the last read, an edit has changed what rows mean, or how files are named and spelled.
  bool meaning_edited;
  bool spelling_edited;
  const FeedRecord* feed;
  const Request* request;
};

struct ReadPlan {
  /// As in Request.
  std::string kind;
  std::string reason;
  std::string selection_text;
  Scope scope;
  Selection selection;
  Inspection inspection;
  /// The rows are changes that apply in order, not current rows.
  bool in_sequence = false;
  /// Reading changes what the source will give next time, so the plan is recorded before the read, and the rows of a
  /// delta are staged before they are compared.
  bool moves_source = false;
};

/// Decides which rows to read; the comparison with the image decides what changed. One object serves one read.
class Method {
 public:
  virtual ~Method() = default;

  virtual ReadPlan plan(const ReadContext& context) = 0;
  virtual std::unique_ptr<Reader> read(Source& source, const Selection& selection) { return source.read(selection); }
  /// The statements behind `read`, for people.
  virtual std::string explain(Source& source, const Selection& selection) { return source.explain(selection); }
  /// Asked after each read has been fully inspected: one more to make in the same snapshot, if any.
  virtual std::optional<Selection> follow_up() { return std::nullopt; }
  /// Sets the request's `state` and adds notes. If the rows were spooled, they are in `data_folder` as
  /// `request.inbound`.
  virtual void finish(Request& /*request*/, const DataFolder& /*data_folder*/) {}
  /// May add notes once the request's changes are known.
  virtual void review(Request& /*request*/, const DataFolder& /*data_folder*/) {}
  /// Tidies up in the source once the request is active. A crash may keep it from being called, so the next read must
  /// not depend on it.
  virtual void after_commit(const Request& /*request*/) {}
};

std::unique_ptr<Method> make_method(const DeltaSettings& settings, const std::string& input_name);
std::unique_ptr<Method> make_pointer_method(const DeltaSettings& settings);
/// `input_name` tells apart inputs that may be equal by chance; empty if there is nothing to tell them apart by.
std::unique_ptr<Method> make_changes_method(const DeltaSettings& settings, std::string input_name);
std::unique_ptr<Method> make_odata_method(const DeltaSettings& settings);
std::unique_ptr<Method> make_checksum_method(const DeltaSettings& settings);
std::unique_ptr<Method> make_pushdown_method(const DeltaSettings& settings);
std::unique_ptr<Method> make_change_table_method(const DeltaSettings& settings);
/// For a source that may skip a row: makes a full read by `method` look up each missing key before it is deleted.
std::unique_ptr<Method> confirm_deletes(std::unique_ptr<Method> method);
/// For a pointer or a repair, on a source that can be read twice: looks up the key of each row that fails the feed's
/// `where`, before that deletes a stored one.
std::unique_ptr<Method> confirm_leavers(std::unique_ptr<Method> method);
/// Reads the rows that meet `where`, and leaves the feed's own method and its pointer alone.
std::unique_ptr<Method> make_repair(std::string where);

ReadPlan full_read(std::string reason);
/// Why `reconcile_every` asks for a full read now; empty if it does not.
std::string reconcile_reason(const DeltaSettings& settings, const ReadContext& context);

/// Those of the selected columns whose change is a reason to read a row: all but the ignored, unless `where` tests
/// them.
Schema deciding_columns(Schema selected, const RowRules& rules);

inline std::string state_value(const MethodState& state, const std::string& name) {
  const auto found = state.find(name);
  return found == state.end() ? "" : found->second;
}

}  // namespace anydelta
