#pragma once

#include <stdexcept>
#include <string>

#include "base/text.h"

namespace anydelta {

/// The process's exit status. Scripts depend on these numbers.
enum class Exit : uint8_t { done = 0, differences = 1, usage = 2, fault = 3, guard = 4, target = 5, busy = 6 };

/// A failure whose message names the place, the cause and the next step.
class Error : public std::runtime_error {
 public:
  Error(Exit exit, const std::string& message) : std::runtime_error(message), exit_(exit) {}
  Exit exit() const { return exit_; }

 private:
  Exit exit_;
};

/// A fault that may pass by itself, such as a lost connection. Only these are retried.
class TransientError : public Error {
 public:
  explicit TransientError(const std::string& message) : Error(Exit::fault, message) {}
};

/// Stops on a fault in a source, its data or the store.
template <typename... Parts>
[[noreturn]] void throw_fault(const Parts&... parts) {
  throw Error(Exit::fault, cat(parts...));
}

/// Stops on a mistake in the command line or the project file.
template <typename... Parts>
[[noreturn]] void throw_usage(const Parts&... parts) {
  throw Error(Exit::usage, cat(parts...));
}

/// Guards our own reasoning, in every build: it stops the work before a wrong state can be committed.
void assert_that(bool holds, std::string_view claim);

Exit exit_of(const std::exception& error);
/// The lowest non-zero status of the two.
Exit combine(Exit a, Exit b);
/// The system's words for the current `errno`.
std::string system_message();

/// Registers a password or token, which `redact` then masks wherever it appears.
void hide_secret(std::string_view secret);
/// `text` with *** for each of the secrets.
std::string mask(std::string_view text, Names secrets);
/// Every error passes through here before it is printed or stored.
std::string redact(std::string_view message);

}  // namespace anydelta
