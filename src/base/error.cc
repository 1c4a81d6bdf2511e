#include "base/error.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "anydelta/reports.h"

namespace anydelta {

void assert_that(bool holds, std::string_view claim) {
  if (!holds) throw_fault("internal error: it should hold that ", claim, ". Please report this as a bug in anydelta");
}

Exit exit_of(const std::exception& error) {
  if (const auto* from_api = dynamic_cast<const api::Error*>(&error)) return static_cast<Exit>(from_api->exit_status());
  const auto* ours = dynamic_cast<const Error*>(&error);
  return ours != nullptr ? ours->exit() : Exit::fault;
}

Exit combine(Exit a, Exit b) { return a == Exit::done || b == Exit::done ? std::max(a, b) : std::min(a, b); }

std::string system_message() { return std::generic_category().message(errno); }

}  // namespace anydelta
