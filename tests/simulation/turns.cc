#include "turns.h"

#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>
#include <thread>

namespace simulation {
namespace {

/// So many waits in a row are a deadlock.
constexpr int kMostWaits = 10'000;

Turns* present_turns = nullptr;

}  // namespace

void Turns::play(Dice& dice, int64_t step, const std::function<void()>& first, const std::function<void()>& second) {
  Turns turns(dice, step);
  present_turns = &turns;
  std::thread other([&] { turns.take_part(1, second); });
  turns.take_part(0, first);
  other.join();
  present_turns = nullptr;
}

void Turns::take_part(int player, const std::function<void()>& work) {
  std::unique_lock lock(mutex_);
  passed_.wait(lock, [&] { return turn_ == player; });
  lock.unlock();
  work();
  lock.lock();
  one_has_ended_ = true;
  turn_ = 1 - player;
  passed_.notify_all();
}

void Turns::at_writing_step() {
  if (present_turns == nullptr || present_turns->steps_left_-- > 0) return;
  Dice& dice = present_turns->dice_;
  present_turns->steps_left_ = dice.below(dice.one_in(2) ? 30 : 300);
  let_other_go_on();
}

bool Turns::let_other_go_on() {
  if (present_turns == nullptr) return false;
  Turns& turns = *present_turns;
  std::unique_lock lock(turns.mutex_);
  if (turns.one_has_ended_) return false;
  const int player = turns.turn_;
  turns.turn_ = 1 - player;
  turns.passed_.notify_all();
  turns.passed_.wait(lock, [&] { return turns.turn_ == player; });
  return true;
}

}  // namespace simulation

extern "C" {

int flock(int descriptor, int operation) noexcept {
  for (int waits = 0;; ++waits) {
    if (syscall(SYS_flock, descriptor, operation | LOCK_NB) == 0) return 0;
    if (errno != EWOULDBLOCK || (operation & LOCK_NB) != 0) return -1;
    if (waits == simulation::kMostWaits || !simulation::Turns::let_other_go_on()) break;
  }
  errno = EDEADLK;
  return -1;
}

/// SQLite sleeps between its tries for a lock.
int nanosleep(const timespec* span, timespec* left) {
  return simulation::Turns::let_other_go_on() ? 0 : static_cast<int>(syscall(SYS_nanosleep, span, left));
}
}
