#pragma once

#include <functional>
#include <memory>
#include <span>

#include "base/pipeline.h"
#include "rows/chunk.h"
#include "rows/layout.h"
#include "store/segment.h"

namespace anydelta {

/// What an inbound row does to the image. Stores hold these numbers: add at the end only.
enum class RowMode : uint8_t {
  /// The row is as given. With no key: one such row is there, perhaps one that the image has already.
  put,
  /// The row with this identity goes.
  remove,
  /// The row is present, but its change is held back.
  hold,
  /// The measures add to the stored ones, and the other columns are as given.
  add,
  /// With no key: one more copy.
  append,
  /// Not part of the read.
  skip,
  /// The row no longer meets the feed's `where`. It acts as `remove`, but was not inside the selection.
  leave,
  /// A `remove` whose measures come negated, as in BW's reverse image. Binding turns it into `remove`.
  reverse,
  /// The cells that are `kAbsent` keep their stored values.
  patch,
  /// A `patch` that does nothing unless the image has the row, which may lie outside the feed's `where`.
  amend,
};

inline bool is_partial(RowMode mode) { return mode == RowMode::patch || mode == RowMode::amend; }
/// Gives each absent cell its value in `stored`, or a blank if that is empty.
void fill_absent(Row& row, Cells stored, const Schema& columns);

/// Rows in the feed's own columns and types, on their way to activation. Used like a Chunk.
class InboundChunk {
 public:
  InboundChunk(LayoutPtr layout, HeaderPtr header) : layout_(std::move(layout)), header_(std::move(header)) {}
  virtual ~InboundChunk() = default;

  const Layout& layout() const { return *layout_; }
  const LayoutPtr& shared_layout() const { return layout_; }
  const HeaderPtr& header() const { return header_; }
  /// Does the costly work and gives a fingerprint per row. A stored row with the same fingerprint proves that this
  /// is a `put` of that row, unchanged; it need not be read.
  virtual std::span<const Fingerprint> prepare() = 0;
  /// If known already: for each row, the live image row with its fingerprint, or kNoRow.
  virtual std::span<const RowId> matches() const { return {}; }
  /// The cells are valid until the next call, and unspecified for `skip`.
  virtual RowMode read(size_t row, Row& out) = 0;
  virtual uint64_t position(size_t row) const = 0;

 private:
  LayoutPtr layout_;
  HeaderPtr header_;
};

/// Inbound rows that are held packed. They are added at once, or by a `prepare` of its own.
class PackedInbound : public InboundChunk {
 public:
  using InboundChunk::InboundChunk;

  void add(RowMode mode, std::string_view packed, Fingerprint fingerprint, uint64_t position);
  const PackedRows& rows() const { return rows_; }

  std::span<const Fingerprint> prepare() override { return fingerprints_; }
  RowMode read(size_t row, Row& out) final;
  uint64_t position(size_t row) const final { return rows_.position(row); }

 private:
  PackedRows rows_;
  std::vector<RowMode> modes_;
  std::vector<Fingerprint> fingerprints_;
};

/// Gives the next chunk, or null at the end.
using Inbound = std::function<std::unique_ptr<InboundChunk>()>;

/// Hands one stream after another to `consume`, which returns only when the stream is fully processed.
using InboundStreams = std::function<void(const std::function<void(const Inbound&)>& consume)>;

/// Runs `work` on each chunk, as the tasks of one pipeline.
void for_each_chunk(const Inbound& inbound, unsigned threads,
                    const std::function<void(InboundChunk&, Pipeline::Turn&)>& work);

/// Whether a row counts as read: it was inside the selection.
inline bool is_selected(RowMode mode) {
  return mode != RowMode::skip && mode != RowMode::leave && mode != RowMode::hold;
}

/// Adds the measures of `stored` to those of `row`. Throws if a sum does not fit its column.
void add_measures(Row& row, Cells stored, const Layout& layout);

}  // namespace anydelta
