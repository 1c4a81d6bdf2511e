#pragma once

#include <simdjson.h>

#include "rows/row.h"

namespace anydelta {

/// A string unescaped, a number or bool as written, and an object or array as compact JSON with sorted members.
/// The cell may point into `buffer`. The caller checks a number's spelling when it gives it a type.
Cell json_cell(simdjson::ondemand::value value, std::string& buffer);

}  // namespace anydelta
