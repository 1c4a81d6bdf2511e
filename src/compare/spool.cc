#include "compare/spool.h"

#include "base/pipeline.h"
#include "compare/duplicates.h"

namespace anydelta {
namespace {

RowMode unpack_record(std::string_view record, const Schema& columns, Row& out) {
  unpack_row(record.substr(1), columns, out);
  return static_cast<RowMode>(record.at(0));
}

bool is_removal(RowMode mode) { return mode == RowMode::remove || mode == RowMode::leave; }

/// A spool opened for folding. Each group of rows with one identity is settled at its first row.
class Spool {
 public:
  Spool(const DataFolder& data_folder, FileId id, const Layout& columns, FoldRule fold_rule)
      : segment(data_folder, id), layout(std::make_shared<Layout>(columns)), rule(fold_rule), grouped(segment.rows()) {
    if (!layout->keyed() && !rule.in_sequence) return;
    const auto entries = segment.keys().entries();
    for (size_t i = 1; i < entries.size(); ++i) {
      if (entries[i].tag != entries[i - 1].tag) continue;
      grouped.set(entries[i - 1].row);
      grouped.set(entries[i].row);
    }
    segment.release_pages();
  }

  Segment segment;
  LayoutPtr layout;
  FoldRule rule;
  /// Rows that may share their identity with another.
  Bitmap grouped;
};

class FoldedChunk final : public PackedInbound {
 public:
  FoldedChunk(std::shared_ptr<const Spool> spool, HeaderPtr header, uint64_t begin, uint64_t end)
      : PackedInbound(spool->layout, std::move(header)), spool_(std::move(spool)), begin_(begin), end_(end) {}

  std::span<const Fingerprint> prepare() override {
    Segment::Cursor cursor;
    for (uint64_t at = begin_; at < end_; ++at) {
      if (spool_->grouped[at] || (spool_->rule.in_sequence && !layout().keyed())) {
        fold_from(at, spool_->segment.row(at, cursor));
      } else {
        emit(at, spool_->segment.row(at, cursor), spool_->segment.fingerprints(at, 1).front());
      }
    }
    return PackedInbound::prepare();
  }

 private:
  struct Member {
    uint64_t row;
    std::string record;
    RowMode mode() const { return static_cast<RowMode>(record[0]); }
  };

  void emit(uint64_t at, std::string_view record, Fingerprint fingerprint) {
    add(static_cast<RowMode>(record.at(0)), record.substr(1), fingerprint, at + 1);
  }
  void emit(const Member& member) {
    emit(member.row, member.record, spool_->segment.fingerprints(member.row, 1).front());
  }

  std::string identity_of(std::string_view record) {
    std::string identity;
    unpack_record(record, layout().columns, row_);
    layout().append_identity(identity, row_.cells());
    return identity;
  }

  void fold_from(uint64_t at, std::string_view record) {
    const std::string identity = identity_of(record);
    std::optional<Member> result;
    int64_t copies = 0;
    KeyIndex::Buffer buffer{};
    for (const KeyIndex::Entry& entry : spool_->segment.keys().find(hash_identity(identity), buffer)) {
      if (entry.row < spool_->rule.first_row) continue;
      Member next{.row = entry.row, .record = std::string(spool_->segment.row(entry.row, members_))};
      if (identity_of(next.record) != identity) continue;
      if (entry.row < at) return;
      copies += is_removal(next.mode()) ? -1 : 1;
      result = result ? combine(*result, next) : std::move(next);
    }
    if (!result) return;
    if (!layout().keyed()) {
      result->record[0] = static_cast<char>(copies < 0 ? RowMode::remove : RowMode::append);
      for (int64_t i = 0; i < std::abs(copies); ++i) emit(at, result->record, {});
    } else if (result->row == kComputed) {
      emit(at, result->record, {});
    } else {
      emit(*result);
    }
  }

  Member combine(const Member& earlier, const Member& later) {
    const FoldRule& rule = spool_->rule;
    if (is_partial(later.mode())) return overlay(earlier, later);
    if (rule.in_sequence) return later.mode() == RowMode::add ? add_up(earlier, later) : later;
    // A copy that fails `where` or is held back does not compete with one that counts.
    if (earlier.mode() != later.mode()) return earlier.mode() < later.mode() ? earlier : later;
    const bool later_is_last = rule.ordered || compare_rows(earlier, later) < 0;
    return later_is_last == (rule.on_duplicate == OnDuplicate::last) ? later : earlier;
  }

  int compare_rows(const Member& a, const Member& b) {
    unpack_record(a.record, layout().columns, row_);
    unpack_record(b.record, layout().columns, other_);
    for (size_t i = 0; i < row_.size(); ++i) {
      const Cell& left = row_[i];
      const Cell& right = other_[i];
      if (left == right || contains(layout().ignored, i)) continue;
      if (!left || !right) return left ? 1 : -1;
      return compare_values(*left, *right, layout().columns[i].type);
    }
    return 0;
  }

  Member add_up(const Member& earlier, const Member& addition) {
    unpack_record(earlier.record, layout().columns, other_);
    unpack_record(addition.record, layout().columns, row_);
    if (!is_removal(earlier.mode())) add_measures(row_, other_.cells(), layout());
    return computed(earlier.mode() == RowMode::add ? RowMode::add : RowMode::put);
  }

  Member overlay(const Member& earlier, const Member& patch) {
    const bool gone = is_removal(earlier.mode());
    if (gone && patch.mode() == RowMode::amend) return earlier;
    unpack_record(earlier.record, layout().columns, other_);
    unpack_record(patch.record, layout().columns, row_);
    fill_absent(row_, gone ? Cells() : other_.cells(), layout().columns);
    return computed(is_partial(earlier.mode()) ? std::min(earlier.mode(), patch.mode()) : RowMode::put);
  }

  Member computed(RowMode mode) const {
    Member result{.row = kComputed, .record = std::string(1, static_cast<char>(mode))};
    append_row(result.record, row_.cells(), layout().columns);
    return result;
  }

  static constexpr uint64_t kComputed = UINT64_MAX;
  std::shared_ptr<const Spool> spool_;
  uint64_t begin_;
  uint64_t end_;
  Segment::Cursor members_;
  Row row_;
  Row other_;
};

}  // namespace

Spooled write_spool(const InboundStreams& streams, const std::function<const Layout&()>& layout, FoldRule rule,
                    const DataFolder& data_folder, const Resources& resources) {
  SegmentWriter spool(data_folder, resources);
  SourcePlaces places;
  uint64_t read = 0;
  const auto write = [&](InboundChunk& chunk, Pipeline::Turn& turn) {
    const auto fingerprints = chunk.prepare();
    SegmentPart part(spool.id());
    std::vector<uint64_t> positions;
    uint64_t selected = 0;
    Row row;
    std::string record;
    std::string identity;
    for (size_t i = 0; i < fingerprints.size(); ++i) {
      const RowMode mode = chunk.read(i, row);
      if (mode == RowMode::skip) continue;
      selected += is_selected(mode) ? 1 : 0;
      record.assign(1, static_cast<char>(mode));
      append_row(record, row.cells(), chunk.layout().columns);
      identity.clear();
      chunk.layout().append_identity(identity, row.cells());
      part.add(record, fingerprints[i], hash_identity(identity));
      positions.push_back(chunk.position(i));
    }
    part.blocks.close();
    turn.in_order([&] {
      spool.append(part);
      places.add(chunk.header(), positions);
      read += selected;
      if (resources.progress) resources.progress(read, -1);
    });
  };
  streams([&](const Inbound& inbound) { for_each_chunk(inbound, resources.threads, write); });
  const Layout& final_layout = layout();
  const bool unique = final_layout.keyed() && !rule.in_sequence && rule.on_duplicate == OnDuplicate::fail;
  Collisions collisions;
  spool.finish({}, unique ? &collisions : nullptr);
  const auto unpack = [](std::string_view record, const Schema& columns, Row& out) {
    return unpack_record(record, columns, out) != RowMode::leave;
  };
  if (const auto duplicate = first_duplicate(final_layout, collisions, data_folder, spool.id(), unpack))
    places.reject(*duplicate);
  return {.id = spool.id(), .rows = spool.rows(), .read = read};
}

Inbound fold_spool(const DataFolder& data_folder, FileId id, const Layout& layout, FoldRule rule) {
  const auto spool = std::make_shared<const Spool>(data_folder, id, layout, rule);
  const auto header = std::make_shared<const Header>(Header{.origin = "the inbound rows"});
  return [spool, header, next = rule.first_row]() mutable -> std::unique_ptr<InboundChunk> {
    const uint64_t begin = next;
    next = std::min(next + 8192, spool->segment.rows());
    if (begin >> 20U != next >> 20U) spool->segment.release_pages();
    return begin == next ? nullptr : std::make_unique<FoldedChunk>(spool, header, begin, next);
  };
}

void scan_spool(const DataFolder& data_folder, FileId id, const Schema& columns,
                const std::function<bool(RowMode, Cells)>& visit) {
  const Segment spool(data_folder, id);
  Segment::Cursor cursor;
  Row row;
  for (uint64_t at = 0; at < spool.rows(); ++at) {
    const RowMode mode = unpack_record(spool.row(at, cursor), columns, row);
    if (!visit(mode, row.cells())) return;
  }
}

}  // namespace anydelta
