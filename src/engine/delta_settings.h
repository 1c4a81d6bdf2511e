#pragma once

#include "engine/project.h"
#include "engine/settings_tree.h"

namespace anydelta {

/// Reads a feed's `delta` table. The feed's source and row rules must be set.
void read_delta(const Setting& table, FeedSettings& feed);

}  // namespace anydelta
