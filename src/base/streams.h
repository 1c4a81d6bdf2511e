#pragma once

#include <string_view>

namespace anydelta {

/// Writes data to standard output. A reader that has gone away, such as `head`, ends the command quietly.
void write_output(std::string_view bytes);
void write_to(int descriptor, std::string_view bytes);

}  // namespace anydelta
