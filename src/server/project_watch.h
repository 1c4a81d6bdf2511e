#pragma once

#include <filesystem>

#include "server/operations.h"

namespace anydelta {

/// Notices edits to the project file. Make it before the file is first read, so that none is missed.
class ProjectWatch {
 public:
  explicit ProjectWatch(std::string path) : path_(std::move(path)) {}

  /// Hands `operations` an edited project, or why it is wrong. An editor may be halfway through writing, so an edit
  /// counts once two calls in a row have seen it.
  void look(Operations& operations);

 private:
  using Stamp = std::pair<std::filesystem::file_time_type, uintmax_t>;

  Stamp stamp() const;

  std::string path_;
  Stamp read_ = stamp();
  Stamp seen_ = read_;
};

}  // namespace anydelta
