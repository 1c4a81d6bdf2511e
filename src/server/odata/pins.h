#pragma once

#include <mutex>

#include "anydelta/rows.h"
#include "base/clock.h"

namespace anydelta {

/// The states that clients are paging through. Safe to share between threads.
class Pins {
 public:
  /// The view's own state.
  api::Image present(const api::View& view);
  /// Throws 410 if that state is gone.
  api::Image earlier(const api::View& view, int64_t request, uint64_t stamp);
  /// Call when a link to the state is given out.
  void hold(const api::Image& state);
  /// Lets go of the states that nobody has asked for lately.
  void release_idle();

 private:
  std::optional<api::Image> held(uint64_t stamp);

  std::mutex mutex_;
  /// By stamp, with the time of last use.
  std::map<uint64_t, std::pair<api::Image, Micros>> held_;
};

}  // namespace anydelta
