#include "compare/duplicates.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "store/segment.h"

namespace anydelta {

void SourcePlaces::add(const HeaderPtr& header, std::span<const uint64_t> positions) {
  if (headers_.empty() || headers_.back() != header) headers_.push_back(header);
  const auto index = static_cast<uint32_t>(headers_.size() - 1);
  for (const uint64_t position : positions) {
    if (runs_.empty() || runs_.back().header != index ||
        runs_.back().position + (rows_ - runs_.back().first_row) != position) {
      runs_.push_back({.first_row = rows_, .header = index, .position = position});
    }
    ++rows_;
  }
}

std::string SourcePlaces::describe(uint64_t row) const {
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, row, {}, &Run::first_row));
  return headers_[run.header]->place(run.position + (row - run.first_row));
}

void SourcePlaces::reject(const Duplicate& duplicate) const {
  throw_duplicate(duplicate.key, cat(describe(duplicate.first), " and ", describe(duplicate.repeat)));
}

void throw_duplicate(const std::string& key, const std::string& where) {
  throw_fault(where, ": duplicate key ", key,
              R"(. Add the columns that tell these rows apart to the key, or set `on_duplicate` to "first" or "last")");
}

std::optional<Duplicate> first_duplicate(const Layout& layout, const Collisions& collisions,
                                         const DataFolder& data_folder, FileId segment_id, const UnpackRecord& unpack) {
  if (collisions.size() == 0) return std::nullopt;
  const Segment segment(data_folder, segment_id);
  Segment::Cursor cursor;
  Row row;
  std::optional<Duplicate> found;
  for (size_t group = 0; group < collisions.size(); ++group) {
    std::map<std::string, uint32_t> seen;
    for (const uint32_t at : collisions[group]) {
      if (found && at > found->repeat) break;
      const std::string_view record = segment.row(at, cursor);
      if (!unpack) {
        unpack_row(record, layout.columns, row);
      } else if (!unpack(record, layout.columns, row)) {
        continue;
      }
      std::string identity;
      layout.append_identity(identity, row.cells());
      if (const auto [earlier, fresh] = seen.emplace(identity, at); !fresh)
        found = {.first = earlier->second, .repeat = at, .key = layout.describe_identity(row.cells())};
    }
  }
  return found;
}

}  // namespace anydelta
