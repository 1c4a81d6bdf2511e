#pragma once

#include <map>

#include "delivery/manifest.h"
#include "engine/project.h"

namespace anydelta {

/// The directory targets of other feeds that a `changes` feed reads. Their manifests tell which files are committed,
/// which one holds a whole image, and when changes can no longer be followed.
class Upstream {
 public:
  enum class Role : uint8_t {
    /// No manifest speaks of it.
    foreign,
    /// It is not committed yet, or belongs to an earlier load.
    hidden,
    changes,
    image
  };

  /// `names` are the source's files as its pattern spells them. Throws if following them would give wrong rows.
  Upstream(const FeedSettings& settings, const MethodState& state, const Names& names);

  Role role(const std::string& name) const;
  /// Whether the file's directory was loaded anew, so that its name says nothing about an earlier file of that name.
  bool starts_afresh(const std::string& name) const;
  /// Notes in `state` that the file is read. Returns a warning if there is one.
  Names take(const std::string& name, MethodState& state);

 private:
  struct Directory {
    Manifest manifest;
    bool has_image = false;
    bool afresh = false;
  };
  /// How far the feed has read a directory.
  struct Place {
    std::string load;
    int64_t request = 0;
  };

  void check(const std::string& folder, Directory& directory) const;

  const FeedSettings& settings_;
  /// A full read would also delete the rows that other directories gave.
  bool merges_;
  std::map<std::string, Directory> directories_;
  std::map<std::string, Place> places_;
};

}  // namespace anydelta
