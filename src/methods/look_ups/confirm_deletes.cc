#include <algorithm>
#include <mutex>
#include <utility>

#include "methods/look_ups/key_look_ups.h"
#include "methods/look_ups/look_ups.h"

// When a row is deleted between two pages of a read, the later rows move up and one of them is on neither page. So a
// stored row that such a read lacks counts as deleted only once a look-up by key fails to find it, or, where the source
// does not select by key, once two passes in a row have shown the same keys.
namespace anydelta {
namespace {

constexpr size_t kMostPasses = 4;

class ConfirmDeletes final : public ForwardingRead {
 public:
  using ForwardingRead::ForwardingRead;

  ReadPlan plan(const ReadContext& context) override {
    ReadPlan plan = ForwardingRead::plan(context);
    const auto in_key = [&](size_t i) {
      const RowRules& rules = context.rules;
      return lists_column(rules.key, rules.renamed.among(context.feed.layout.columns[i].name, rules.key));
    };
    if (plan.scope.reach != Scope::Reach::everywhere || context.image.live_rows() == 0 ||
        !context.feed.layout.keyed() || context.feed.layout.key.size() != context.rules.key.size() ||
        !std::ranges::all_of(context.feed.layout.key, in_key)) {
      return plan;
    }
    context_ = &context;
    look_ups_.emplace(context);
    found_ = context.image.dead();
    plan.inspection.start = [this, inner = plan.inspection.start](const Chunk& chunk, const Schema& typed) {
      return std::make_unique<Judge>(*this, typed, inner ? inner(chunk, typed) : nullptr);
    };
    return plan;
  }

  std::optional<Selection> follow_up() override {
    if (!look_ups_) return ForwardingRead::follow_up();
    const bool shaky = context_->source.may_have_skipped();

    const Fingerprint keys = std::exchange(keys_, {});
    if (looking_up_ && !shaky) return look_ups_->next(SIZE_MAX);
    const Names missing = shaky && keys != last_pass_ ? find_missing() : Names();
    if (missing.empty()) return std::nullopt;
    last_pass_ = keys;
    if (!std::exchange(looking_up_, true)) {
      look_ups_->start(missing);
      return look_ups_->next(SIZE_MAX);
    }
    if (++passes_ == kMostPasses) {
      throw TransientError(cat(counted(missing.size(), "row"),
                               " seem deleted, but the source's rows kept moving between "
                               "its pages and it cannot be asked by key. Raise `page_size`, or run at a quieter time"));
    }
    return Selection();
  }

 private:
  class Judge final : public Inspector {
   public:
    Judge(ConfirmDeletes& read, const Schema& typed, std::unique_ptr<Inspector> inner)
        : read_(read),
          key_(read.look_ups_.value().key_in(typed)),
          where_(Predicate::parse(read.context_->rules.where).bind(typed)),
          inner_(std::move(inner)) {}

    RowMode judge(Cells raw, Cells typed) override {
      identity_.clear();
      for (const size_t i : key_) append_cell(identity_, typed[i]);
      const RowId id = read_.context_->image.find(identity_, read_.context_->feed.layout, cursor_, stored_);
      const RowMode mode = inner_ ? inner_->judge(raw, typed) : RowMode::put;
      const std::scoped_lock lock(read_.mutex_);
      read_.keys_ += hash128(identity_);
      // Another row with that key may be the one that meets `where`.
      const bool wanted = id != kNoRow && !read_.found_[id] && where_.accepts(typed);
      if (wanted) read_.found_.set(id);
      return wanted || !read_.looking_up_ ? mode : RowMode::skip;
    }

    void finish() override {
      // A row that a look-up passes over must not move a pointer.
      if (inner_ && !read_.looking_up_) inner_->finish();
    }

   private:
    ConfirmDeletes& read_;
    std::vector<size_t> key_;
    Predicate where_;
    std::unique_ptr<Inspector> inner_;
    std::string identity_;
    Segment::Cursor cursor_;
    Row stored_;
  };

  Names find_missing() const {
    Names identities;
    Segment::Cursor cursor;
    Row row;
    found_.for_each_clear(context_->image.end(), [&](RowId id) {
      unpack_row(context_->image.row(id, cursor), context_->feed.layout.columns, row);
      context_->feed.layout.append_identity(identities.emplace_back(), row.cells());
    });
    return identities;
  }

  const ReadContext* context_ = nullptr;
  std::optional<KeyLookUps> look_ups_;
  bool looking_up_ = false;
  size_t passes_ = 0;
  Fingerprint last_pass_;

  std::mutex mutex_;
  /// Image rows that are dead, or that a read has shown.
  Bitmap found_;
  /// The sum of the present read's keys.
  Fingerprint keys_;
};

}  // namespace

std::unique_ptr<Read> confirm_deletes(std::unique_ptr<Read> read) {
  return std::make_unique<ConfirmDeletes>(std::move(read));
}

}  // namespace anydelta
