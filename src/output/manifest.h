#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "rows/schema.h"

namespace anydelta {

/// What a manifest says of one file.
struct ListedFile {
  std::string name;
  /// Of its request.
  Micros time = 0;
  int64_t bytes = 0;
  /// See `FileChecksum`. Empty for a file from before the directory had a list.
  std::string checksum;
};

/// `_manifest.json`: a directory target's position, and the files that count.
///
/// It lists only the newest files, so that it stays small. When the list is full, the manifest is copied to a page,
/// `_manifest-REQUEST.json`, and starts a new list that points there.
struct Manifest {
  std::string feed;
  std::string target;
  /// 0 claims the directory for a load that has not finished.
  int64_t request = 0;
  std::string uuid;
  std::string meaning;
  /// A digest of the settings that the files were written under.
  std::string spelling;
  /// The feed's key under the files' names for its columns, as `key_text` spells it. Unset if it is not known.
  std::optional<std::string> key;
  /// The same for its measures, if the shape negates them. In the shape `additive`, rows also hold their differences.
  std::optional<std::string> measures;
  bool additive = false;
  /// The columns that earlier files have under other names. Only their names are set.
  Schema renamed;
  /// The columns that are empty text in the rows of a file that lacks them. The others are NULL there.
  std::vector<std::string> blank_texts;
  /// In Parquet, a decimal with no size is a number. The first release wrote text, and its directories keep to that.
  bool sized_decimals = true;
  /// Changes with each load of the image, or adoption, which tells readers to start afresh.
  std::string load;
  /// The request whose file holds that image; 0 if the directory was adopted. All other files hold changes.
  int64_t image = 0;
  /// How many requests have had a file since then, that one included.
  int64_t files = 0;
  /// The last of them, each with the start of its UUID: a restored store gives its numbers out again.
  std::map<int64_t, std::string> recent;
  /// The first request since then whose changes may not match earlier rows, or 0.
  int64_t mismatch = 0;
  /// By request.
  std::map<int64_t, ListedFile> list;
  /// The page that lists the files before those, or 0.
  int64_t earlier = 0;
  /// The files up to this request were written by a release that kept no list, and are known by their names alone.
  int64_t listed_after = 0;

  /// How often an erasure has rewritten files, and the last request that it touched. A reader that was between the
  /// first file and that one then cannot go on.
  int64_t erasures = 0;
  int64_t erased = 0;
  /// While an erasure is at work: the checksum that the file in its hands had before.
  std::string erasing;

  /// Writes the manifest and its pages with these entries in place of those that they have.
  void relist(const std::string& directory, const std::map<int64_t, ListedFile>& rewritten) const;
  /// Lists a file that is in the directory. The manifest itself is still to be written.
  void add_file(const std::string& directory, int64_t of_request, const std::string& its_uuid, ListedFile file);
  /// Unset if there is none, or it has been removed.
  std::optional<Manifest> earlier_page(const std::string& directory) const;
  /// For readers: adds the files from request `first` on to `list` and `recent`, as far as the directory tells of them.
  void reach_back(const std::string& directory, int64_t first);

  /// With a `page`, these three go to that page.
  static std::string path_in(const std::string& directory, int64_t page = 0);
  /// Unset if the directory has none.
  static std::optional<Manifest> read(const std::string& directory, int64_t page = 0);
  void write(const std::string& directory, int64_t page = 0) const;
};

/// Equal for keys of the same columns.
std::string key_text(std::vector<std::string> columns);

/// A delivered file's name, without its extension.
std::string delivered_name(const std::string& feed, int64_t request);
/// Whether the name is a delivered file's, or may have been made from one, as that of a copy is.
bool looks_delivered(std::string_view path);

/// The names of the files in a directory that are named exactly as anydelta names those of a feed.
struct OwnFiles {
  OwnFiles(const std::string& directory, const std::string& feed);

  /// Both by request.
  std::multimap<int64_t, std::string> delivered;
  std::multimap<int64_t, std::string> pages;
};

}  // namespace anydelta
