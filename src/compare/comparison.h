#pragma once

#include <unordered_map>

#include "base/pipeline.h"
#include "compare/duplicates.h"
#include "compare/matcher.h"
#include "store/records.h"

namespace anydelta {

/// What a comparison wrote. None of it counts until the catalog lists it.
struct Delta {
  Counts counts;
  /// Rows that were inserted from a partial row, with blanks for the rest.
  uint64_t incomplete = 0;
  /// Deletes that found no row.
  uint64_t unmatched = 0;
  Log log;
  /// The image afterwards.
  std::vector<FileId> segments;
  uint64_t rows = 0;
};

/// Compares inbound rows with an image, and writes the changes and the image's next segment in one pass.
/// The result does not depend on the number of threads. A key that comes twice stops it.
class Comparison {
 public:
  /// The rows below `renewed_end` are written anew in the source's order, as a slice. If that is the image's end, the
  /// new segment replaces all others, so the read must be full.
  Comparison(const Image& image, const DataFolder& out, const Resources& resources, RowId renewed_end = 0);

  /// For a read of some buckets. Rows that are equal here can lie in different buckets of the source, as 2.5 and 2.50
  /// do. So a row that is read must not pass for a stored one from a bucket that is not.
  void spare_other_buckets(const Scope& scope);
  void consume(const Inbound& inbound);
  /// `layout` is the final one.
  Delta finish(const Layout& layout, const Scope& scope);

 private:
  void compare_all(const Inbound& inbound);
  void compare(InboundChunk& chunk, Matcher& matcher, Pipeline::Turn& turn);
  void claim(InboundChunk& chunk, Matcher& matcher);
  std::vector<RowId> find_missing(const Layout& layout, const Scope& scope) const;
  void log_deletes(const std::vector<RowId>& missing);

  const Image& image_;
  DataFolder out_;
  Resources resources_;
  RowId renewed_end_;
  /// All rows are renewed.
  bool rewrite_;
  bool first_load_;
  std::atomic<Packing> packing_;
  FingerprintTable table_;
  /// From now on, rows are matched in batches.
  std::atomic<bool> reverse_joining_ = false;
  SegmentWriter slice_;
  SegmentWriter segment_;
  RowFileWriter log_;
  /// Image rows that are dead or spared, or that an inbound row has matched.
  Bitmap claimed_;
  bool spares_rows_ = false;
  std::vector<RowId> kills_;
  std::unordered_map<uint64_t, RowId> next_copy_;
  SourcePlaces places_;
  Counts counts_;
  uint64_t incomplete_ = 0;
  uint64_t unmatched_ = 0;
};

}  // namespace anydelta
