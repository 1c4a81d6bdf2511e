#include "compare/reverse_join.h"

#include <cstring>

namespace anydelta {
namespace {

constexpr size_t kBlocksPerChunk = 256;
constexpr uint64_t kFilterBitsPerRow = 8;
/// Passing one image row costs so many times less than looking a row up by its key.
constexpr uint64_t kPassesPerLookUp = 256;

/// Each record is a fingerprint, a mode, a position and, unless the row is skipped, its cells.
class WaitingChunk final : public PackedInbound {
 public:
  WaitingChunk(LayoutPtr layout, HeaderPtr header, const RowFile& file, std::span<const BlockStart> starts,
               std::span<const RowId> matches)
      : PackedInbound(std::move(layout), std::move(header)), file_(file), starts_(starts), matches_(matches) {}

  std::span<const Fingerprint> prepare() override {
    Block block;
    for (size_t i = 1; i < starts_.size(); ++i) {
      file_.read(starts_[i - 1].offset, block, starts_[i].offset);
      for (std::string_view record : block.records) {
        Fingerprint fingerprint;
        std::memcpy(&fingerprint, take_bytes(record, sizeof fingerprint).data(), sizeof fingerprint);
        const auto mode = static_cast<RowMode>(take_varint(record));
        const uint64_t position = take_varint(record);
        add(mode, record, fingerprint, position);
      }
    }
    return PackedInbound::prepare();
  }

  std::span<const RowId> matches() const override { return matches_; }

 private:
  const RowFile& file_;
  std::span<const BlockStart> starts_;
  std::span<const RowId> matches_;
};

}  // namespace

ReverseJoin::ReverseJoin(const Image& image, const DataFolder& data_folder, const Resources& resources)
    : image_(image),
      data_folder_({.disk = data_folder.disk, .directory = data_folder.directory, .durable = false}),
      resources_(resources),
      capacity_(std::min(FingerprintMap::rows_in(resources.memory_limit / 3), UINT32_MAX / kFilterBitsPerRow)),
      file_(data_folder_) {}

bool ReverseJoin::fill(const Inbound& inbound, uint64_t done) {
  bool more = true;
  Pipeline::run(resources_.threads, [&]() -> Pipeline::Task {
    if (full_) return {};
    const std::shared_ptr<InboundChunk> chunk = inbound();
    more = chunk != nullptr;
    if (!more) return {};
    if (!waiting_) {
      image_.release_pages();
      waiting_.emplace(capacity_);
      filter_ = Bitmap(capacity_ * kFilterBitsPerRow);
    }
    return [&, chunk](Pipeline::Turn& turn) { set_aside(*chunk, turn, done); };
  });
  return more;
}

void ReverseJoin::set_aside(InboundChunk& chunk, Pipeline::Turn& turn, uint64_t done) {
  const auto fingerprints = chunk.prepare();
  Blocks blocks(file_.id());
  Row row;
  std::string record;
  for (size_t i = 0; i < fingerprints.size(); ++i) {
    const RowMode mode = chunk.read(i, row);
    record = bytes_of(fingerprints[i]);
    append_varint(record, static_cast<uint64_t>(mode));
    append_varint(record, chunk.position(i));
    if (mode != RowMode::skip) append_row(record, row.cells(), chunk.layout().columns);
    blocks.add(record);
  }
  blocks.close();
  RowId first = 0;
  turn.in_order([&] {
    first = file_.records();
    file_.append(blocks);
    for (const Fingerprint& fingerprint : fingerprints) filter_.set(bit_of(fingerprint));
    pieces_.push_back({.layout = chunk.shared_layout(), .header = chunk.header(), .end_row = file_.records()});
    // The other threads' chunks are yet to come. A row past the capacity is still found by its key.
    full_ = file_.records() + (fingerprints.size() * resources_.threads) > capacity_;
    if (resources_.progress) resources_.progress(done + file_.records(), -1);
  });
  waiting_.value().insert(fingerprints, first, [&](RowId number) { return number < capacity_; });
}

size_t ReverseJoin::bit_of(const Fingerprint& fingerprint) const {
  return (static_cast<uint32_t>(fingerprint.high) * capacity_ * kFilterBitsPerRow) >> 32U;
}

std::vector<RowId> ReverseJoin::find_matches() {
  if (file_.records() < image_.end() / kPassesPerLookUp) return {};
  std::vector<RowId> matches(file_.records(), kNoRow);
  const FingerprintMap& waiting = waiting_.value();
  image_.scan_fingerprints(resources_.threads, [&](std::span<const Fingerprint> fingerprints, RowId first) {
    std::array<uint32_t, 1024> passed{};
    for (size_t next = 0; next < fingerprints.size();) {
      size_t count = 0;
      // Counting has no branch to mispredict.
      for (; next < fingerprints.size() && count < passed.size(); ++next) {
        passed[count] = next;
        count += filter_[bit_of(fingerprints[next])] ? 1 : 0;
      }
      for (size_t i = 0; i < count; ++i) {
        if (i + FingerprintMap::kAhead < count) waiting.prefetch(fingerprints[passed[i + FingerprintMap::kAhead]]);
        const RowId id = first + passed[i];
        if (const RowId row = waiting.find(fingerprints[passed[i]]); row != kNoRow && !image_.dead()[id])
          matches[row] = id;
      }
    }
  });
  return matches;
}

void ReverseJoin::replay(const std::function<void(const Inbound&)>& consume) {
  if (file_.records() == 0) return;
  file_.finish();
  const std::vector<RowId> matches = find_matches();
  waiting_.reset();
  const RowFile file(data_folder_, file_.id());
  std::span<const BlockStart> rest = file_.starts();
  auto piece = pieces_.begin();
  consume([&]() -> std::unique_ptr<InboundChunk> {
    if (rest.size() == 1) return nullptr;
    const uint64_t first = rest.front().record;
    while (piece->end_row == first) ++piece;
    size_t blocks = 1;
    while (blocks < kBlocksPerChunk && rest[blocks].record < piece->end_row) ++blocks;
    const auto starts = rest.first(blocks + 1);
    rest = rest.subspan(blocks);
    const auto known =
        matches.empty() ? std::span(matches) : std::span(matches).subspan(first, starts.back().record - first);
    return std::make_unique<WaitingChunk>(piece->layout, piece->header, file, starts, known);
  });
  data_folder_.disk->remove(file.path());
}

}  // namespace anydelta
