#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <vector>

#include "store/data_folder.h"

// A sealed file is a body, a checksum for each page of it, and the body's size. It is mapped, and a page is checked
// when first touched, so a small delta pays only for the pages that it needs.
namespace anydelta {

constexpr size_t kSealedPage = 16 << 10;

class SealedWriter {
 public:
  SealedWriter(const DataFolder& data_folder, FileId id, std::string_view extension);

  void append(std::string_view bytes);
  template <typename Plain>
  void append_all(std::span<const Plain> values) {
    append({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  void finish();

 private:
  void seal(std::string_view page);

  std::unique_ptr<WritableFile> file_;
  FileId id_;
  bool durable_;
  uint64_t size_ = 0;
  std::string open_page_;
  std::vector<uint64_t> checksums_;
};

/// Safe to share between threads.
class SealedFile {
 public:
  SealedFile(const DataFolder& data_folder, FileId id, std::string_view extension);

  uint64_t size() const { return body_.size(); }
  const std::string& path() const { return path_; }
  /// `count` checked values from a byte offset that is aligned for them.
  template <typename Plain>
  std::span<const Plain> view(uint64_t offset, size_t count) const {
    const uint64_t end = end_of(offset, count * sizeof(Plain));
    for (size_t page = offset / kSealedPage; page * kSealedPage < end; ++page) {
      if (!checked_[page].load(std::memory_order_relaxed)) check(page, body_.substr(page * kSealedPage));
    }
    return {reinterpret_cast<const Plain*>(body_.data() + offset), count};
  }
  /// The same, for a look-up at a random place. If the mapping is avoided, values that fit are copied into `buffer`.
  template <typename Plain>
  std::span<const Plain> look_up(uint64_t offset, size_t count, std::span<Plain> buffer) const {
    if (!avoids_mapping() || count > buffer.size()) return view<Plain>(offset, count);
    copy(offset, {reinterpret_cast<char*>(buffer.data()), count * sizeof(Plain)});
    return buffer.first(count);
  }
  /// Touching a mapped page makes its neighbours resident too, so a few random look-ups can fill the memory.
  void avoid_mapping(bool avoided) const { avoids_mapping_.store(avoided, std::memory_order_relaxed); }
  bool avoids_mapping() const { return avoids_mapping_.load(std::memory_order_relaxed); }
  void prefetch(uint64_t offset) const { __builtin_prefetch(body_.data() + offset); }
  void check_all() const { view<char>(0, size()); }
  void release_pages() const { file_->release_pages(); }

 private:
  uint64_t end_of(uint64_t offset, size_t size) const {
    if (offset + size > body_.size() || offset + size < offset) throw_too_short();
    return offset + size;
  }
  [[noreturn]] void throw_too_short() const { throw_damaged(path_, "it is shorter than its content says"); }
  /// `bytes` start with the page.
  void check(size_t page, std::string_view bytes) const;
  void copy(uint64_t offset, std::span<char> out) const;

  std::string path_;
  FileId id_;
  std::unique_ptr<ReadableFile> file_;
  std::string_view body_;
  const char* checksums_ = nullptr;
  mutable std::vector<std::atomic<bool>> checked_;
  mutable std::atomic<bool> avoids_mapping_ = false;
};

}  // namespace anydelta
