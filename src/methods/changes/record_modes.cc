#include "methods/changes/record_modes.h"

#include "base/error.h"

namespace anydelta {
namespace {

enum class Vocabulary : uint8_t { any, rows, flags, bw };

Vocabulary vocabulary_of(const RecordModes& modes) {
  const std::string name = fold_name(modes.shape.empty() ? modes.field : modes.shape);
  if (name == "rows" || name == "_op") return Vocabulary::rows;
  if (name == "flags" || name == "dflag" || name == "_change_type") return Vocabulary::flags;
  if (name == "bw" || name == "additive" || name.ends_with("recordmode")) return Vocabulary::bw;
  return Vocabulary::any;
}

class ModeReader final : public Inspector {
 public:
  ModeReader(const RecordModes& modes, const RowRules& rules, const Chunk& chunk, bool is_additive)
      : chunk_(chunk),
        vocabulary_(vocabulary_of(modes)),
        keyed_(!rules.key.empty()),
        has_measures_(!rules.measures.empty()),
        mode_column_(require_column(chunk.header()->columns, modes.field, "`mode_field`")),
        count_column_(find_column(chunk.header()->columns, "_rows")) {
    // Only the request and the number within it follow the count.
    if (const size_t width = chunk.header()->columns.size(); is_additive && width > 3) count_column_ = width - 3;
  }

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

}  // namespace

Inspection RecordModes::inspection(const RowRules& rules, bool is_additive) const {
  if (field.empty()) return {.partial = true};
  return {.columns = {field},
          .control_columns = control_columns(),
          .partial = true,
          .start = [this, &rules, is_additive](const Chunk& chunk, const Schema&) {
            return std::make_unique<ModeReader>(*this, rules, chunk, is_additive);
          }};
}

}  // namespace anydelta
