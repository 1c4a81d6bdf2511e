#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "base/text.h"

namespace anydelta {

/// One line at the foot of a terminal, which tells how far long work has come. It is drawn by a thread of its own, so
/// it goes on while a source or a target is silent. Threads may share it.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  /// `share` is negative if unknown.
  void note_rows(const std::string& label, uint64_t rows, double share);
  /// The feeds or targets, as `noun` says, that are not done yet. The first call has all of them.
  void note_remaining(const std::string& noun, const Names& remaining);
  /// Takes the line away while `print` writes to the terminal. A read shows again with its next rows.
  void make_way(const std::function<void()>& print);

 private:
  struct Reading {
    Micros started = 0;
    Micros last_heard = 0;
    uint64_t rows = 0;
    double share = -1;
    bool shown = false;

    std::string describe(Micros now, bool briefly) const;
  };

  void keep_drawing(const std::stop_token& stop);
  std::string describe(Micros now) const;
  void draw(std::string line);

  std::mutex mutex_;
  std::condition_variable_any pause_;
  std::string drawn_;
  std::map<std::string, Reading> readings_;
  std::string noun_;
  size_t all_ = 0;
  size_t remaining_ = 0;
  Micros started_ = steady_time();
  std::jthread drawer_;
};

}  // namespace anydelta
