#pragma once

#include <string>

#include "rows/layout.h"
#include "store/segment.h"

namespace anydelta {

/// Writes rows, one by one, as a segment that is a whole image. They get no fingerprints, so the next comparison
/// reads them by value.
class SegmentBuilder {
 public:
  SegmentBuilder(Layout layout, const DataFolder& out, const Resources& resources);

  void add(Cells cells);
  /// Reports the rows that may share their identity, if asked to.
  FileId finish(Collisions* collisions = nullptr);

 private:
  void flush();

  Layout layout_;
  SegmentWriter segment_;
  SegmentPart part_;
  std::string packed_;
  std::string identity_;
};

}  // namespace anydelta
