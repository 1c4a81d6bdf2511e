#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <span>
#include <string>

#include "base/clock.h"
#include "base/text.h"

namespace anydelta {

using Environment = std::map<std::string, std::string>;

/// A child program, started without a shell, whose standard output is read. Its standard error is ours.
class Process {
 public:
  /// `timeout` bounds each wait for output.
  Process(const Names& arguments, const std::string& directory, const Environment& extra,
          std::optional<Micros> timeout);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Returns 0 at the end of the output, and only if the program then exits with status 0; else it throws.
  size_t read(std::span<char> out);

 private:
  std::string program_;
  std::optional<Micros> timeout_;
  pid_t id_ = 0;
  int output_ = -1;
};

}  // namespace anydelta
