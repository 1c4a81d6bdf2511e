// Two commands that interleave, as two processes would, in an order that follows from the seed.
//
// Each has a thread, and only one thread runs at a time. This program replaces the C library's calls that wait for a
// lock, so a command that would wait lets the other go on.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

#include "dice.h"

namespace simulation {

class Turns {
 public:
  /// `second` starts at that writing step of `first`, or after its end. Neither may throw.
  static void play(Dice& dice, int64_t step, const std::function<void()>& first, const std::function<void()>& second);

  // For the replaced calls.
  static void at_writing_step();
  /// False if there is no other command to wait for.
  static bool let_other_go_on();

 private:
  Turns(Dice& dice, int64_t step) : dice_(dice), steps_left_(step) {}
  void take_part(int player, const std::function<void()>& work);

  Dice& dice_;
  /// Until the turn passes.
  int64_t steps_left_;
  std::mutex mutex_;
  std::condition_variable passed_;
  int turn_ = 0;
  bool one_has_ended_ = false;
};

}  // namespace simulation
