#pragma once

#include <optional>
#include <string_view>

namespace anydelta {

/// A file that the build has put into the program, by its name with no folder. See cmake/embed.cmake.
std::optional<std::string_view> embedded_file(std::string_view name);

}  // namespace anydelta
