#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace anydelta {

/// A span of time, or an instant counted from 1970-01-01 UTC.
using Micros = int64_t;
constexpr Micros kSecond = 1'000'000;
constexpr Micros kMinute = 60 * kSecond;
constexpr Micros kHour = 60 * kMinute;
constexpr Micros kDay = 24 * kHour;

using Clock = std::function<Micros()>;
Micros system_time();
/// For measuring how long something takes; never jumps.
Micros steady_time();

constexpr int64_t floor_divide(int64_t a, int64_t b) { return (a / b) - (a % b < 0 ? 1 : 0); }

/// Reads "90s", "30m", "26h", "7d" or "2w".
std::optional<Micros> parse_duration(std::string_view text);
/// A rounded span for people: "0.42s", "12m", "3d".
std::string describe_duration(Micros span);

}  // namespace anydelta
