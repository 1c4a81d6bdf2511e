#include <algorithm>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/planted_bug.h"
#include "methods/pointer/stamps.h"
#include "methods/state.h"
#include "rows/calendar.h"

// A read from a pointer on. Overlap is free, since the image absorbs it, so every doubt is
// settled by reading more.

namespace anydelta {
namespace {

struct PointerState {
  std::optional<int64_t> pointer;
  /// The width to which a counter in text is padded, if all its values have one.
  std::optional<int64_t> counter_width;
  /// The last read's upper limit, where the clock sets that.
  std::optional<int64_t> limit;
  /// "yes" if some stamps are text that a database cannot select by its order.
  std::string unselectable;

  void fields(const auto& field) {
    field("pointer", pointer);
    field("counter_width", counter_width);
    field("pointer_limit", limit);
    field("unselectable_stamps", unselectable);
  }
};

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
  bool unselectable = false;

  void add(const Sightings& other) {
    newest = std::max(newest, other.newest);
    highest.insert(highest.end(), other.highest.begin(), other.highest.end());
    widths.insert(other.widths.begin(), other.widths.end());
    unstamped += other.unstamped;
    beyond_limit += other.beyond_limit;
    unselectable = unselectable || other.unselectable;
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

class PointerRead final : public Read {
 public:
  explicit PointerRead(const PointerSettings& settings) : settings_(settings), zone_(settings_.timezone) {}

  ReadPlan plan(const ReadContext& context) override {
    state_ = load_state<PointerState>(context.feed.state);
    from_database_ = context.source.describe().has_value();
    reconciling_ = !context.full_read_due.is_doubt();
    find_upper_limit(context);
    const std::string reason = context.full_read_due ? context.full_read_due.words : why_pointer_is_unfit();
    ReadPlan plan = reason.empty() ? read_from(state_.pointer.value(), context.source) : full_read(reason);
    if (settings_.safety_upper && upper_ != INT64_MAX) plan.selection_text += " up to " + describe(upper_);
    plan.selection.environment = {{"ANYDELTA_LOWER", lower_ ? spell(*lower_) : ""},
                                  {"ANYDELTA_UPPER", upper_ == INT64_MAX ? "" : spell(upper_)}};
    plan.inspection.columns = settings_.columns();
    plan.inspection.start = [this](const Chunk& chunk, const Schema&) { return std::make_unique<Judge>(*this, chunk); };
    return plan;
  }

  void finish(Request& request, const DataFolder& /*folder*/) override {
    std::optional<int64_t> newest = settings_.axis == Axis::counter ? believed_counter(seen_) : seen_.newest;
    // A piece that is read late has counters above those of changes to the earlier pieces.
    if (settings_.axis == Axis::counter && settings_.reads_in_pieces) newest = std::min(newest, counter_at_start_);
    PointerState next{.pointer = newest};
    if (seen_.widths.size() == 1) next.counter_width = *seen_.widths.begin();
    if (lower_) next = {.pointer = std::max(state_.pointer, newest), .counter_width = state_.counter_width};
    if (settings_.axis != Axis::counter) next.limit = lower_ ? std::max(state_.limit, std::optional(upper_)) : upper_;
    if (from_database_ && (seen_.unselectable || (lower_ && !state_.unselectable.empty()))) next.unselectable = "yes";
    save_state(next, request.state);
    if (seen_.unstamped > 0) {
      request.notes.push_back(cat("warning: ", counted(seen_.unstamped, "row"),
                                  " with no stamp; only a full read sees changes to those",
                                  settings_.reconciles ? "" : ". Set `reconcile_every`"));
    }
    if (seen_.beyond_limit > 0) {
      request.notes.push_back(cat(counted(seen_.beyond_limit, "row"), " stamped after ", describe(upper_),
                                  settings_.safety_upper ? " held back" : " taken without moving the pointer"));
    }
  }

  void review(Request& request, const DataFolder& folder) override {
    if (lower_ || !state_.pointer || !reconciling_) return;
    uint64_t missed = request.counts.deleted;
    const Header header{.columns = request.layout.columns, .format = format_};
    const bool stamps_kept = std::ranges::all_of(
        settings_.columns(), [&](const std::string& name) { return find_column(header.columns, name).has_value(); });
    if (stamps_kept) {
      StampReader stamps(settings_, header, false);
      LogReader log(folder, request.log, header.columns);
      while (const Change* change = log.next()) {
        if (change->operation == Operation::remove) continue;
        if (!reaches(stamps.read(change->after), *state_.pointer - settings_.safety_lower)) ++missed;
      }
    }
    request.missed = static_cast<int64_t>(missed);
    request.notes.push_back(cat("the pointer had missed ", stamps_kept ? "" : "at least ", counted(missed, "change")));
  }

 private:
  class Judge final : public Inspector {
   public:
    Judge(PointerRead& read, const Chunk& chunk)
        : read_(read),
          chunk_(chunk),
          stamps_(read.settings_, *chunk.header(), read.from_database_),
          first_column_(require_column(chunk.header()->columns, read.settings_.fields.front().column, "`fields`")) {}

    RowMode judge(Cells raw, Cells /*typed*/) override {
      const std::vector<StampRange>& stamps = read(raw);
      if (stamps.empty()) ++seen_.unstamped;
      if (read_.lower_ && !reaches(stamps, *read_.lower_)) return RowMode::skip;
      bool beyond = false;
      for (const StampRange& stamp : stamps) {
        beyond = beyond || stamp.earliest > read_.upper_;
        if (stamp.earliest > read_.upper_) continue;
        seen_.newest = std::max(seen_.newest, std::optional(stamp.earliest));
        if (read_.settings_.axis != Axis::counter) continue;
        seen_.highest.push_back(stamp.earliest);
        const std::string_view text = raw[first_column_].value_or("");
        seen_.widths.insert(is_digit(text.front()) ? text.size() : 0);
      }
      if (beyond) ++seen_.beyond_limit;
      return beyond && read_.settings_.safety_upper ? RowMode::hold : RowMode::put;
    }

    void finish() override {
      const std::scoped_lock lock(read_.mutex_);
      seen_.unselectable = !stamps_.all_are_selectable();
      read_.seen_.add(seen_);
      read_.seen_.keep_highest();
      read_.format_ = chunk_.header()->format;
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

    PointerRead& read_;
    const Chunk& chunk_;
    StampReader stamps_;
    size_t first_column_;
    size_t row_ = 0;
    Sightings seen_;
  };

  /// Once the clock has gone back by more than the safety interval, new rows may be stamped below the pointer.
  std::string why_pointer_is_unfit() const {
    if (!state_.pointer) return "there is no pointer yet";
    const int64_t reached = std::max(*state_.pointer, state_.limit.value_or(INT64_MIN));
    if (settings_.axis == Axis::counter || reached - settings_.safety_lower <= upper_) return {};
    if (is_planted("clock's step back unnoticed")) return {};
    return cat("the clock has gone back: it had reached ", describe(reached));
  }

  ReadPlan read_from(int64_t pointer, Source& source) {
    const int64_t lower = lower_.emplace(pointer - (is_planted("no safety interval") ? 0 : settings_.safety_lower));
    ReadPlan plan{.reason = cat("the pointer stands at ", describe(pointer)),
                  .selection_text = "from " + describe(lower),
                  .inspection = {.partial = true}};
    if (const auto columns = source.describe(); columns && state_.unselectable.empty())
      plan.selection.range = stamps_from(lower, settings_, *columns, state_.counter_width.value_or(0));
    return plan;
  }

  void find_upper_limit(const ReadContext& context) {
    const int64_t safety = settings_.safety_upper.value_or(0);
    if (settings_.axis == Axis::timestamp) upper_ = context.now - safety;
    if (settings_.axis == Axis::day) upper_ = floor_divide(context.now + zone_.offset_at(context.now), kDay) - safety;
    if (settings_.axis == Axis::counter && (settings_.safety_upper || settings_.reads_in_pieces))
      find_counter_limit(context);
  }

  /// The highest value with no gap below it that a later row could fall into unseen.
  std::optional<int64_t> believed_counter(const Sightings& seen) const {
    if (seen.highest.empty()) return std::nullopt;
    const bool from_pointer = lower_ && state_.pointer && seen.highest.size() < kCounterWitnesses;
    int64_t believed = from_pointer ? *state_.pointer : seen.highest.front();
    for (const int64_t value : seen.highest) {
      if (value - believed <= settings_.safety_lower + 1) believed = std::max(believed, value);
    }
    return believed;
  }

  /// A counter's upper limit hangs on its highest value, which takes a pass of its own.
  void find_counter_limit(const ReadContext& context) {
    Selection selection;
    for (const StampField& field : settings_.fields) selection.only_columns.push_back(field.column);
    const auto columns = context.source.describe();
    if (columns && state_.pointer && !context.full_read_due)
      selection.range = stamps_from(*state_.pointer, settings_, *columns, state_.counter_width.value_or(0));
    const auto reader = context.source.read(selection);
    Row row;
    while (const auto chunk = reader->next()) {
      Judge judge(*this, *chunk);
      for (size_t i = 0, count = chunk->load(); i < count; ++i) {
        chunk->read(i, row);
        judge.judge(row.cells(), {});
      }
      judge.finish();
    }
    counter_at_start_ = believed_counter(seen_);
    if (seen_.newest && settings_.safety_upper) upper_ = *seen_.newest - *settings_.safety_upper;
    seen_ = {};
  }

  std::string spell(int64_t stamp) const {
    if (settings_.axis == Axis::counter) return cat(stamp);
    return settings_.axis == Axis::day ? format_moment(stamp * kDay, "YYYY-MM-DD") : timestamp_text(stamp) + 'Z';
  }

  /// In UTC and in the source's zone.
  std::string describe(int64_t stamp) const {
    if (settings_.axis == Axis::counter || settings_.timezone.empty()) return spell(stamp);
    if (settings_.axis == Axis::day) {
      const Micros start = Zone(settings_.timezone).to_utc(stamp * kDay).earliest;
      return cat(spell(stamp), ' ', settings_.timezone, " (starts ", timestamp_text(start), "Z)");
    }
    return cat(spell(stamp), " (", timestamp_text(stamp + zone_.offset_at(stamp)), ' ', settings_.timezone, ')');
  }

  const PointerSettings& settings_;
  Zone zone_;
  bool from_database_ = false;
  bool reconciling_ = false;
  PointerState state_;
  /// Unset for a full read.
  std::optional<int64_t> lower_;
  int64_t upper_ = INT64_MAX;
  std::optional<int64_t> counter_at_start_;
  std::mutex mutex_;
  Sightings seen_;
  TextFormat format_;
};

}  // namespace

std::unique_ptr<Read> read_by_pointer(const PointerSettings& settings) {
  return std::make_unique<PointerRead>(settings);
}

}  // namespace anydelta
