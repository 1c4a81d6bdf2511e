#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace anydelta {

/// The 128-bit XXH3 of bytes that come piece by piece. Copies share one sum.
class FileChecksum {
 public:
  FileChecksum();

  void add(std::string_view bytes);
  /// As `xxhsum -H2` prints it.
  std::string text() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace anydelta
