#include "cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>

#include "cli/window.h"

namespace anydelta {
namespace {

/// Work that is quicker than this shows no progress.
constexpr Micros kQuickWork = kSecond / 2;
/// After this long with no rows, a read's speed and time left would mislead.
constexpr Micros kSilence = 3 * kSecond;

std::string whole_duration(Micros span) {
  return span < 2 * kMinute ? cat((span + kSecond - 1) / kSecond, 's') : describe_duration(span);
}

std::string time_left(Micros taken, double share) {
  if (share < 0.001 || share >= 1) return {};
  return cat(", ", whole_duration(static_cast<Micros>(static_cast<double>(taken) * (1 - share) / share)), " left");
}

std::string bar(double share) {
  constexpr int width = 12;
  const int filled = std::clamp(static_cast<int>(share * width), 0, width);
  return share < 0 ? "" : cat('[', std::string(filled, '#'), std::string(width - filled, '.'), "] ");
}

}  // namespace

ProgressLine::ProgressLine() : drawer_([this](const std::stop_token& stop) { keep_drawing(stop); }) {}

ProgressLine::~ProgressLine() {
  drawer_.request_stop();
  drawer_.join();
  draw("");
}

void ProgressLine::note_rows(const std::string& label, uint64_t rows, double share) {
  const std::scoped_lock lock(mutex_);
  const Micros now = steady_time();
  Reading& reading = readings_[label];
  const bool is_new = reading.started == 0 || rows < reading.rows || (rows == reading.rows && !reading.shown);
  reading = {.started = is_new ? now : reading.started, .last_heard = now, .rows = rows, .share = share, .shown = true};
}

void ProgressLine::note_remaining(const std::string& noun, const Names& remaining) {
  const std::scoped_lock lock(mutex_);
  noun_ = noun;
  remaining_ = remaining.size();
  all_ = std::max(all_, remaining_);
  std::erase_if(readings_, [&](const auto& reading) { return std::ranges::count(remaining, reading.first) == 0; });
}

void ProgressLine::make_way(const std::function<void()>& print) {
  const std::scoped_lock lock(mutex_);
  draw("");
  // Of many feeds, it is known which are still at work.
  for (auto& [label, reading] : readings_) reading.shown = reading.shown && remaining_ > 0;
  print();
}

void ProgressLine::keep_drawing(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!pause_.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); }))
    draw(describe(steady_time()));
}

std::string ProgressLine::Reading::describe(Micros now, bool briefly) const {
  const std::string count = counted(rows, "row");
  if (briefly) return share < 0 || share >= 1 ? count : cat(static_cast<int>(share * 100), '%');
  if (now - last_heard > kSilence) return cat(bar(share), count, ", at work for ", whole_duration(now - started));
  return cat(bar(share), count, time_left(now - started, share), ", ", with_commas(rows * kSecond / (now - started)),
             " rows/s");
}

std::string ProgressLine::describe(Micros now) const {
  const bool of_many = all_ > 1 && remaining_ > 0 && now - started_ >= kQuickWork;
  auto done = static_cast<double>(all_ - remaining_);
  Names parts;
  for (const auto& [label, reading] : readings_) {
    done += std::clamp(reading.share, 0.0, 1.0);
    if (reading.shown && now - reading.started >= kQuickWork)
      parts.push_back(cat(shorten(printable(label), 20), ' ', reading.describe(now, of_many)));
  }
  if (of_many) {
    const double share = done / static_cast<double>(all_);
    parts.insert(parts.begin(), cat(bar(share), with_commas(all_ - remaining_), " of ", counted(all_, noun_),
                                    time_left(now - started_, share)));
  }
  return join(parts, " | ");
}

/// A line that wrapped could not be taken away again.
void ProgressLine::draw(std::string line) {
  if (const size_t window = window_width(STDERR_FILENO); window > 0) line = head_within(line, window - 1);
  if (line != drawn_) std::cerr << "\r\x1b[K" + line;
  drawn_ = std::move(line);
}

}  // namespace anydelta
