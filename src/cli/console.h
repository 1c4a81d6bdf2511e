#pragma once

#include <mutex>

#include "anydelta/anydelta.h"
#include "cli/arguments.h"
#include "server/reports.h"

namespace anydelta {

enum class Colour : uint8_t { plain, green, red, yellow, dim, bold };

/// Whether the stream is a terminal and NO_COLOR is not set.
bool is_colourful(int descriptor);
std::string paint(std::string_view text, Colour colour, bool colourful);
/// What the options of every command ask for, and the messages on standard error.
class Console {
 public:
  explicit Console(const Arguments& arguments);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  api::Project project() const;
  /// With a progress bar, if standard error is a terminal.
  api::Limits limits();
  std::optional<Micros> as_of() const { return as_of_; }

  /// Left out under --quiet.
  void say(const std::string& line);
  void warn(const std::string& line);
  std::string paint(std::string_view text, Colour colour) const;
  void clear_progress();

 private:
  void draw_progress(const std::string& label, uint64_t rows, double share);

  const Arguments& arguments_;
  std::optional<Micros> as_of_;
  std::mutex mutex_;
  Micros last_drawn_ = 0;
  /// For each feed: when its present read began, and how many rows it has read.
  std::map<std::string, std::pair<Micros, uint64_t>> reads_;
};

/// Messages name the settings of the project file. This adds the flags that stand for them.
std::string with_flags(std::string message);
std::string describe_counts(const api::Counts& counts);

}  // namespace anydelta
