#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "base/error.h"
#include "methods/method.h"

namespace anydelta {
namespace {

constexpr size_t kKeysPerLookUp = 200;

/// A stored row that meets the condition and is not read may only have left the selection. So its key is looked up,
/// and only a row that is found nowhere counts as deleted.
class Repair final : public Method {
 public:
  explicit Repair(std::string where) : text_(std::move(where)), where_(Predicate::parse(text_)) {}

  ReadPlan plan(const ReadContext& context) override {
    layout_ = *context.layout;
    source_selects_ = context.source->describe().has_value();
    if (layout_.keyed()) {
      const Predicate stored = where_.bind(layout_.columns);
      context.image->scan(layout_.columns, [&](Cells cells) {
        if (!stored.accepts(cells)) return true;
        std::string identity;
        layout_.append_identity(identity, cells);
        found_in_.emplace(std::move(identity), kNotYet);
        return true;
      });
    }
    ReadPlan plan{.kind = "repair",
                  .reason = "--where",
                  .selection_text = text_,
                  .scope = {.reach = Scope::Reach::matching, .where = text_},
                  .selection = {.where = where_},
                  .inspection = {.partial = true}};
    where_.collect_columns(plan.inspection.columns);
    plan.inspection.start = [this](const Chunk&, const Schema& typed) { return std::make_unique<Judge>(*this, typed); };
    if (const auto columns = context.source->describe()) {
      const Schema typed = context.rules->typed({.columns = *columns});
      for (const size_t i : layout_.key) {
        const size_t at = require_column(typed, layout_.columns[i].name, "`key`");
        const Column& column = (*columns)[at];
        const bool exact = column.type.kind == Kind::text || column.type.kind == Kind::integer;
        if (column.type != typed[at].type || column.spelled_out || !exact) keys_selectable_ = false;
      }
    }
    return plan;
  }

  std::optional<Selection> follow_up() override {
    if (!source_selects_) return std::nullopt;
    if (read_++ == 0) {
      for (const auto& [identity, read] : found_in_) {
        if (read == kNotYet) missing_.push_back(identity);
      }
      std::ranges::sort(missing_);
    }
    if (missing_.empty()) return std::nullopt;
    // Where the database cannot be asked for the keys, or would be asked too often, one pass over the table does it.
    if (!keys_selectable_ || missing_.size() > 100 * kKeysPerLookUp) {
      missing_.clear();
      return Selection();
    }
    std::vector<Predicate> keys;
    for (; !missing_.empty() && keys.size() < kKeysPerLookUp; missing_.pop_back())
      keys.push_back(has_key(missing_.back()));
    return Selection{.where = Predicate::combine(Predicate::Test::any, std::move(keys))};
  }

 private:
  static constexpr size_t kNotYet = SIZE_MAX;

  class Judge final : public Inspector {
   public:
    Judge(Repair& repair, const Schema& typed) : repair_(repair), where_(repair.where_.bind(typed)) {
      for (const size_t i : repair.layout_.key)
        key_.push_back(require_column(typed, repair.layout_.columns[i].name, "`key`"));
    }

    RowMode judge(Cells /*raw*/, Cells typed) override {
      const bool inside = where_.accepts(typed);
      if (inside && repair_.read_ > 0) return RowMode::skip;
      identity_.clear();
      for (const size_t i : key_) append_cell(identity_, typed[i]);
      const auto stored = repair_.found_in_.find(identity_);
      if (stored == repair_.found_in_.end()) return inside ? RowMode::put : RowMode::skip;
      // A database may return a row to more than one look-up; only the first takes it.
      const std::scoped_lock lock(repair_.mutex_);
      stored->second = std::min(stored->second, repair_.read_);
      return stored->second == repair_.read_ ? RowMode::put : RowMode::skip;
    }

   private:
    Repair& repair_;
    Predicate where_;
    std::vector<size_t> key_;
    std::string identity_;
  };

  Predicate has_key(std::string_view identity) const {
    std::vector<Predicate> tests;
    for (const size_t i : layout_.key) {
      const std::string& name = layout_.columns[i].name;
      const Cell cell = take_cell(identity);
      tests.push_back(cell ? Predicate::compare(name, Predicate::Test::in, std::string(*cell))
                           : Predicate{.test = Predicate::Test::is_null, .column = name});
    }
    return Predicate::combine(Predicate::Test::all, std::move(tests));
  }

  std::string text_;
  Predicate where_;
  Layout layout_;
  bool source_selects_ = false;
  bool keys_selectable_ = true;
  /// For each stored row that meets the condition, which read found its key.
  std::unordered_map<std::string, size_t> found_in_;
  std::mutex mutex_;
  size_t read_ = 0;
  Names missing_;
};

}  // namespace

std::unique_ptr<Method> make_repair(std::string where) { return std::make_unique<Repair>(std::move(where)); }

}  // namespace anydelta
