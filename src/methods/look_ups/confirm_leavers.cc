#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "base/planted_bug.h"
#include "methods/look_ups/key_look_ups.h"
#include "methods/look_ups/look_ups.h"

// A key need be unique only among the rows that meet `where`. So a row that fails it has either left the feed, or never
// belonged to it and merely shares a key with one that does, as in another SAP client. A partial read cannot tell, so
// the key is looked up, and a copy that meets `where` keeps the stored row.
namespace anydelta {
namespace {

/// Whether values that the source tells apart may be read as one: "04" and "4" as integers, or SQLite's 1 and '1' in a
/// column with no type.
bool may_merge_values(const Names& names, const ReadContext& context) {
  const Schema columns = context.source.describe().value_or(Schema());
  const Schema typed = context.rules.typed({.columns = columns});
  return std::ranges::any_of(names, [&](const std::string& name) {
    const auto at = find_column(columns, name);
    if (!at || columns[*at].type.kind != Kind::text) return false;
    return typed[*at].type.kind != Kind::text || (columns[*at].spelled_out && columns[*at].digits_are_numbers);
  });
}

class ConfirmLeavers final : public ForwardingRead {
 public:
  using ForwardingRead::ForwardingRead;

  ReadPlan plan(const ReadContext& context) override {
    ReadPlan plan = ForwardingRead::plan(context);
    where_ = Predicate::parse(context.rules.where);
    const auto all_in_key = [&](const Names& columns) {
      return std::ranges::all_of(columns, [&](const auto& name) { return lists_column(context.rules.key, name); });
    };
    Names tested;
    where_.collect_columns(tested);
    if (!plan.inspection.partial || !context.feed.layout.keyed() || all_in_key(tested)) return plan;
    if (const Names unique = context.source.catalogue_key();
        !unique.empty() && all_in_key(unique) && !may_merge_values(unique, context))
      return plan;
    context_ = &context;
    look_ups_.emplace(context);
    plan.inspection.start = [this, inner = plan.inspection.start](const Chunk& chunk, const Schema& typed) {
      return std::make_unique<Judge>(*this, typed, look_up_ == 0 ? inner(chunk, typed) : nullptr);
    };
    return plan;
  }

  std::optional<Selection> follow_up() override {
    if (look_up_ == 0) {
      if (auto selection = ForwardingRead::follow_up(); selection || !look_ups_) return selection;
      for (const std::string& identity : std::exchange(leavers_, {})) {
        if (!stayers_.contains(hash_identity(identity))) sought_.add(identity);
      }
      look_ups_.value().start(sought_.missing());
    }
    ++look_up_;
    return look_ups_.value().next(context_->source.selects() ? KeyLookUps::kMostReads : 0);
  }

 private:
  class Judge final : public Inspector {
   public:
    /// With no `inner`, it judges a look-up.
    Judge(ConfirmLeavers& read, const Schema& typed, std::unique_ptr<Inspector> inner)
        : read_(read),
          where_(read.where_.bind(typed)),
          key_(read.look_ups_.value().key_in(typed)),
          inner_(std::move(inner)) {}

    RowMode judge(Cells raw, Cells typed) override {
      const RowMode mode = inner_ ? inner_->judge(raw, typed) : RowMode::put;
      if (mode == RowMode::skip) return mode;
      identity_.clear();
      for (const size_t i : key_) append_cell(identity_, typed[i]);
      const bool inside = where_.accepts(typed);
      if (!inner_) return inside && read_.sought_.take(identity_, read_.look_up_) ? RowMode::put : RowMode::skip;
      if (inside) {
        const std::scoped_lock lock(read_.mutex_);
        read_.stayers_.insert(hash_identity(identity_));
      } else if (mode == RowMode::put && may_be_stored()) {
        const std::scoped_lock lock(read_.mutex_);
        read_.leavers_.push_back(identity_);
      }
      return mode;
    }

    void finish() override {
      if (inner_) inner_->finish();
    }

   private:
    bool may_be_stored() {
      const ReadContext& context = *read_.context_;
      return context.behind_staged || context.image.find(identity_, context.feed.layout, cursor_, stored_) != kNoRow;
    }

    ConfirmLeavers& read_;
    Predicate where_;
    std::vector<size_t> key_;
    std::unique_ptr<Inspector> inner_;
    std::string identity_;
    Segment::Cursor cursor_;
    Row stored_;
  };

  Predicate where_;
  const ReadContext* context_ = nullptr;
  std::optional<KeyLookUps> look_ups_;
  /// Counts from 1, once the inner read's reads are done.
  size_t look_up_ = 0;
  SoughtKeys sought_;

  std::mutex mutex_;
  /// Keys of rows that fail `where`.
  Names leavers_;
  /// Key hashes of rows that meet it.
  std::unordered_set<uint64_t> stayers_;
};

}  // namespace

std::unique_ptr<Read> confirm_leavers(std::unique_ptr<Read> read, const SourceSettings& source) {
  if (!source.can_be_read_twice() || is_planted("leavers not confirmed")) return read;
  return std::make_unique<ConfirmLeavers>(std::move(read));
}

}  // namespace anydelta
