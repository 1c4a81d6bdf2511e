#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Where a client stands, as text that it hands back. The checksum catches mistakes; a token grants nothing.
namespace anydelta {

/// The numbers with a checksum over them and `context`.
std::string make_token(const std::vector<uint64_t>& numbers, std::string_view context);
/// Throws 400 unless `make_token` made it from `count` numbers and this context.
std::vector<uint64_t> read_token(const std::string& token, size_t count, std::string_view context);

}  // namespace anydelta
