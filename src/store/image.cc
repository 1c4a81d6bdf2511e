#include "store/image.h"

#include <ranges>

#include "base/pipeline.h"
#include "base/platform.h"

namespace anydelta {

Image::Image(const std::vector<FileId>& segments, const std::function<DataFolder(FileId)>& data_folder_of) {
  for (const FileId id : segments) {
    parts_.push_back({.first = end_, .segment = std::make_unique<Segment>(data_folder_of(id), id)});
    firsts_.push_back(end_);
    end_ += parts_.back().segment->rows();
  }
  dead_ = Bitmap(end_);
  live_rows_ = end_;
  for (const auto& [first, segment] : parts_) {
    for (const RowId id : segment->kills()) {
      if (id >= first || dead_[id])
        throw_damaged(data_folder_of(segment->id()).path(segment->id(), "index"), "it does not fit the image");
      dead_.set(id);
      --live_rows_;
    }
  }
}

std::vector<FileId> Image::segment_ids() const {
  std::vector<FileId> ids;
  ids.reserve(parts_.size());
  for (const Part& part : parts_) ids.push_back(part.segment->id());
  return ids;
}

RowId Image::find(std::string_view identity, const Layout& layout, Segment::Cursor& cursor, Row& out) const {
  std::string theirs;
  return find(hash_identity(identity), 0, [&](RowId id) {
    unpack_row(row(id, cursor), layout.columns, out);
    theirs.clear();
    layout.append_identity(theirs, out.cells());
    return theirs == identity;
  });
}

void Image::prefetch(std::span<const uint64_t> key_hashes) const {
  const Segment& base = *parts_.front().segment;
  if (base.avoids_mapping()) return;
  KeyIndex::Buffer buffer{};
  for (const uint64_t hash : key_hashes) base.keys().prefetch_fan_out(hash);
  for (const uint64_t hash : key_hashes) base.keys().prefetch_entries(hash);
  for (const uint64_t hash : key_hashes) {
    const auto entries = base.keys().find(hash, buffer);
    if (!entries.empty()) base.prefetch_fingerprint(entries.front().row);
  }
}

void Image::prefetch_tail(uint64_t key_hash) const {
  const auto tail = std::span(parts_).subspan(1);
  for (const Part& part : tail) part.segment->keys().prefetch_fan_out(key_hash);
  for (const Part& part : tail) part.segment->keys().prefetch_entries(key_hash);
}

void Image::scan(const Schema& columns, const std::function<bool(Cells)>& visit) const {
  Segment::Cursor cursor;
  Row cells;
  for (RowId id = 0; id < end_; ++id) {
    if (dead_[id]) continue;
    unpack_row(row(id, cursor), columns, cells);
    if (!visit(cells.cells())) return;
  }
}

void Image::scan_fingerprints(unsigned threads,
                              const std::function<void(std::span<const Fingerprint>, RowId first)>& visit) const {
  RowId next = 0;
  Pipeline::run(threads, [&]() -> Pipeline::Task {
    if (next == end_) return {};
    const Part& part = part_of(next);
    const RowId first = next;
    const size_t count = std::min<size_t>(1 << 19, part.end() - first);
    next += count;
    return [&visit, &part, first, count](Pipeline::Turn&) {
      visit(part.segment->fingerprints(first - part.first, count), first);
      part.segment->release_pages();
    };
  });
}

void Image::fit_into(uint64_t memory_limit) const {
  uint64_t mapped = 0;
  for (const Part& part : std::views::reverse(parts_)) {
    mapped += part.segment->mapped_bytes();
    part.segment->avoid_mappings(mapped > memory_limit / 4 * 3);
  }
}

void Image::trim_to(uint64_t memory_limit) const {
  if (resident_bytes() >= memory_limit / 10 * 9) release_pages();
}

void Image::release_pages() const {
  for (const Part& part : parts_) part.segment->release_pages();
}

void Image::release_fingerprints() const {
  for (const Part& part : parts_) part.segment->release_fingerprints();
}

}  // namespace anydelta
