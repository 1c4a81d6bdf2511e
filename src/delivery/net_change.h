#pragma once

#include "base/disk.h"
#include "targets/target.h"

namespace anydelta {

/// What a sequence of changes comes to, with each key changing at most once. It lies in scratch files.
class NetChange {
 public:
  using Play = decltype(Shipment::play);

  /// The changes are folded part by part, each of about `memory` bytes.
  NetChange(const Play& changes, Layout layout, Disk* disk, uint64_t memory = 32 << 20);

  uint64_t size() const { return log_.changes; }
  void play(const std::function<void(const Change&)>& emit) const;

 private:
  std::vector<Log> split(const Play& changes, size_t parts) const;

  Layout layout_;
  ScratchDirectory scratch_;
  DataFolder folder_;
  Log log_;
};

}  // namespace anydelta
