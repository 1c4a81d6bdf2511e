#include "base/error.h"
#include "base/planted_bug.h"
#include "methods/look_ups/key_look_ups.h"
#include "methods/look_ups/look_ups.h"

namespace anydelta {
namespace {

/// A stored row that meets the condition and is not read may only have left the selection. So its key is looked up,
/// and only a row that is found nowhere counts as deleted.
class Repair final : public Read {
 public:
  explicit Repair(std::string where) : text_(std::move(where)), where_(Predicate::parse(text_)) {}

  ReadPlan plan(const ReadContext& context) override {
    layout_ = context.feed.layout;
    source_selects_ = context.source.describe().has_value();
    if (layout_.keyed()) {
      const Predicate stored = where_.bind(layout_.columns);
      context.image.scan(layout_.columns, [&](Cells cells) {
        if (!stored.accepts(cells)) return true;
        std::string identity;
        layout_.append_identity(identity, cells);
        stored_.add(identity);
        return true;
      });
    }
    ReadPlan plan{.kind = Request::Kind::repair,
                  .reason = "--where",
                  .selection_text = text_,
                  .scope = {.reach = Scope::Reach::matching, .where = text_},
                  .selection = {.where = where_},
                  .inspection = {.partial = true}};
    where_.collect_columns(plan.inspection.columns);
    for (const std::string& name : plan.inspection.columns) require_testable(name, context.rules);
    plan.inspection.start = [this](const Chunk&, const Schema& typed) { return std::make_unique<Judge>(*this, typed); };
    look_ups_.emplace(context);
    return plan;
  }

  std::optional<Selection> follow_up() override {
    if (!source_selects_) return std::nullopt;
    if (read_++ == 0) look_ups_.value().start(is_planted("repair looks up no key") ? Names() : stored_.missing());
    return look_ups_.value().next(KeyLookUps::kMostReads);
  }

 private:
  static void require_testable(const std::string& column, const RowRules& rules) {
    if (rules.key.empty() && lists_column(rules.ignore, column)) {
      throw_usage("with no `key`, --where cannot test the ignored column ", shown(column),
                  ": its stored values may be old. Use --full");
    }
    if (!rules.key.empty() && rules.on_duplicate != OnDuplicate::fail && !lists_column(rules.key, column)) {
      throw_usage("under `on_duplicate`, --where can test only the key, since ", shown(column),
                  " could select the wrong copy of a row. Use --full");
    }
  }

  class Judge final : public Inspector {
   public:
    Judge(Repair& repair, const Schema& typed)
        : repair_(repair), where_(repair.where_.bind(typed)), key_(repair.look_ups_.value().key_in(typed)) {}

    RowMode judge(Cells /*raw*/, Cells typed) override {
      const bool inside = where_.accepts(typed);
      if (inside && repair_.read_ > 0) return RowMode::skip;
      identity_.clear();
      for (const size_t i : key_) append_cell(identity_, typed[i]);
      const bool wanted = repair_.stored_.contains(identity_) ? repair_.stored_.take(identity_, repair_.read_) : inside;
      return wanted ? RowMode::put : RowMode::skip;
    }

   private:
    Repair& repair_;
    Predicate where_;
    std::vector<size_t> key_;
    std::string identity_;
  };

  std::string text_;
  Predicate where_;
  Layout layout_;
  bool source_selects_ = false;
  std::optional<KeyLookUps> look_ups_;
  /// The stored rows that meet the condition.
  SoughtKeys stored_;
  size_t read_ = 0;
};

}  // namespace

std::unique_ptr<Read> repair(std::string where, const SourceSettings& source) {
  return confirm_leavers(std::make_unique<Repair>(std::move(where)), source);
}

}  // namespace anydelta
