#pragma once

#include <optional>

#include "base/pipeline.h"
#include "compare/fingerprint_map.h"
#include "compare/inbound.h"
#include "store/image.h"

namespace anydelta {

/// Matches a batch of rows that have lost their order against an image whose fingerprints do not fit in memory. The
/// rows wait on disk, and only their fingerprints in memory; one pass over the image's, in file order, finds them all.
class ReverseJoin {
 public:
  ReverseJoin(const Image& image, const DataFolder& data_folder, const Resources& resources);

  /// Takes chunks until the batch is full, and returns false if they ended first. Progress counts on from `done`.
  bool fill(const Inbound& inbound, uint64_t done);
  /// Hands the same rows to `consume` in the same order, in chunks that know their matches.
  void replay(const std::function<void(const Inbound&)>& consume);

 private:
  /// The rows of one inbound chunk.
  struct Piece {
    LayoutPtr layout;
    HeaderPtr header;
    uint64_t end_row;
  };

  void set_aside(InboundChunk& chunk, Pipeline::Turn& turn, uint64_t done);
  size_t bit_of(const Fingerprint& fingerprint) const;
  std::vector<RowId> find_matches();

  const Image& image_;
  DataFolder data_folder_;
  const Resources& resources_;
  uint64_t capacity_;
  std::optional<FingerprintMap> waiting_;
  /// Has a bit set for each waiting row. Most image rows stop here, and it is small enough for the processor's cache.
  Bitmap filter_;
  RowFileWriter file_;
  std::vector<Piece> pieces_;
  std::atomic<bool> full_ = false;
};

}  // namespace anydelta
