// The source hashes each row and its key, and both hashes are kept in the row's fingerprint. So the image alone gives
// the sum that each bucket had, no state can fall out of step with it, and anydelta never formats a value for hashing.
#include <algorithm>

#include "methods/in_database.h"
#include "methods/registry.h"

namespace anydelta {
namespace {

/// The fewest bytes travel at this size when a thousandth of the rows change.
constexpr uint64_t kRowsPerBucket = 16;
constexpr uint64_t kFewestBuckets = 251;
constexpr uint64_t kMostBuckets = 8'000'009;

uint64_t number_in(const Cell& cell) {
  const auto number = parse_integer(cell.value_or(""));
  if (!number) throw_fault("the database could not hash a row, which may be too long for it. Use the method snapshot");
  return *number;
}

/// The bytes that are hashed may then stand for other values, as in another character set.
bool is_declared_otherwise(const Schema& source, const Schema& stored) {
  return std::ranges::any_of(stored, [&](const Column& column) {
    const auto now = column.native.declaration.empty() ? std::nullopt : find_column(source, column.name);
    return now && source[*now].native.declaration != column.native.declaration;
  });
}

class DigestMarker final : public Inspector {
 public:
  RowMode judge(Cells /*raw*/, Cells /*typed*/) override { return RowMode::put; }
  /// What is left of our own hash ties the fingerprint to the settings, as any other is.
  void mark(Cells raw, Fingerprint& fingerprint) override {
    fingerprint = {.low = number_in(raw.back()),
                   .high = number_in(raw[raw.size() - 2]) << 32U | (fingerprint.high & UINT32_MAX)};
  }
};

class ChecksumRead final : public Read {
 public:
  ReadPlan plan(const ReadContext& context) override {
    auto& source = dynamic_cast<SqlSource&>(context.source);
    dialect_ = &source.dialect();
    Schema compared = deciding_columns(source.columns_of(context.everything), context.rules);
    // The hash goes by position, and must move when two columns swap their names.
    std::ranges::sort(compared, {}, [](const Column& column) { return fold_name(column.name); });
    Schema key;
    for (const std::string& name : context.rules.key) key.push_back(compared[require_column(compared, name, "`key`")]);
    key_hash_ = dialect_->key_hash(key.empty() ? compared : key);
    digest_ = dialect_->row_digest(compared);

    std::string reason = context.full_read_due.words;
    if (reason.empty() && context.behind_staged) reason = "the request before it is only staged";
    if (reason.empty() && is_declared_otherwise(compared, context.feed.layout.columns))
      reason = "a column is declared in another way";
    if (reason.empty()) reason = find_moved(source, context);
    full_ = !reason.empty();
    ReadPlan plan = full_read(reason);
    if (!full_) {
      plan = {.reason = "the source's checksums have moved only there",
              .selection_text = cat(with_commas(scope_.buckets.size()), " of ", counted(scope_.bucket_count, "bucket")),
              .scope = scope_};
    }
    plan.selection = next_selection();
    plan.inspection.control_columns = {"_anydelta_key", "_anydelta_digest"};
    plan.inspection.start = [](const Chunk&, const Schema&) { return std::make_unique<DigestMarker>(); };
    return plan;
  }

  std::string explain(Source& source, const Selection& selection) override {
    Selection brief = selection;
    if (!full_ && !scope_.buckets.empty()) brief.sql_condition = bucket() + " in (…)";
    return (sums_.empty() ? "" : sums_ + ";\n") + source.explain(brief);
  }

  std::optional<Selection> follow_up() override {
    return full_ || asked_ == scope_.buckets.size() ? std::nullopt : std::optional(next_selection());
  }

 private:
  std::string bucket() const { return dialect_->remainder(key_hash_, static_cast<int64_t>(scope_.bucket_count)); }

  /// Fills the scope, or returns why a full read is cheaper.
  std::string find_moved(SqlSource& source, const ReadContext& context) {
    const Image& image = context.image;
    const uint64_t count = std::clamp(image.live_rows() / kRowsPerBucket | 1U, kFewestBuckets, kMostBuckets);
    scope_ = {.reach = Scope::Reach::buckets, .bucket_count = count};
    std::vector<uint64_t> difference(count);
    image.dead().for_each_clear(image.end(), [&](RowId id) {
      const Fingerprint fingerprint = image.fingerprint(id);
      difference[bucket_of(fingerprint, count)] += fingerprint.low;
    });
    sums_ = dialect_->bucket_sums(bucket(), digest_, source.rows_of(context.everything));
    source.snapshot().execute_each(dialect_->digests.before_sums);
    for_each_row(*source.snapshot().query(sums_, {.origin = "the checksums"}),
                 [&](Cells cells) { difference.at(number_in(cells[0])) -= number_in(cells[1]); });
    source.snapshot().execute_each(dialect_->digests.after_sums);
    for (uint64_t i = 0; i < count; ++i) {
      if (difference[i] % kDigestLimit != 0) scope_.buckets.push_back(i);
    }
    if (scope_.buckets.size() * 2 <= count) return {};
    return cat(scope_.buckets.size() * 100 / count, "% of the buckets moved, so a full read costs less");
  }

  Selection next_selection() {
    Selection selection;
    selection.sql_columns = {cat(key_hash_, ' ', dialect_->quote("_anydelta_key")),
                             cat(digest_, ' ', dialect_->quote("_anydelta_digest"))};
    if (full_) return selection;
    const size_t end = std::min(asked_ + dialect_->limits.listed_values, scope_.buckets.size());
    const size_t list_size = dialect_->limits.list_length;
    Names lists;
    while (asked_ < end) {
      Names numbers;
      while (asked_ < end && numbers.size() < list_size) numbers.push_back(cat(scope_.buckets[asked_++]));
      lists.push_back(cat(bucket(), " in (", join(numbers, ","), ')'));
    }
    selection.sql_condition = lists.empty() ? "1 = 0" : cat('(', join(lists, " or "), ')');
    return selection;
  }

  const Dialect* dialect_ = nullptr;
  std::string key_hash_;
  std::string digest_;
  std::string sums_;
  Scope scope_;
  size_t asked_ = 0;
  bool full_ = true;
};

class Checksum final : public Method {
 public:
  Checksum(const Setting& table, const FeedOutline& feed) : Method(table) { require_database(table, feed); }
  MethodMeaning meaning(const RowRules& /*rules*/) const override { return {.number = 7}; }
  std::unique_ptr<Read> read(const Batch& /*batch*/) const override { return std::make_unique<ChecksumRead>(); }
  bool copies_snapshot() const override { return true; }
  void require_fitting(const RowRules& rules, const Schema& columns) const override {
    require_distinct_keys(rules, columns);
    rules.require_unmasked(rules.kept_with(Mask::hash, columns),
                           R"(the checksums in the store would confirm a guess at it. Use "null", or another method)");
  }
};

}  // namespace

MethodKind checksum_kind() {
  return {.name = "checksum", .settings = {"reconcile_every"}, .make = make_method<Checksum>};
}

}  // namespace anydelta
