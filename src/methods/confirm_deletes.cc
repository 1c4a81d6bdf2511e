#include <algorithm>
#include <mutex>
#include <utility>

#include "methods/key_look_ups.h"

// When a row is deleted between two pages of a read, the later rows move up and one of them is on neither page. So a
// stored row that such a read lacks counts as deleted only once a look-up by key fails to find it, or, where the source
// does not select by key, once two passes in a row have shown the same keys.
namespace anydelta {
namespace {

constexpr size_t kMostPasses = 4;

class ConfirmDeletes final : public Method {
 public:
  explicit ConfirmDeletes(std::unique_ptr<Method> inner) : inner_(std::move(inner)) {}

  ReadPlan plan(const ReadContext& context) override {
    ReadPlan plan = inner_->plan(context);
    const auto in_key = [&](size_t i) { return lists_column(context.rules->key, context.layout->columns[i].name); };
    if (plan.scope.reach != Scope::Reach::everywhere || context.image->live_rows() == 0 || !context.layout->keyed() ||
        context.layout->key.size() != context.rules->key.size() || !std::ranges::all_of(context.layout->key, in_key)) {
      return plan;
    }
    context_ = context;
    look_ups_.emplace(context);
    found_ = context.image->dead();
    plan.inspection.start = [this, inner = plan.inspection.start](const Chunk& chunk, const Schema& typed) {
      return std::make_unique<Judge>(*this, typed, inner ? inner(chunk, typed) : nullptr);
    };
    return plan;
  }

  std::optional<Selection> follow_up() override {
    if (!look_ups_) return inner_->follow_up();
    const bool shaky = context_.source->may_have_skipped();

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

  void finish(Request& request, const DataFolder& data_folder) override { inner_->finish(request, data_folder); }
  void review(Request& request, const DataFolder& data_folder) override { inner_->review(request, data_folder); }
  void after_commit(const Request& request) override { inner_->after_commit(request); }

 private:
  class Judge final : public Inspector {
   public:
    Judge(ConfirmDeletes& method, const Schema& typed, std::unique_ptr<Inspector> inner)
        : method_(method), key_(method.look_ups_.value().key_in(typed)), inner_(std::move(inner)) {}

    RowMode judge(Cells raw, Cells typed) override {
      identity_.clear();
      for (const size_t i : key_) append_cell(identity_, typed[i]);
      const RowId id = method_.context_.image->find(identity_, *method_.context_.layout, cursor_, stored_);
      const RowMode mode = inner_ ? inner_->judge(raw, typed) : RowMode::put;
      const std::scoped_lock lock(method_.mutex_);
      method_.keys_ += hash128(identity_);
      const bool wanted = id != kNoRow && !method_.found_[id];
      if (wanted) method_.found_.set(id);
      return wanted || !method_.looking_up_ ? mode : RowMode::skip;
    }

    void finish() override {
      // A row that a look-up passes over must not move a pointer.
      if (inner_ && !method_.looking_up_) inner_->finish();
    }

   private:
    ConfirmDeletes& method_;
    std::vector<size_t> key_;
    std::unique_ptr<Inspector> inner_;
    std::string identity_;
    Segment::Cursor cursor_;
    Row stored_;
  };

  Names find_missing() const {
    Names identities;
    Segment::Cursor cursor;
    Row row;
    found_.for_each_clear(context_.image->end(), [&](RowId id) {
      unpack_row(context_.image->row(id, cursor), context_.layout->columns, row);
      context_.layout->append_identity(identities.emplace_back(), row.cells());
    });
    return identities;
  }

  std::unique_ptr<Method> inner_;
  ReadContext context_{};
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

std::unique_ptr<Method> confirm_deletes(std::unique_ptr<Method> method) {
  return std::make_unique<ConfirmDeletes>(std::move(method));
}

}  // namespace anydelta
