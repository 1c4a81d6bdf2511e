#pragma once

#include <mutex>

#include "store/feed_store.h"

namespace anydelta {

/// A feed's image as one request left it. It keeps its files open, so it outlasts their removal and holds up no run.
struct Pinned {
  int64_t request;
  std::string uuid;
  /// Tells this request from one of the same number in another store, and these row ids from those after a compaction.
  uint64_t stamp;
  Layout layout;
  Image image;
};

/// The states that clients are paging through. Safe to share between threads.
class Pins {
 public:
  /// The view's own state.
  std::shared_ptr<const Pinned> present(const FeedView& view);
  /// Throws 410 if that state is gone.
  std::shared_ptr<const Pinned> earlier(const FeedView& view, int64_t request, uint64_t stamp);
  /// Call when a link to the state is given out.
  void hold(const std::shared_ptr<const Pinned>& state);
  /// Lets go of the states that nobody has asked for lately.
  void release_idle();

 private:
  std::shared_ptr<const Pinned> held(uint64_t stamp);

  std::mutex mutex_;
  /// By stamp, with the time of last use.
  std::map<uint64_t, std::pair<std::shared_ptr<const Pinned>, Micros>> held_;
};

}  // namespace anydelta
