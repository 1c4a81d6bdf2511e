#pragma once

#include "targets/table/table_writer.h"

namespace anydelta {

/// Throws if another tool has spelled keys so that changes would not find their rows, as 007 for 7 in a text column.
void require_findable_keys(TableWriter& writer);

}  // namespace anydelta
