#pragma once

#include "base/setting.h"
#include "config/project.h"

namespace anydelta {

/// Reads a feed's `delta` table. The feed's source and row rules must be set.
void read_delta(const Setting& table, FeedSettings& feed);

}  // namespace anydelta
