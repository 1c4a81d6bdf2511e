#include <algorithm>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/planted_bug.h"
#include "methods/stamps.h"
#include "rows/calendar.h"

// The methods `timestamp`, `day` and `counter`. Overlap is free, since the image absorbs it, so every doubt is
// settled by reading more.

namespace anydelta {
namespace {

using Axis = DeltaSettings::Method;

/// A counter has no clock to bound it. A jump is believed once this many different values lie beyond it.
constexpr size_t kCounterWitnesses = 1000;

/// What the rows of a read showed. Adding these up in any order gives the same result.
struct Sightings {
  std::optional<int64_t> newest;
  /// For a counter: the highest values, and the widths that they were written in.
  std::vector<int64_t> highest;
  std::set<size_t> widths;
  uint64_t unstamped = 0;
  uint64_t beyond_limit = 0;

  void add(const Sightings& other) {
    newest = std::max(newest, other.newest);
    highest.insert(highest.end(), other.highest.begin(), other.highest.end());
    widths.insert(other.widths.begin(), other.widths.end());
    unstamped += other.unstamped;
    beyond_limit += other.beyond_limit;
  }
  void keep_highest() {
    std::ranges::sort(highest);
    highest.erase(std::ranges::unique(highest).begin(), highest.end());
    if (highest.size() > kCounterWitnesses) highest.erase(highest.begin(), highest.end() - kCounterWitnesses);
  }
};

bool reaches(const std::vector<StampRange>& stamps, int64_t lower) {
  return std::ranges::any_of(stamps, [&](const StampRange& stamp) { return stamp.latest >= lower; });
}

class PointerMethod final : public Method {
 public:
  explicit PointerMethod(DeltaSettings settings) : settings_(std::move(settings)), zone_(settings_.timezone) {}

  ReadPlan plan(const ReadContext& context) override {
    now_ = context.now;
    pointer_ = parse_integer(state_value(context.state, "pointer"));
    const std::optional<Schema> columns = context.source->describe();
    from_database_ = columns.has_value();
    if (settings_.method == Axis::timestamp) upper_ = now_ - settings_.safety_upper.value_or(0);
    if (settings_.method == Axis::day) {
      upper_ = floor_divide(now_ + zone_.offset_at(now_), kDay) - settings_.safety_upper.value_or(0);
    }
    if (settings_.method == Axis::counter && settings_.safety_upper) find_counter_limit(context);

    ReadPlan plan{.reason = why_full(context)};
    if (plan.reason.empty() && pointer_) {
      lower_ = *pointer_ - (is_planted("no safety interval") ? 0 : settings_.safety_lower);
      plan.kind = "delta";
      plan.reason = cat("the pointer stands at ", describe(*pointer_));
      plan.selection_text = "from " + describe(*lower_);
      plan.selection.environment["ANYDELTA_LOWER"] = spell(*lower_);
      const size_t width = parse_integer(state_value(context.state, "counter_width")).value_or(0);
      if (columns) plan.selection.range = stamps_from(*lower_, settings_, *columns, width);
    } else {
      plan.kind = "full";
      plan.selection_text = "all rows";
      plan.scope.reach = Scope::Reach::everywhere;
      plan.selection.environment["ANYDELTA_LOWER"] = "";
    }
    if (settings_.safety_upper && upper_ != INT64_MAX) plan.selection_text += " up to " + describe(upper_);
    plan.selection.environment["ANYDELTA_UPPER"] = upper_ == INT64_MAX ? "" : spell(upper_);
    for (const StampField& field : settings_.fields) {
      plan.inspection.columns.push_back(field.column);
      if (!field.time_column.empty()) plan.inspection.columns.push_back(field.time_column);
    }
    plan.inspection.partial = lower_.has_value();
    plan.inspection.start = [this](const Chunk& chunk, const Schema&) { return std::make_unique<Judge>(*this, chunk); };
    return plan;
  }

  void finish(Request& request, const DataFolder& /*data_folder*/) override {
    const std::optional<int64_t> newest = settings_.method == Axis::counter ? believed_counter(seen_) : seen_.newest;
    const std::optional<int64_t> pointer = lower_ ? std::max(pointer_, newest) : newest;
    request.state["pointer"] = pointer ? cat(*pointer) : "";
    if (!lower_) request.state["counter_width"] = seen_.widths.size() == 1 ? cat(*seen_.widths.begin()) : "";
    if (seen_.unstamped > 0) {
      request.notes.push_back(cat("warning: ", counted(seen_.unstamped, "row"),
                                  " with no stamp; only a full read sees changes to those",
                                  settings_.reconcile_every ? "" : ". Set `reconcile_every`"));
    }
    if (seen_.beyond_limit > 0) {
      request.notes.push_back(cat(counted(seen_.beyond_limit, "row"), " stamped after ", describe(upper_),
                                  settings_.safety_upper ? " held back" : " taken without moving the pointer"));
    }
  }

  void review(Request& request, const DataFolder& data_folder) override {
    if (lower_ || !pointer_ || !reconciling_) return;
    uint64_t missed = request.counts.deleted;
    const Header header{.columns = request.layout.columns, .format = format_};
    const bool stamps_kept = std::ranges::all_of(settings_.fields, [&](const StampField& field) {
      return find_column(header.columns, field.column) &&
             (field.time_column.empty() || find_column(header.columns, field.time_column));
    });
    if (stamps_kept) {
      StampReader stamps(settings_, header, false);
      LogReader log(data_folder, request.log, header.columns);
      while (const Change* change = log.next()) {
        if (change->operation == Operation::remove) continue;
        if (!reaches(stamps.read(change->after), *pointer_ - settings_.safety_lower)) ++missed;
      }
    }
    request.missed = static_cast<int64_t>(missed);
    request.notes.push_back(cat("the pointer had missed ", stamps_kept ? "" : "at least ", counted(missed, "change")));
  }

 private:
  class Judge final : public Inspector {
   public:
    Judge(PointerMethod& method, const Chunk& chunk)
        : method_(method),
          chunk_(chunk),
          stamps_(method.settings_, *chunk.header(), method.from_database_),
          first_column_(require_column(chunk.header()->columns, method.settings_.fields.front().column, "`fields`")) {}

    RowMode judge(Cells raw, Cells /*typed*/) override {
      const std::vector<StampRange>& stamps = read(raw);
      if (stamps.empty()) ++seen_.unstamped;
      if (method_.lower_ && !reaches(stamps, *method_.lower_)) return RowMode::skip;
      bool beyond = false;
      for (const StampRange& stamp : stamps) {
        beyond = beyond || stamp.earliest > method_.upper_;
        if (stamp.earliest > method_.upper_) continue;
        seen_.newest = std::max(seen_.newest, std::optional(stamp.earliest));
        if (method_.settings_.method != Axis::counter) continue;
        seen_.highest.push_back(stamp.earliest);
        seen_.widths.insert(raw[first_column_].value_or("").size());
      }
      if (beyond) ++seen_.beyond_limit;
      return beyond && method_.settings_.safety_upper ? RowMode::hold : RowMode::put;
    }

    void finish() override {
      const std::scoped_lock lock(method_.mutex_);
      method_.seen_.add(seen_);
      method_.seen_.keep_highest();
      method_.format_ = chunk_.header()->format;
    }

   private:
    const std::vector<StampRange>& read(Cells raw) {
      try {
        const auto& stamps = stamps_.read(raw);
        ++row_;
        return stamps;
      } catch (const Error& error) {
        throw_fault(chunk_.header()->place(chunk_.position(row_)), ", ", error.what());
      }
    }

    PointerMethod& method_;
    const Chunk& chunk_;
    StampReader stamps_;
    size_t first_column_;
    size_t row_ = 0;
    Sightings seen_;
  };

  std::string why_full(const ReadContext& context) {
    reconciling_ = context.doubt.empty() || context.doubt == kAskedForFull;
    if (!context.doubt.empty()) return context.doubt;
    if (!pointer_) return "there is no pointer yet";
    return reconcile_reason(settings_, context);
  }

  /// The highest value with no gap below it that a later row could fall into unseen.
  std::optional<int64_t> believed_counter(const Sightings& seen) const {
    if (seen.highest.empty()) return std::nullopt;
    const bool from_pointer = lower_ && pointer_ && seen.highest.size() < kCounterWitnesses;
    int64_t believed = from_pointer ? *pointer_ : seen.highest.front();
    for (const int64_t value : seen.highest) {
      if (value - believed <= settings_.safety_lower + 1) believed = std::max(believed, value);
    }
    return believed;
  }

  /// A counter's upper limit hangs on its highest value, which takes a pass of its own.
  void find_counter_limit(const ReadContext& context) {
    Selection selection;
    for (const StampField& field : settings_.fields) selection.only_columns.push_back(field.column);
    const auto columns = context.source->describe();
    if (columns && pointer_ && context.doubt.empty()) selection.range = stamps_from(*pointer_, settings_, *columns, 0);
    const auto reader = context.source->read(selection);
    Row row;
    while (const auto chunk = reader->next()) {
      Judge judge(*this, *chunk);
      for (size_t i = 0, count = chunk->load(); i < count; ++i) {
        chunk->read(i, row);
        judge.judge(row.cells(), {});
      }
      judge.finish();
    }
    if (const auto top = believed_counter(seen_)) upper_ = *top - settings_.safety_upper.value_or(0);
    seen_ = {};
  }

  std::string spell(int64_t stamp) const {
    if (settings_.method == Axis::counter) return cat(stamp);
    return settings_.method == Axis::day ? format_moment(stamp * kDay, "YYYY-MM-DD") : timestamp_text(stamp) + 'Z';
  }

  /// In UTC and in the source's zone.
  std::string describe(int64_t stamp) const {
    if (settings_.method == Axis::counter || settings_.timezone.empty()) return spell(stamp);
    if (settings_.method == Axis::day) {
      const Micros start = Zone(settings_.timezone).to_utc(stamp * kDay).earliest;
      return cat(spell(stamp), ' ', settings_.timezone, " (starts ", timestamp_text(start), "Z)");
    }
    return cat(spell(stamp), " (", timestamp_text(stamp + zone_.offset_at(stamp)), ' ', settings_.timezone, ')');
  }

  DeltaSettings settings_;
  Zone zone_;
  Micros now_ = 0;
  bool from_database_ = false;
  bool reconciling_ = false;
  std::optional<int64_t> pointer_;
  /// Unset for a full read.
  std::optional<int64_t> lower_;
  int64_t upper_ = INT64_MAX;
  std::mutex mutex_;
  Sightings seen_;
  TextFormat format_;
};

}  // namespace

std::unique_ptr<Method> make_pointer_method(const DeltaSettings& settings) {
  return std::make_unique<PointerMethod>(settings);
}

}  // namespace anydelta
