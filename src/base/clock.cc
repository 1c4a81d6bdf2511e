#include "base/clock.h"

#include <array>
#include <chrono>
#include <utility>

#include "base/text.h"

namespace anydelta {

Micros system_time() { return std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1); }

Micros steady_time() { return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::microseconds(1); }

std::optional<Micros> parse_duration(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, Micros>, 5> units{
      {{"s", kSecond}, {"m", kMinute}, {"h", kHour}, {"d", kDay}, {"w", 7 * kDay}}};
  constexpr Micros longest = 36'500 * kDay;
  text = trim(text);
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto count = parse_integer(text.substr(0, digits));
  for (const auto& [name, unit] : units) {
    if (count && lower(trim(text.substr(digits))) == name && *count <= longest / unit) return *count * unit;
  }
  return std::nullopt;
}

std::string describe_duration(Micros span) {
  if (span >= 2 * kDay) return cat(span / kDay, 'd');
  if (span >= 2 * kHour) return cat(span / kHour, 'h');
  if (span >= 2 * kMinute) return cat(span / kMinute, 'm');
  const Micros hundredths = std::max<Micros>(span, 0) / (kSecond / 100);
  return cat(hundredths / 100, '.', hundredths / 10 % 10, hundredths % 10, 's');
}

}  // namespace anydelta
