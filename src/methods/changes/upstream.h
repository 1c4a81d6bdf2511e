#pragma once

#include "methods/file_batches.h"
#include "output/manifest.h"

namespace anydelta {

/// The directory targets of other feeds that a `changes` feed reads. Their manifests tell which files are committed,
/// which one holds a whole image, and when changes can no longer be followed.
class Upstream {
 public:
  Upstream(const RunContext& run, const StringMap& present);

  bool empty() const { return manifests_.empty(); }
  /// Whether a manifest answers for this file.
  bool owns(const std::string& name) const;
  /// The files still to be read, from a listing made after the manifests were. Throws if they would give wrong rows.
  std::vector<Batch> unread(const StringMap& present);

 private:
  /// How far the feed has followed one load.
  struct Place {
    std::string folder;
    std::string where;
    int64_t request = 0;
    int64_t files = 0;
    /// What `Manifest::recent` had for the request.
    std::string mark;
  };
  /// Names by request.
  using Files = std::map<int64_t, std::string>;

  Place place_in(const std::string& folder, const Manifest& manifest, const Files& files, Names& notes) const;
  void check(const Place& place, const Manifest& manifest, const Files& files) const;
  StringMap packed_places() const;

  FeedOutline settings_;
  /// The pattern spans directories, so a full read of one would delete the rows of the others.
  bool merges_;
  bool has_read_;
  /// By folder.
  std::map<std::string, Manifest> manifests_;
  /// By load.
  std::map<std::string, Place> places_;
};

}  // namespace anydelta
