#include "base/error.h"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <system_error>

#include "anydelta/reports.h"

namespace anydelta {
namespace {

struct Secrets {
  std::mutex mutex;
  Names known;
};

Secrets& secrets() {
  static Secrets instance;
  return instance;
}

}  // namespace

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

void hide_secret(std::string_view secret) {
  const std::scoped_lock lock(secrets().mutex);
  if (std::ranges::count(secrets().known, secret) == 0) secrets().known.emplace_back(secret);
}

std::string mask(std::string_view text, Names secrets) {
  std::erase(secrets, "");
  std::ranges::stable_sort(secrets, std::greater(), &std::string::size);
  std::string out(text);
  for (const std::string& secret : secrets) out = replace_all(out, secret, "***");
  return out;
}

std::string redact(std::string_view message) {
  const std::scoped_lock lock(secrets().mutex);
  return mask(message, secrets().known);
}

}  // namespace anydelta
