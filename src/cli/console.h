#pragma once

#include <mutex>

#include "base/resources.h"
#include "cli/arguments.h"
#include "engine/project.h"

namespace anydelta {

enum class Colour : uint8_t { plain, green, red, yellow, dim, bold };

/// Whether the stream is a terminal and NO_COLOR is not set.
bool is_colourful(int descriptor);
std::string paint(std::string_view text, Colour colour, bool colourful);
/// Writes data to standard output. A reader that has gone away, such as `head`, ends the command quietly.
void write_output(std::string_view bytes);
void write_to(int descriptor, std::string_view bytes);

/// Builds one line of `--json` output.
class JsonLine {
 public:
  JsonLine& text(std::string_view name, std::string_view value);
  /// Empty text becomes null.
  JsonLine& text_or_null(std::string_view name, std::string_view value);
  JsonLine& raw(std::string_view name, std::string_view json);
  JsonLine& number(std::string_view name, std::integral auto value) { return raw(name, cat(value)); }
  JsonLine& flag(std::string_view name, bool value) { return raw(name, value ? "true" : "false"); }
  JsonLine& texts(std::string_view name, const Names& values);
  std::string str() const { return body_ + '}'; }
  void print() const { write_output(str() + '\n'); }

 private:
  std::string body_ = "{";
};

/// What the options of every command ask for, and the messages on standard error.
class Console {
 public:
  explicit Console(const Arguments& arguments);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  Project project() const;
  /// With a progress bar, if standard error is a terminal.
  Resources resources(const std::string& label);
  std::optional<Micros> as_of() const { return as_of_; }

  /// Left out under --quiet.
  void say(const std::string& line);
  void warn(const std::string& line);
  std::string paint(std::string_view text, Colour colour) const;
  void clear_progress();

 private:
  void draw_progress(const std::string& label, Micros started, uint64_t rows, double share);

  const Arguments& arguments_;
  std::optional<Micros> as_of_;
  std::mutex mutex_;
  Micros last_drawn_ = 0;
};

std::string describe_counts(const Counts& counts);
/// To the second, in UTC.
std::string describe_time(Micros time);
/// The fields that `run --json` and `requests --json` share.
JsonLine request_json(const std::string& feed, const Request& request, std::string_view status);

}  // namespace anydelta
