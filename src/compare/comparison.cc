#include "compare/comparison.h"

#include "base/error.h"
#include "compare/reverse_join.h"
#include "rows/predicate.h"
#include "sources/source.h"

namespace anydelta {
namespace {

using Verdict = Matcher::Verdict;

/// Past this, scratch files are compressed too, to spare the disk.
constexpr uint64_t kMostLooseBytes = 512 << 20;
constexpr uint64_t kRowsPerRelease = 2 << 20;

Bitmap buckets_in(const Scope& scope) {
  Bitmap buckets(scope.bucket_count);
  for (const uint64_t bucket : scope.buckets) buckets.set(bucket);
  return buckets;
}

}  // namespace

Comparison::Comparison(const Image& image, const DataFolder& out, const Resources& resources, RowId renewed_end)
    : image_(image),
      out_(out),
      resources_(resources),
      renewed_end_(renewed_end),
      rewrite_(renewed_end == image.end()),
      first_load_(image.live_rows() == 0),
      packing_(out.durable ? Packing::tight : Packing::loose),
      table_(image, resources),
      slice_(out, resources, image.end()),
      segment_(out, resources, rewrite_ || first_load_ ? 0 : image.end() + (renewed_end > 0 ? image.live_rows() : 0)),
      log_(out),
      claimed_(image.dead()) {
  image.fit_into(resources.memory_limit);
}

void Comparison::spare_other_buckets(const Scope& scope) {
  const Bitmap buckets = buckets_in(scope);
  image_.dead().for_each_clear(image_.end(), [&](RowId id) {
    const Fingerprint fingerprint = image_.fingerprint(id);
    if (fingerprint && !buckets[bucket_of(fingerprint, scope.bucket_count)]) claimed_.set(id);
  });
  spares_rows_ = true;
}

void Comparison::consume(const Inbound& inbound) {
  bool more = true;
  compare_all([&]() -> std::unique_ptr<InboundChunk> {
    if (reverse_joining_) return nullptr;
    auto chunk = inbound();
    more = chunk != nullptr;
    return chunk;
  });
  while (more) {
    ReverseJoin reverse_join(image_, out_, resources_);
    more = reverse_join.fill(inbound, counts_.read);
    reverse_join.replay([&](const Inbound& batch) { compare_all(batch); });
  }
}

void Comparison::compare_all(const Inbound& inbound) {
  std::vector<Matcher> matchers;
  matchers.reserve(resources_.threads);
  while (matchers.size() < resources_.threads) matchers.emplace_back(image_, table_);
  for_each_chunk(inbound, resources_.threads,
                 [&](InboundChunk& chunk, Pipeline::Turn& turn) { compare(chunk, matchers[turn.worker()], turn); });
}

void Comparison::compare(InboundChunk& chunk, Matcher& matcher, Pipeline::Turn& turn) {
  matcher.match(chunk);
  // Claims can change what a keyless row means, so they come before the writing. With a key they can share its turn.
  const bool keyed = chunk.layout().keyed();
  if (!keyed) turn.in_order([&] { claim(chunk, matcher); });
  if (renewed_end_ > 0) matcher.renew(renewed_end_);

  SegmentPart slice(slice_.id(), packing_);
  SegmentPart part(segment_.id(), packing_);
  Blocks changes(log_.id(), packing_);
  std::vector<uint64_t> positions;
  part.reserve(matcher.pending().size());
  positions.reserve(matcher.pending().size());
  std::vector<RowId> kills;
  Counts counts{.read = matcher.ids().size() - matcher.unselected()};
  for (const Matcher::Pending& row : matcher.pending()) {
    const std::string_view before = matcher.before(row);
    const std::string_view after = matcher.after(row);
    if (row.verdict != Verdict::insert) kills.push_back(matcher.ids()[row.row]);
    const std::string_view written = row.verdict == Verdict::refresh ? before : after;
    if (row.verdict != Verdict::remove && row.renewed && !rewrite_) {
      slice.add(written, matcher.fingerprints()[row.row], row.key_hash);
    } else if (row.verdict != Verdict::remove) {
      part.add(written, matcher.fingerprints()[row.row], row.key_hash);
      positions.push_back(chunk.position(row.row));
    }
    if (row.verdict == Verdict::insert) {
      ++counts.inserted;
      if (!first_load_) add_joined_change(changes, Operation::insert, after, 0);
    } else if (row.verdict == Verdict::update) {
      ++counts.updated;
      add_joined_change(changes, Operation::update, matcher.both(row), before.size());
    } else if (row.verdict == Verdict::remove) {
      ++counts.deleted;
      add_joined_change(changes, Operation::remove, before, before.size());
    }
  }
  slice.blocks.close();
  part.blocks.close();
  changes.close();

  turn.in_order([&] {
    if (keyed) {
      claim(chunk, matcher);
      places_.add(chunk.header(), positions);
    }
    slice_.append(slice);
    segment_.append(part);
    log_.append(changes);
    if (!rewrite_) kills_.insert(kills_.end(), kills.begin(), kills.end());
    if (segment_.bytes() + log_.bytes() > kMostLooseBytes) packing_ = Packing::tight;
    if (counts_.read % kRowsPerRelease + counts.read >= kRowsPerRelease) image_.release_fingerprints();
    counts_ += counts;
    incomplete_ += matcher.incomplete();
    unmatched_ += matcher.unmatched();
    image_.trim_to(resources_.memory_limit);
    if (reverse_joining_) return;
    reverse_joining_ = table_.calls_for_reverse_join(counts_.read);
    if (resources_.progress) resources_.progress(counts_.read, -1);
  });
}

void Comparison::claim(InboundChunk& chunk, Matcher& matcher) {
  if (first_load_) return;
  std::vector<RowId>& ids = matcher.ids();
  std::vector<Matcher::Pending>& pending = matcher.pending();
  const size_t first_round = pending.size();
  std::vector<bool> rematched;
  for (size_t row = 0; row < ids.size(); ++row) {
    if (ids[row] != kNoRow && claimed_[ids[row]]) [[unlikely]] {
      if (chunk.layout().keyed()) {
        if (spares_rows_) throw NeedsFullRead("a key is in the source twice, perhaps in two spellings");
        Row cells;
        chunk.read(row, cells);
        throw_duplicate(chunk.layout().describe_identity(cells.cells()), chunk.header()->place(chunk.position(row)));
      }
      rematched.resize(ids.size());
      rematched[row] = true;
      matcher.match_other_copy(row, claimed_, [&](uint64_t hash) -> RowId& { return next_copy_[hash]; });
    }
    if (ids[row] != kNoRow) claimed_.set(ids[row]);
  }
  if (rematched.empty()) return;
  const auto second_round = pending.begin() + static_cast<ptrdiff_t>(first_round);
  pending.erase(std::remove_if(pending.begin(), second_round, [&](const auto& row) { return rematched[row.row]; }),
                second_round);
  std::ranges::sort(pending, {}, &Matcher::Pending::row);
}

std::vector<RowId> Comparison::find_missing(const Layout& layout, const Scope& scope) const {
  std::vector<RowId> missing;
  if (scope.reach == Scope::Reach::nowhere || first_load_) return missing;
  Segment::Cursor cursor;
  Row row;
  if (scope.reach == Scope::Reach::identities) {
    std::string stored;
    for (const std::string& identity : scope.identities) {
      image_.find(hash_identity(identity), 0, [&](RowId id) {
        if (claimed_[id]) return false;
        unpack_row(image_.row(id, cursor), layout.columns, row);
        stored.clear();
        layout.append_identity(stored, row.cells());
        if (stored == identity) missing.push_back(id);
        return false;
      });
    }
    std::ranges::sort(missing);
    return missing;
  }
  const Bitmap buckets = buckets_in(scope);
  const Predicate within = Predicate::parse(scope.where).bind(layout.columns);
  claimed_.for_each_clear(image_.end(), [&](RowId id) {
    if (scope.reach == Scope::Reach::buckets && !buckets[bucket_of(image_.fingerprint(id), scope.bucket_count)]) return;
    if (!within.is_trivial()) unpack_row(image_.row(id, cursor), layout.columns, row);
    if (within.accepts(row.cells())) missing.push_back(id);
  });
  return missing;
}

void Comparison::log_deletes(const std::vector<RowId>& missing) {
  std::span<const RowId> rest = missing;
  Pipeline::run(resources_.threads, [&]() -> Pipeline::Task {
    if (rest.empty()) return {};
    const auto ids = rest.first(std::min<size_t>(rest.size(), 4096));
    rest = rest.subspan(ids.size());
    return [&, ids](Pipeline::Turn& turn) {
      Blocks changes(log_.id());
      Segment::Cursor cursor;
      for (const RowId id : ids) {
        const std::string_view before = image_.row(id, cursor);
        add_joined_change(changes, Operation::remove, before, before.size());
      }
      changes.close();
      turn.in_order([&] { log_.append(changes); });
    };
  });
}

Delta Comparison::finish(const Layout& layout, const Scope& scope) {
  const std::vector<RowId> missing = find_missing(layout, scope);
  counts_.deleted += missing.size();
  log_deletes(missing);
  log_.finish();
  kills_.insert(kills_.end(), missing.begin(), missing.end());

  Delta delta{.counts = counts_,
              .incomplete = incomplete_,
              .unmatched = unmatched_,
              .rows = image_.live_rows() + counts_.inserted - counts_.deleted};
  if (counts_.changes() > 0) {
    delta.log = {
        .file = first_load_ ? segment_.id() : log_.id(), .changes = counts_.changes(), .rows_only = first_load_};
  }
  const uint64_t untouched = rewrite_ ? 0 : image_.live_rows() - kills_.size();
  assert_that(untouched + slice_.rows() + segment_.rows() == delta.rows,
              "the new image has the old rows, plus inserts, less deletes");
  assert_that((first_load_ ? segment_.rows() : log_.records()) == counts_.changes(),
              "the change log holds each change that was counted");
  if (untouched == 0) {
    kills_.clear();
  } else {
    delta.segments = image_.segment_ids();
  }
  if (slice_.rows() > 0) {
    slice_.finish_as_slice();
    delta.segments.push_back(slice_.id());
  }
  if (segment_.rows() > 0 || !kills_.empty()) {
    Collisions collisions;
    segment_.finish(kills_, layout.keyed() ? &collisions : nullptr);
    if (const auto duplicate = first_duplicate(layout, collisions, out_, segment_.id())) places_.reject(*duplicate);
    delta.segments.push_back(segment_.id());
  }
  return delta;
}

}  // namespace anydelta
