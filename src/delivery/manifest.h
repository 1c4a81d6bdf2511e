#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace anydelta {

/// `_manifest.json`: a directory target's position, and what a reader needs in order to follow its files.
struct Manifest {
  std::string feed;
  /// 0 claims the directory for a load that has not finished.
  int64_t request = 0;
  std::string uuid;
  std::string meaning;
  /// Changes with each load of the image, which tells readers to start afresh.
  std::string load;
  /// The request whose file holds that image; 0 if the directory was adopted.
  int64_t image = 0;
  /// The last request since then whose file `keep` has removed, or 0.
  int64_t removed = 0;
  /// The first request since then whose changes may not match earlier rows, or 0.
  int64_t mismatch = 0;

  static std::string path_in(const std::string& directory) { return directory + "/_manifest.json"; }
  /// Unset if the directory has none.
  static std::optional<Manifest> read(const std::string& directory);
  void write(const std::string& directory) const;
};

/// A delivered file's name, without its extension.
std::string delivered_name(const std::string& feed, int64_t request);
/// The request in a path that ends in such a name and an extension. With a `feed`, only its files count.
std::optional<int64_t> delivered_request(std::string_view path, const std::optional<std::string>& feed);

}  // namespace anydelta
