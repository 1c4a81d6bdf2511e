#include "rows/number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace anydelta {
namespace {

constexpr int64_t kMaxExponent = 400;

struct Parts {
  bool negative;
  std::string_view whole;
  std::string_view fraction;
};

Parts parts_of(std::string_view number) {
  const bool negative = number.starts_with('-');
  number.remove_prefix(negative ? 1 : 0);
  const size_t point = std::min(number.find('.'), number.size());
  return {.negative = negative,
          .whole = number.substr(0, point),
          .fraction = number.substr(std::min(point + 1, number.size()))};
}

int compare_magnitudes(const Parts& a, const Parts& b) {
  if (a.whole.size() != b.whole.size()) return a.whole.size() < b.whole.size() ? -1 : 1;
  const int whole = a.whole.compare(b.whole);
  return whole != 0 ? whole : a.fraction.compare(b.fraction);
}

/// Takes the digits before the point. Group marks must stand every three digits, or "1.5" could pass for 15.
bool take_whole(std::string_view& text, char thousands, std::string& digits) {
  size_t group = 0;
  bool grouped = false;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (is_digit(text.front())) {
      digits += text.front();
      ++group;
    } else if (thousands != 0 && text.front() == thousands) {
      if (grouped ? group != 3 : group == 0 || group > 3 || digits.starts_with('0')) return false;
      grouped = true;
      group = 0;
    } else {
      break;
    }
  }
  return !grouped || group == 3;
}

}  // namespace

bool append_number(std::string& out, std::string_view text, NumberFormat format) {
  const bool negative = text.starts_with('-') || text.ends_with('-');
  if (text.starts_with('-') || text.starts_with('+')) {
    if (text.ends_with('-')) return false;
    text.remove_prefix(1);
  } else if (negative) {
    text.remove_suffix(1);
  }
  text = trim(text);
  std::string digits;
  if (!take_whole(text, format.thousands, digits)) return false;
  int64_t scale = 0;
  if (text.starts_with(format.decimal)) {
    for (text.remove_prefix(1); !text.empty() && is_digit(text.front()); text.remove_prefix(1), ++scale) {
      digits += text.front();
    }
  }
  if (digits.empty()) return false;
  if (!text.empty()) {
    if (text.front() != 'e' && text.front() != 'E') return false;
    const auto exponent = parse_integer(text.substr(text.substr(1).starts_with('+') ? 2 : 1));
    if (!exponent || *exponent > kMaxExponent || *exponent < -kMaxExponent) return false;
    scale -= *exponent;
  }
  if (negative) digits.insert(0, "-");
  append_scaled(out, digits, static_cast<int>(scale));
  return true;
}

void append_scaled(std::string& out, std::string_view digits, int scale) {
  const bool negative = digits.starts_with('-');
  digits.remove_prefix(std::min(digits.find_first_not_of("-0"), digits.size()));
  for (; scale > 0 && digits.ends_with('0'); --scale) digits.remove_suffix(1);
  if (digits.empty()) {
    out += '0';
    return;
  }
  if (negative) out += '-';
  const int whole = static_cast<int>(digits.size()) - scale;
  if (scale <= 0) {
    out.append(digits).append(-scale, '0');
  } else if (whole > 0) {
    out.append(digits.substr(0, whole)).append(".").append(digits.substr(whole));
  } else {
    out.append("0.").append(-whole, '0').append(digits);
  }
}

bool fits(std::string_view number, const Type& type) {
  if (type.kind == Kind::integer) return parse_integer(number).has_value();
  const Parts parts = parts_of(number);
  const int whole = parts.whole == "0" ? 0 : static_cast<int>(parts.whole.size());
  return type.precision == 0 ||
         (whole <= type.precision - type.scale && static_cast<int>(parts.fraction.size()) <= type.scale);
}

void append_integer(std::string& out, int64_t number) {
  std::array<char, 24> digits{};
  out.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append_real(std::string& out, double number) {
  if (std::isnan(number)) {
    out += "NaN";
  } else if (std::isinf(number)) {
    out += number < 0 ? "-Infinity" : "Infinity";
  } else {
    std::array<char, 32> digits{};
    out.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), number == 0 ? 0.0 : number).ptr);
  }
}

void append_real(std::string& out, float number) {
  std::array<char, 32> digits{};
  append_real(out, to_double({digits.begin(), std::to_chars(digits.begin(), digits.end(), number).ptr}));
}

double to_double(std::string_view canonical) {
  double number = NAN;
  std::from_chars(canonical.begin(), canonical.end(), number);
  return number;
}

int compare_numbers(std::string_view a, std::string_view b) {
  const Parts left = parts_of(a);
  const Parts right = parts_of(b);
  if (left.negative != right.negative) return left.negative ? -1 : 1;
  return left.negative ? compare_magnitudes(right, left) : compare_magnitudes(left, right);
}

std::string add_numbers(std::string_view a, std::string_view b) {
  Parts large = parts_of(a);
  Parts small = parts_of(b);
  if (compare_magnitudes(large, small) < 0) std::swap(large, small);
  const size_t scale = std::max(large.fraction.size(), small.fraction.size());
  const auto aligned = [&](const Parts& parts) {
    return cat(std::string(large.whole.size() + 1 - parts.whole.size(), '0'), parts.whole, parts.fraction,
               std::string(scale - parts.fraction.size(), '0'));
  };
  std::string digits = aligned(large);
  const std::string other = aligned(small);
  const int sign = large.negative == small.negative ? 1 : -1;
  int carry = 0;
  for (size_t i = digits.size(); i-- > 0;) {
    const int digit = (digits[i] - '0') + (sign * (other[i] - '0')) + carry + 10;
    digits[i] = static_cast<char>('0' + (digit % 10));
    carry = (digit / 10) - 1;
  }
  std::string sum;
  append_scaled(sum, large.negative ? "-" + digits : digits, static_cast<int>(scale));
  return sum;
}

std::string negate_number(std::string_view number) {
  if (number == "0" || number == "NaN") return std::string(number);
  return number.starts_with('-') ? std::string(number.substr(1)) : cat('-', number);
}

void append_padded(std::string& out, std::string_view number, int scale) {
  out += number;
  const int present = static_cast<int>(parts_of(number).fraction.size());
  if (present >= scale || !is_digit(number.back())) return;
  if (present == 0) out += '.';
  out.append(scale - present, '0');
}

}  // namespace anydelta
