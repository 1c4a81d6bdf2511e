#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "compare/spool.h"
#include "methods/changes/follower.h"
#include "methods/changes/record_modes.h"
#include "methods/file_batches.h"
#include "methods/registry.h"
#include "methods/state.h"

namespace anydelta {
namespace {

/// How many earlier inputs are remembered, so that none of them is added twice.
constexpr size_t kRememberedInputs = 2000;
/// And how many with no additions, which matter only in that they may stand before one that has some.
constexpr size_t kRememberedPlainInputs = 100;
constexpr size_t kSampledRows = 64;

/// Digests of earlier inputs.
struct InputsState {
  /// Those that would count again if they were repeated.
  Names applied;
  /// Those with no additions, and which of them had come when the last additions did.
  Names plain;
  Names overtaken;
  std::string last;
  /// Of the last input that would count again: how many rows it had, and the lowest of their hashes.
  std::optional<int64_t> sampled_rows;
  Names sample;

  void fields(const auto& field) {
    field("applied_inputs", applied);
    field("plain_inputs", plain);
    field("overtaken_inputs", overtaken);
    field("last_input", last);
    field("sampled_rows", sampled_rows);
    field("sample", sample);
  }
};

using Digests = std::set<std::string, std::less<>>;

void remember(Names& digests, const Fingerprint& digest, size_t most) {
  digests.emplace_back(bytes_of(digest));
  if (digests.size() > most) digests.erase(digests.begin());
}

class WholeImageRead final : public Read {
 public:
  explicit WholeImageRead(const RecordModes& modes) : modes_(modes) {}

  ReadPlan plan(const ReadContext& /*context*/) override {
    ReadPlan plan = full_read("the file holds the whole image of the feed that wrote it");
    plan.inspection.control_columns = modes_.control_columns();
    return plan;
  }
  void finish(Request& request, const DataFolder& /*folder*/) override { save_state(InputsState(), request.state); }

 private:
  const RecordModes& modes_;
};

class ChangesRead final : public Read {
 public:
  ChangesRead(const RecordModes& modes, const Batch& batch) : modes_(modes), batch_(batch) {}

  ReadPlan plan(const ReadContext& context) override {
    context_ = &context;
    state_ = load_state<InputsState>(context.feed.state);
    // Before the read, which may not be repeatable.
    if (is_edited(&SettingsDigests::meaning) || is_edited(&SettingsDigests::spelling))
      refuse_unseen_repeats("the settings were edited");
    if (context.full_read_due.kind == FullReadCause::Kind::foreign_baseline && !context.allow_repeats &&
        (context.rules.key.empty() || !context.rules.measures.empty())) {
      throw_usage(
          "rows that the baseline already holds would count twice. Take them out of the source, and run once with "
          "--allow-repeats");
    }
    return {.reason = "the source holds only changes",
            .selection_text = "all rows",
            .inspection = modes_.inspection(context.rules, batch_.is_additive),
            .in_sequence = true};
  }

  void finish(Request& request, const DataFolder& folder) override {
    const Layout& before = context_->feed.layout;
    if (request.layout.columns.size() != before.columns.size() || request.layout.dropped != before.dropped)
      refuse_unseen_repeats("the source's columns have changed");
    if (!batch_.comes_once) pass_over_repeats(request, folder);
    save_state(state_, request.state);
    // The source has no more to give than this read took.
    request.state.full_read_due = {};
  }

 private:
  bool is_edited(std::string SettingsDigests::* part) const {
    return context_->feed.state.settings.differs(part, context_->settings);
  }

  /// An earlier input is known by its name and its rows, as the settings and columns made them then.
  void refuse_unseen_repeats(std::string_view cause) const {
    if (batch_.comes_once || context_->allow_repeats || state_.applied.empty()) return;
    if (!batch_.name.empty() && !batch_.was_read_before && !is_edited(&SettingsDigests::spelling)) return;
    throw_usage(cause, ", so rows that the feed has already added might not be recognised, and count twice. ",
                "Undo that, or take those rows out of the source and run once with --allow-repeats");
  }

  /// Additions, and any row of a keyless feed, count again when repeated. So the digest of each such input is kept,
  /// and rows at the start of this one that repeat earlier inputs whole, in any order, are passed over.
  void pass_over_repeats(Request& request, const DataFolder& folder) {
    const Digests applied(state_.applied.begin(), state_.applied.end());
    const Digests plain(state_.plain.begin(), state_.plain.end());
    const uint64_t seed = hash64(batch_.name);
    Fingerprint whole;
    Fingerprint fresh;
    Fingerprint in_order;
    uint64_t rows = 0;
    bool cumulative = !request.layout.keyed();
    std::multiset<std::string, std::less<>> unmet(state_.sample.begin(), state_.sample.end());
    std::multiset<std::string, std::less<>> sample;
    std::string record;
    scan_spool(folder, request.inbound, request.layout.columns, [&](RowMode mode, Cells cells) {
      record.assign(1, static_cast<char>(mode));
      request.layout.append_compared(record, cells);
      const Fingerprint fingerprint = hash128(record, seed);
      if (const auto met = unmet.find(bytes_of(fingerprint)); met != unmet.end()) unmet.erase(met);
      if (sample.size() < kSampledRows || bytes_of(fingerprint) < *sample.rbegin())
        sample.emplace(bytes_of(fingerprint));
      if (sample.size() > kSampledRows) sample.erase(std::prev(sample.end()));
      whole += fingerprint;
      fresh += fingerprint;
      in_order += hash128(bytes_of(fingerprint), ++rows);
      cumulative = cumulative || mode == RowMode::add;
      if (applied.contains(bytes_of(whole)) || applied.contains(bytes_of(fresh))) {
        request.repeated_rows = rows;
        fresh = {};
      } else if (plain.contains(bytes_of(fresh))) {
        fresh = {};
      }
      return true;
    });
    if (rows == 0) return;
    if (std::exchange(state_.last, to_hex(in_order)) == to_hex(in_order)) request.repeated_rows = rows;
    if (request.repeated_rows > 0) {
      request.notes.push_back(
          cat("passed over ", counted(request.repeated_rows, "row"), " that an earlier request applied"));
    }
    if (request.repeated_rows == rows) return;
    if (cumulative) {
      if (!context_->allow_repeats) refuse_repeat_in_part(unmet.size(), request.repeated_rows, rows);
      state_.sampled_rows = static_cast<int64_t>(rows);
      state_.sample.assign(sample.begin(), sample.end());
      remember(state_.applied, whole, kRememberedInputs);
      if (fresh && fresh != whole) remember(state_.applied, fresh, kRememberedInputs);
      state_.overtaken = state_.plain;
    } else if (!request.layout.measures.empty()) {
      if (!context_->allow_repeats && std::ranges::count(state_.overtaken, bytes_of(whole)) > 0) {
        throw_usage(
            "this input came before, and applying it again could undo the additions since. If it was only sent "
            "again, go on with the next; if it is meant, add --allow-repeats");
      }
      remember(state_.plain, whole, kRememberedPlainInputs);
    }
  }

  /// `unmet` counts the sampled rows that this input lacks. One row alone may well come again by chance.
  void refuse_repeat_in_part(size_t unmet, uint64_t passed_over, uint64_t rows) const {
    const auto earlier = static_cast<uint64_t>(state_.sampled_rows.value_or(0));
    if (earlier < 2 || passed_over >= earlier) return;
    if (unmet == 0 && rows > earlier) {
      throw_usage(
          "the rows of the last input are here again, but not before the new ones, so they would count twice. Have the "
          "source give its old rows first, or take them out; if they are all new, add --allow-repeats");
    }
    if (batch_.was_read_before && 2 * unmet < state_.sample.size()) {
      throw_usage(printable(batch_.name), " was read before, and most of its rows would count twice. If it corrects ",
                  "that file, first roll back to the request before; if its rows are all new, add --allow-repeats");
    }
  }

  const RecordModes& modes_;
  const Batch& batch_;
  const ReadContext* context_ = nullptr;
  InputsState state_;
};

class ChangeFiles final : public Method {
 public:
  ChangeFiles(const Setting& table, const FeedOutline& /*feed*/)
      : Method(table), modes_{.field = text_of(table, "mode_field")} {
    const Names shapes{"rows", "flags", "bw", "additive"};
    if (const Setting* shape = table.find("shape")) modes_.shape = shapes[shape->choice(shapes)];
  }

  MethodMeaning meaning(const RowRules& rules) const override {
    return {.number = 4, .mode_field = modes_.field, .more = {pack_strings(rules.measures), modes_.shape}};
  }

  Batches batches(const RunContext& run) const override {
    const SourceSettings& source = run.feed.source;
    const bool each = source.pick == Pick::each;
    if (source.file.empty() || source.file == "-" || (!each && modes_.field.empty()))
      return in_turn({{.source = source}});
    StringMap present = present_files(source);
    auto followed = modes_.field.empty() ? std::nullopt : followed_files(run, present);
    if (!followed && !each) return in_turn({{.source = source}});
    std::vector<Batch> batches = std::move(followed).value_or(std::vector<Batch>());
    std::ranges::move(unread_files(run, present, LateFiles::read), std::back_inserter(batches));
    return in_turn(std::move(batches));
  }

  std::unique_ptr<Read> read(const Batch& batch) const override {
    if (batch.is_whole_image) return std::make_unique<WholeImageRead>(modes_);
    return std::make_unique<ChangesRead>(modes_, batch);
  }
  bool reads_partly() const override { return false; }
  bool can_read_all() const override { return false; }

  void before_repair(FeedState& /*state*/) const override {
    throw_usage(
        "--where compares current rows, and this source holds only changes. Send a correcting change, or roll back");
  }
  void check(const FeedOutline& /*feed*/, const Schema& columns, Names& /*notes*/) const override {
    if (!modes_.field.empty()) require_column(columns, modes_.field, "`mode_field`");
  }

 private:
  RecordModes modes_;
};

}  // namespace

MethodKind changes_kind() {
  return {.name = "changes", .settings = {"mode_field", "shape"}, .make = make_method<ChangeFiles>};
}

}  // namespace anydelta
