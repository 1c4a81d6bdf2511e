#include "compare/segment_builder.h"

#include <utility>

#include "store/image.h"

namespace anydelta {

SegmentBuilder::SegmentBuilder(Layout layout, const DataFolder& out, const Resources& resources)
    : layout_(std::move(layout)), segment_(out, resources), part_(segment_.id()) {}

void SegmentBuilder::add(Cells cells) {
  packed_.clear();
  identity_.clear();
  append_row(packed_, cells, layout_.columns);
  layout_.append_identity(identity_, cells);
  part_.add(packed_, {}, hash_identity(identity_));
  if (part_.fingerprints.size() == 8192) flush();
}

void SegmentBuilder::flush() {
  part_.blocks.close();
  segment_.append(part_);
  part_ = SegmentPart(segment_.id());
}

FileId SegmentBuilder::finish(Collisions* collisions) {
  flush();
  segment_.finish({}, collisions);
  return segment_.id();
}

}  // namespace anydelta
