#pragma once

#include <string>
#include <string_view>

namespace anydelta {

/// Undoes Snappy's raw format into `buffer`, which may be reused. Throws std::out_of_range for damaged bytes.
///
/// Pages of short values are made of very short copies. This decoder is shaped for those, on which the library spends
/// most of the time that reading Parquet takes.
std::string_view undo_snappy(std::string_view packed, std::string& buffer);

}  // namespace anydelta
