#pragma once

#include <memory>

#include "anydelta/anydelta.h"
#include "cli/arguments.h"
#include "cli/progress.h"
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
  ~Console() = default;

  api::Project project() const;
  /// With a line of progress, if standard error is a terminal.
  api::Limits limits();
  std::optional<Micros> as_of() const { return as_of_; }

  /// Left out under --quiet.
  void say(const std::string& line);
  void warn(const std::string& line);
  std::string paint(std::string_view text, Colour colour) const;
  /// For what else is written to the terminal, which the line of progress must not run into.
  void make_way(const std::function<void()>& print);
  /// As in `ProgressLine`.
  void note_remaining(const std::string& noun, const Names& remaining);

 private:
  const Arguments& arguments_;
  std::optional<Micros> as_of_;
  /// Null unless progress is shown.
  std::unique_ptr<ProgressLine> progress_;
};

/// Messages name the settings of the project file. This adds the flags that stand for them.
std::string with_flags(std::string message);
std::string describe_counts(const api::Counts& counts);
/// Such a note is printed under --quiet too.
inline bool is_warning(std::string_view note) { return note.starts_with("warning"); }

}  // namespace anydelta
