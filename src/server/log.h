#pragma once

#include "server/reports.h"

// One JSON object per line on standard error, each with `time`, `level` and `event`.
namespace anydelta {

enum class Level : uint8_t { info, warning, error };

void log_event(Level level, std::string_view event, JsonLine fields = {});
/// With `quiet`, only what went wrong.
void log_outcome(const api::Outcome& outcome, bool quiet);

}  // namespace anydelta
