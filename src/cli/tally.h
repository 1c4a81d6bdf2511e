#pragma once

#include <map>

#include "cli/console.h"

namespace anydelta {

/// What a command has done to many feeds or targets. It prints each cause of failure once, and at the end tells whom
/// else the cause has stopped, and how all have fared.
class Tally {
 public:
  explicit Tally(Console& console) : console_(console) {}

  /// `noun` is such as "feed", and `result` such as "green".
  void count(const std::string& noun, const std::string& result);
  /// Prints `line`, unless another has failed with the same cause. Returns whether it did.
  bool fail(const std::string& name, const std::string& cause, const std::string& line);
  /// `more` ends the summary, which is left out where there is so little that it can be seen at a glance.
  void finish(const std::string& more = {});

 private:
  struct SharedCause {
    std::string cause;
    Names names;
  };

  Console& console_;
  std::vector<SharedCause> causes_;
  std::map<std::string, std::map<std::string, size_t>> results_;
};

}  // namespace anydelta
