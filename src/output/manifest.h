#pragma once

#include <map>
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
  /// A digest of the settings that the files were written under.
  std::string spelling;
  /// Changes with each load of the image, or adoption, which tells readers to start afresh.
  std::string load;
  /// The request whose file holds that image; 0 if the directory was adopted.
  int64_t image = 0;
  /// How many requests have had a file since then, that one included.
  int64_t files = 0;
  /// The last of them, each with the start of its UUID: a restored store gives its numbers out again.
  std::map<int64_t, std::string> recent;
  /// The first request since then whose changes may not match earlier rows, or 0.
  int64_t mismatch = 0;

  void count_file(int64_t of_request, const std::string& its_uuid);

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
