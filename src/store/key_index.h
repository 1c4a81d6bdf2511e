#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/resources.h"
#include "store/sealed_file.h"

// The key index of a segment: one entry per row, sorted by the hash of the row's identity. A fan-out table maps the
// top bits of a hash to its few entries, and each entry keeps the next 32 bits, so a look-up costs two cache misses.
namespace anydelta {

/// Rows whose identities have the same hash: almost surely duplicates. Each group is in row order.
class Collisions {
 public:
  size_t size() const { return ends_.size(); }
  std::span<const uint32_t> operator[](size_t group) const {
    const size_t start = group == 0 ? 0 : ends_[group - 1];
    return std::span(rows_).subspan(start, ends_[group] - start);
  }
  void add(uint32_t row) { rows_.push_back(row); }
  void close_group() { ends_.push_back(static_cast<uint32_t>(rows_.size())); }

 private:
  std::vector<uint32_t> rows_;
  std::vector<uint32_t> ends_;
};

class KeyIndexWriter {
 public:
  /// Past a quarter of the memory limit, hashes wait in a file.
  KeyIndexWriter(DataFolder data_folder, FileId id, const Resources& resources);

  /// The hashes of the next rows.
  void add(std::span<const uint64_t> hashes);
  /// Writes the index at the start of `out`, and reports collisions unless that pointer is null.
  void write(SealedWriter& out, Collisions* collisions);

 private:
  struct [[gnu::packed]] Entry {
    uint64_t hash;
    uint32_t row;
  };
  struct Extent {
    uint64_t offset;
    size_t count;
  };
  struct Partition {
    std::vector<Entry> held;
    std::vector<Extent> spilled;
  };

  void spill();
  static std::vector<Entry> take_sorted(Partition& partition, const ReadableFile* spill_file);

  DataFolder data_folder_;
  FileId id_;
  unsigned threads_;
  uint64_t most_held_;
  uint32_t rows_ = 0;
  uint64_t spilled_rows_ = 0;
  std::array<Partition, 256> partitions_;
  std::unique_ptr<WritableFile> spill_;
};

class KeyIndex {
 public:
  struct Entry {
    uint32_t row;
    uint32_t tag;
  };

  /// Where `find` may put its result.
  using Buffer = std::array<Entry, 32>;

  KeyIndex(const SealedFile& file, uint64_t rows);

  /// Every row with this hash, in row order, and rarely one with another.
  std::span<const Entry> find(uint64_t hash, Buffer& buffer) const;
  std::span<const Entry> entries() const { return file_->view<Entry>(0, rows_); }
  /// The two steps that bring what `find` needs into the cache.
  void prefetch_fan_out(uint64_t hash) const { file_->prefetch(fan_out_offset(hash)); }
  void prefetch_entries(uint64_t hash) const;
  /// The bytes that the index takes at the start of its file; a multiple of 8.
  uint64_t size() const;

 private:
  uint64_t fan_out_offset(uint64_t hash) const { return (rows_ * sizeof(Entry)) + ((hash >> (64 - bits_)) * 4); }

  const SealedFile* file_;
  uint64_t rows_;
  unsigned bits_;
};

}  // namespace anydelta
