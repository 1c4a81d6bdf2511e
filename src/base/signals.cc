#include "base/signals.h"

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "base/error.h"

namespace anydelta {
namespace {

struct StopState {
  std::mutex mutex;
  std::condition_variable asked;
  std::function<void()> on_stop;
  bool stopping = false;
};

/// Never destroyed, as a signal may come while the process exits.
StopState& stop_state() {
  static auto& instance = *new StopState;
  return instance;
}

bool start_clean_stop() {
  StopState& state = stop_state();
  const std::scoped_lock lock(state.mutex);
  if (!state.on_stop || state.stopping) return false;
  state.stopping = true;
  state.asked.notify_all();
  state.on_stop();
  return true;
}

}  // namespace

void handle_signals(std::function<void()> last_words) {
  sigset_t endings;
  sigemptyset(&endings);
  for (const int ending : {SIGINT, SIGTERM}) {
    // A signal that the caller told us to ignore stays ignored.
    struct sigaction present{};
    if (sigaction(ending, nullptr, &present) == 0 && present.sa_handler != SIG_IGN) sigaddset(&endings, ending);
  }
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);
  std::thread([endings, last = std::move(last_words)] {
    int received = 0;
    while (sigwait(&endings, &received) == 0 && start_clean_stop()) {
    }
    last();
    pthread_sigmask(SIG_UNBLOCK, &endings, nullptr);
    std::ignore = raise(received);
  }).detach();
}

CleanStop::CleanStop(std::function<void()> on_stop) {
  const std::scoped_lock lock(stop_state().mutex);
  stop_state().on_stop = std::move(on_stop);
}

CleanStop::~CleanStop() {
  const std::scoped_lock lock(stop_state().mutex);
  stop_state().on_stop = nullptr;
}

void pause_before_retry(Micros span) {
  StopState& state = stop_state();
  std::unique_lock lock(state.mutex);
  if (state.asked.wait_for(lock, std::chrono::microseconds(span), [&] { return state.stopping; }))
    throw_fault("stopped by a signal while waiting to retry. Nothing was changed");
}

}  // namespace anydelta
