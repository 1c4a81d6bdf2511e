#pragma once

#include "anydelta/anydelta.h"
#include "base/resources.h"
#include "store/records.h"

// Where the engine's types become the public ones.
namespace anydelta::api {

/// Runs `work`, and turns the engine's errors into the API's.
template <typename Work>
auto guarded(const Work& work) {
  try {
    return work();
  } catch (const anydelta::Error& error) {
    throw Error(static_cast<int>(error.exit()), redact(error.what()));
  }
}

inline Counts counts_of(const anydelta::Counts& counts) {
  return {.read = counts.read, .inserted = counts.inserted, .updated = counts.updated, .deleted = counts.deleted};
}

inline Resources resources_of(const Limits& limits, const std::string& feed) {
  Resources resources = Resources::within(limits.memory, limits.threads);
  if (limits.progress)
    resources.progress = [feed, progress = limits.progress](uint64_t rows, double share) {
      progress(feed, rows, share);
    };
  return resources;
}

}  // namespace anydelta::api
