#pragma once

#include "store/feed_store.h"

// Each attempt on a feed, or at looking up a pattern, has a file that its process keeps locked. So the store tells of
// an attempt that is under way, of one that was killed, and of one that failed before it had a request, even if the
// catalog could not be written.

namespace anydelta {

struct Attempts {
  bool under_way = false;
  /// Why one has failed that no later one has made up for; empty if none has.
  std::string failure;
};

Attempts attempts_on(const Store& store, const std::string& name);

/// Unless `fail` is called, it leaves no trace when it is destroyed.
class Attempt {
 public:
  Attempt(const Store& store, const std::string& name);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  /// Forgets the failures that came before this attempt began.
  void supersede_earlier();
  /// Leaves the cause in their place.
  void fail(std::string_view cause);

 private:
  Disk& disk_;
  Names earlier_;
  std::string path_;
  std::unique_ptr<FileLock> lock_;
  bool failed_ = false;
};

/// For a failure that is known at once. It never throws, since the failure itself is what must be told.
void record_failure(const Store& store, const std::string& name, std::string_view cause) noexcept;

}  // namespace anydelta
