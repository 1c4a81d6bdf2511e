#include "base/streams.h"

#include <unistd.h>

#include <cerrno>

#include "base/error.h"

namespace anydelta {

void write_output(std::string_view bytes) { write_to(STDOUT_FILENO, bytes); }

void write_to(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0)
      throw Error(errno == EPIPE ? Exit::done : Exit::fault, "cannot write the output: " + system_message());
    bytes.remove_prefix(written);
  }
}

}  // namespace anydelta
