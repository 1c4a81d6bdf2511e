#pragma once

#include "base/setting.h"
#include "targets/target.h"

namespace anydelta {

using FindConnection = std::function<ConnectionSettings(const Setting& name)>;

/// Reads one `[targets.*]` table. Relative paths start at `directory`, and `others` are the targets read before it.
TargetSettings read_target(const Setting& table, const std::string& directory, const FindConnection& find_connection,
                           const std::vector<TargetSettings>& others);

}  // namespace anydelta
