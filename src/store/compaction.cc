#include "store/compaction.h"

#include "base/pipeline.h"

namespace anydelta {
namespace {

using ImageParts = std::vector<const Image::Part*>;

/// The shares of stale rows from which an image is renewed. Slices start sooner, since the rows that they replace keep
/// their room until the last one is written.
constexpr double kStaleForSlices = 0.35;
constexpr double kStaleForWhole = 0.9;
constexpr uint64_t kSlices = 4;

/// Rows that are dead or lie in the tail, as a share of the live ones.
double stale_share(const Image& image) {
  uint64_t stale = image.end() - image.live_rows();
  for (const Image::Part& part : image.parts()) stale += part.is_tail() ? part.segment->rows() : 0;
  return static_cast<double>(stale) / static_cast<double>(image.live_rows());
}

uint64_t live_rows_in(const Image::Part& part, const Image& image) {
  return part.segment->rows() - image.dead().count(part.first, part.end());
}

/// The last of `parts`. A segment joins only if those after it outweigh it, so a row is seldom rewritten.
ImageParts short_ones(const ImageParts& parts) {
  auto first = parts.end();
  for (uint64_t rows = 0; first != parts.begin(); rows += (*--first)->segment->rows()) {
    if (parts.end() - first >= 3 && first[-1]->segment->rows() > rows * 3 / 4) break;
  }
  return {first, parts.end()};
}

ImageParts parts_where(const Image& image, const std::function<bool(const Image::Part&)>& is_wanted) {
  ImageParts parts;
  for (const Image::Part& part : image.parts()) {
    if (is_wanted(part)) parts.push_back(&part);
  }
  return parts;
}

/// Whether a merge would free much and copy little, as it does once a renewal has emptied these parts.
bool are_mostly_dead(const ImageParts& parts, const Image& image) {
  uint64_t copied = 0;
  uint64_t dropped = 0;
  for (const Image::Part* part : parts) {
    copied += live_rows_in(*part, image);
    dropped += part->segment->rows();
  }
  return dropped > std::max(8 * copied, image.live_rows() / 2);
}

/// Row ids count through all segments, so each one after the first that goes must go too, unless it kills nothing.
ImageParts parts_to_merge(const Image& image, bool everything) {
  const std::vector<Image::Part>& parts = image.parts();
  const ImageParts unsliced = parts_where(image, [](const auto& part) { return !part.segment->is_slice(); });
  const bool has_slices = unsliced.size() < parts.size();
  if ((everything && parts.size() > 1) || image.end() > ((has_slices ? 3 : 2) * image.live_rows()) + 1000)
    return parts_where(image, [](const auto&) { return true; });
  if (has_slices) {
    ImageParts replaced = parts_where(
        image, [&](const auto& part) { return !part.segment->is_slice() || live_rows_in(part, image) == 0; });
    if (are_mostly_dead(replaced, image)) return replaced;
  }
  // A renewal ends with a merge of its own.
  const bool is_renewing = parts.size() > 2 && parts.end()[-2].segment->is_slice();
  return unsliced.size() > kMostSegments + (is_renewing ? kSlices : 0) ? short_ones(unsliced) : ImageParts();
}

void copy_live_rows(const Image& image, const ImageParts& parts, const Layout& layout, const Resources& resources,
                    SegmentWriter& out) {
  auto source = parts.begin();
  RowId next = (*source)->first;
  Pipeline::run(resources.threads, [&]() -> Pipeline::Task {
    while (next == (*source)->end()) {
      if (++source == parts.end()) return {};
      next = (*source)->first;
    }
    const RowId begin = next;
    next += std::min<RowId>(16'384, (*source)->end() - begin);
    return [&, begin, end = next](Pipeline::Turn& turn) {
      SegmentPart part(out.id());
      Segment::Cursor cursor;
      Row row;
      ByteBuffer identity;
      for (RowId id = begin; id < end; ++id) {
        if (image.dead()[id]) continue;
        const std::string_view packed = image.row(id, cursor);
        unpack_row(packed, layout.columns, row);
        identity.clear();
        layout.append_identity(identity, row.cells());
        part.add(packed, image.fingerprint(id), hash_identity(identity.view()));
      }
      part.blocks.close();
      turn.in_order([&] {
        out.append(part);
        image.trim_to(resources.memory_limit);
      });
    };
  });
}

}  // namespace

RowId due_for_renewal(const Image& image, uint64_t fewest_rows_for_slices) {
  const uint64_t live = image.live_rows();
  if (live == 0) return 0;
  const double stale = stale_share(image);
  const uint64_t oldest = image.dead().first_clear();
  const bool has_begun = oldest >= live / kSlices / 2;
  // Where much changes with each read, the first slices would be stale before the last is written.
  const bool changes_little = image.parts().back().segment->rows() <= live / 50;
  if (stale > kStaleForSlices && live >= fewest_rows_for_slices && (has_begun || changes_little) &&
      image.end() + (2 * live) < kMaxRows) {
    return std::min<uint64_t>(oldest + (live / kSlices) + 1, image.end());
  }
  return stale > kStaleForWhole ? image.end() : 0;
}

std::vector<FileId> compact(const Image& image, const Layout& layout, const DataFolder& data_folder,
                            const Resources& resources, bool everything) {
  const ImageParts merged = parts_to_merge(image, everything);
  if (merged.empty()) return image.segment_ids();
  const RowId start = merged.front()->first;
  std::vector<FileId> segments;
  std::vector<RowId> kills;
  RowId kept_rows = 0;
  for (const Image::Part& part : image.parts()) {
    if (std::ranges::count(merged, &part) > 0) {
      std::ranges::copy_if(part.segment->kills(), std::back_inserter(kills), [&](RowId id) { return id < start; });
      continue;
    }
    // A slice that moves up takes its dead rows along.
    for (RowId id = part.first; &part > merged.front() && id < part.end(); ++id) {
      if (image.dead()[id]) kills.push_back(id - part.first + kept_rows);
    }
    segments.push_back(part.segment->id());
    kept_rows += part.segment->rows();
  }
  SegmentWriter writer(data_folder, resources, kept_rows);
  copy_live_rows(image, merged, layout, resources, writer);
  writer.finish(kills, nullptr);
  segments.push_back(writer.id());
  return segments;
}

}  // namespace anydelta
