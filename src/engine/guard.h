#pragma once

#include "config/project.h"
#include "engine/run_options.h"

namespace anydelta {

/// Throws if a request that starts from `stored` rows would delete suspiciously many of them.
void guard_deletes(const DeleteLimit& limit, const RunOptions& options, uint64_t stored, const Counts& counts,
                   bool full_read);

}  // namespace anydelta
