#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "rows/schema.h"

// Exact numbers are canonical text: an optional minus, no leading or trailing zeros, no exponent ("-12.5", "0.03").
// So an int and a decimal of any scale agree on each value, and nothing passes through a double.
namespace anydelta {

struct NumberFormat {
  char decimal = '.';
  /// 0 for none.
  char thousands = 0;
};

/// Appends the canonical form of a number as people write it: "+1,234.50", "12.50-", "1.5E3". False if it is none.
bool append_number(std::string& out, std::string_view text, NumberFormat format = {});
bool fits(std::string_view number, const Type& type);
/// Appends `digits` (with an optional minus) times ten to the power of minus `scale`.
void append_scaled(std::string& out, std::string_view digits, int scale);
void append_integer(std::string& out, int64_t number);
/// The shortest text that reads back as the same double; "NaN", "Infinity" and "-Infinity" for the rest.
void append_real(std::string& out, double number);
/// Spells a float by its own shortest digits, so 0.1f is "0.1".
void append_real(std::string& out, float number);
double to_double(std::string_view canonical);

int compare_numbers(std::string_view a, std::string_view b);
std::string add_numbers(std::string_view a, std::string_view b);
std::string negate_number(std::string_view number);
/// Appends the number with at least `scale` digits after the point.
void append_padded(std::string& out, std::string_view number, int scale);

}  // namespace anydelta
