#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/disk.h"

namespace anydelta {

/// Names the files that belong together. It is random, and seeds their checksums, so no file can pass for another.
using FileId = uint64_t;

/// A directory of immutable data files.
struct DataFolder {
  Disk* disk;
  std::string directory;
  /// False for scratch work, which needs no syncing.
  bool durable;

  static std::string stem(FileId id);
  std::string path(FileId id, std::string_view extension) const;
  std::unique_ptr<ReadableFile> open(FileId id, std::string_view extension) const;
};

[[noreturn]] void throw_damaged(std::string_view path, std::string_view how);

}  // namespace anydelta
