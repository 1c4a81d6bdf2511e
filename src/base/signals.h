#pragma once

#include <functional>

#include "base/clock.h"

// SIGINT and SIGTERM. Every commit is atomic, so ending at once is always safe; a long-lived command may still ask to
// finish its work first.
namespace anydelta {

/// Makes both signals run `last_words` and then end the process. Call before any thread starts.
void handle_signals(std::function<void()> last_words);

/// While it lives, the first signal calls `on_stop`, on another thread, and only a second one ends the process.
class CleanStop {
 public:
  explicit CleanStop(std::function<void()> on_stop);
  CleanStop(const CleanStop&) = delete;
  CleanStop& operator=(const CleanStop&) = delete;
  ~CleanStop();
};

/// Sleeps before a retry. Throws if a clean stop is asked for, so that no back-off delays it.
void pause_before_retry(Micros span);

}  // namespace anydelta
