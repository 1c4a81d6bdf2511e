#include <algorithm>
#include <set>

#include "base/error.h"
#include "compare/spool.h"
#include "methods/method.h"

namespace anydelta {
namespace {

/// How many earlier inputs are remembered, so that none of them is added twice.
constexpr size_t kRememberedInputs = 2000;
/// And how many with no additions, which matter only in that they may stand before one that has some.
constexpr size_t kRememberedPlainInputs = 100;

using Digests = std::set<std::string, std::less<>>;

Digests recall(const MethodState& state, const std::string& name) {
  const Names digests = unpack_strings(state_value(state, name));
  return {digests.begin(), digests.end()};
}

void remember(MethodState& state, const std::string& name, const Fingerprint& digest, size_t most) {
  Names digests = unpack_strings(state_value(state, name));
  digests.emplace_back(bytes_of(digest));
  state[name] =
      pack_strings(Names(digests.end() - static_cast<ptrdiff_t>(std::min(most, digests.size())), digests.end()));
}

enum class Vocabulary : uint8_t { any, rows, flags, bw };

Vocabulary vocabulary_of(const DeltaSettings& settings) {
  const std::string name = fold_name(settings.shape.empty() ? settings.mode_field : settings.shape);
  if (name == "rows" || name == "_op") return Vocabulary::rows;
  if (name == "flags" || name == "dflag" || name == "_change_type") return Vocabulary::flags;
  if (name == "bw" || name == "additive" || name.ends_with("recordmode")) return Vocabulary::bw;
  return Vocabulary::any;
}

class ModeReader final : public Inspector {
 public:
  ModeReader(const DeltaSettings& settings, const RowRules& rules, const Chunk& chunk)
      : chunk_(chunk),
        vocabulary_(vocabulary_of(settings)),
        keyed_(!rules.key.empty()),
        has_measures_(!rules.measures.empty()),
        mode_column_(require_column(chunk.header()->columns, settings.mode_field, "`mode_field`")),
        count_column_(find_column(chunk.header()->columns, "_rows")) {}

  RowMode judge(Cells raw, Cells /*typed*/) override {
    const std::string code = lower(trim(raw[mode_column_].value_or("")));
    const RowMode mode = mode_of(code, count_column_ ? trim(raw[*count_column_].value_or("")) : "");
    ++row_;
    return mode;
  }

 private:
  RowMode mode_of(const std::string& code, std::string_view count) const {
    const auto speaks = [&](Vocabulary wanted) { return vocabulary_ == wanted || vocabulary_ == Vocabulary::any; };
    if (code == "d") return RowMode::remove;
    if (speaks(Vocabulary::rows) && (code == "i" || (code == "u" && keyed_))) return RowMode::put;
    if (code == "a" && (vocabulary_ == Vocabulary::flags || (vocabulary_ == Vocabulary::any && !has_measures_))) {
      return RowMode::put;
    }
    if (speaks(Vocabulary::bw)) {
      if (code.empty() || code == "n") return RowMode::put;
      if (code == "r") return RowMode::reverse;
      // With a key, the after image that follows overwrites anyway.
      if (code == "x") return keyed_ ? RowMode::skip : RowMode::reverse;
    }
    if (code == "a" && vocabulary_ == Vocabulary::bw) {
      if (count == "-1") return RowMode::reverse;
      if (keyed_ && has_measures_) return RowMode::add;
      if (count == "1") return RowMode::put;
    }
    throw_fault(chunk_.header()->place(chunk_.position(row_)), ", column ",
                shown(chunk_.header()->columns[mode_column_].name), ": ", explain(code));
  }

  std::string explain(const std::string& code) const {
    if (code == "a" && vocabulary_ == Vocabulary::any) {
      return R"("A" may mean a whole row or an addition. Set `shape` in `delta` to "flags" or "bw")";
    }
    if (!keyed_ && (code == "a" || code == "u")) return "this row changes another, which needs a `key` to find";
    if (code == "a" && vocabulary_ == Vocabulary::bw)
      return "this row is an addition, and the feed has no `measures` to add it to. List them";
    return cat(shown(code),
               " is no known mode. Use I, U, D (`_op`), A, D (`DFLAG`), or N, X, A, D, R and empty (`RECORDMODE`)");
  }

  const Chunk& chunk_;
  Vocabulary vocabulary_;
  bool keyed_;
  bool has_measures_;
  size_t mode_column_;
  std::optional<size_t> count_column_;
  size_t row_ = 0;
};

class ChangesMethod final : public Method {
 public:
  ChangesMethod(DeltaSettings settings, std::string input_name)
      : settings_(std::move(settings)), input_name_(std::move(input_name)) {}

  ReadPlan plan(const ReadContext& context) override {
    context_ = context;
    if (settings_.whole_image) {
      ReadPlan plan = full_read("the file holds the whole image of the feed that wrote it");
      plan.inspection.control_columns = control_columns();
      return plan;
    }
    // Before the read, which may not be repeatable.
    if (context.meaning_edited || context.spelling_edited) refuse_unseen_repeats("the settings were edited");
    if (context.doubt == kForeignBaseline && !context.allow_repeats &&
        (context.rules->key.empty() || !context.rules->measures.empty())) {
      throw_usage(
          "rows that the baseline already holds would count twice. Take them out of the source, and run once with "
          "--allow-repeats");
    }
    ReadPlan plan{.kind = "delta",
                  .reason = "the source holds only changes",
                  .selection_text = "all rows",
                  .inspection = {.partial = true},
                  .in_sequence = true};
    if (settings_.mode_field.empty()) return plan;
    plan.inspection.columns = {settings_.mode_field};
    plan.inspection.control_columns = control_columns();
    plan.inspection.start = [this, rules = context.rules](const Chunk& chunk, const Schema&) {
      return std::make_unique<ModeReader>(settings_, *rules, chunk);
    };
    return plan;
  }

  void finish(Request& request, const DataFolder& data_folder) override {
    if (settings_.whole_image) {
      for (const char* name : {"applied_inputs", "plain_inputs", "overtaken_inputs", "last_input"})
        request.state.erase(name);
      return;
    }
    pass_over_repeats(request, data_folder);
    const Layout& before = *context_.layout;
    if (request.layout.columns.size() != before.columns.size() || request.layout.dropped != before.dropped)
      refuse_unseen_repeats(kChangedColumns);
  }

 private:
  Names control_columns() const { return {settings_.mode_field, "_request", "_seq", "_rows"}; }

  /// An earlier input is known by its name and its rows, as the settings and columns made them then.
  void refuse_unseen_repeats(std::string_view cause) const {
    if (context_.allow_repeats || !context_.state.contains("applied_inputs")) return;
    const bool new_file =
        !input_name_.empty() && !unpack_map(state_value(context_.state, "files")).contains(input_name_);
    if (new_file && !context_.spelling_edited) return;
    throw_usage(cause, ", so rows that the feed has already added might not be recognised, and count twice. ",
                "Undo that, or take those rows out of the source and run once with --allow-repeats");
  }

  /// Additions, and any row of a keyless feed, count again when repeated. So the digest of each such input is kept,
  /// and rows at the start of this one that repeat earlier inputs whole, in any order, are passed over.
  void pass_over_repeats(Request& request, const DataFolder& data_folder) const {
    const Digests applied = recall(request.state, "applied_inputs");
    const Digests plain = recall(request.state, "plain_inputs");
    const uint64_t seed = hash64(input_name_);
    Fingerprint whole;
    Fingerprint fresh;
    Fingerprint in_order;
    uint64_t rows = 0;
    bool cumulative = !request.layout.keyed();
    std::string record;
    scan_spool(data_folder, request.inbound, request.layout.columns, [&](RowMode mode, Cells cells) {
      record.assign(1, static_cast<char>(mode));
      request.layout.append_compared(record, cells);
      const Fingerprint fingerprint = hash128(record, seed);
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
    if (state_value(request.state, "last_input") == to_hex(in_order)) request.repeated_rows = rows;
    request.state["last_input"] = to_hex(in_order);
    if (request.repeated_rows > 0) {
      request.notes.push_back(
          cat("passed over ", counted(request.repeated_rows, "row"), " that an earlier request applied"));
    }
    if (request.repeated_rows == rows) return;
    if (cumulative) {
      remember(request.state, "applied_inputs", whole, kRememberedInputs);
      if (fresh && fresh != whole) remember(request.state, "applied_inputs", fresh, kRememberedInputs);
      request.state["overtaken_inputs"] = state_value(request.state, "plain_inputs");
    } else if (!request.layout.measures.empty()) {
      if (!context_.allow_repeats && recall(request.state, "overtaken_inputs").contains(bytes_of(whole))) {
        throw_usage(
            "this input came before, and applying it again could undo the additions since. If it was only sent "
            "again, go on with the next; if it is meant, add --allow-repeats");
      }
      remember(request.state, "plain_inputs", whole, kRememberedPlainInputs);
    }
  }

  DeltaSettings settings_;
  std::string input_name_;
  ReadContext context_{};
};

}  // namespace

std::unique_ptr<Method> make_changes_method(const DeltaSettings& settings, std::string input_name) {
  return std::make_unique<ChangesMethod>(settings, std::move(input_name));
}

}  // namespace anydelta
