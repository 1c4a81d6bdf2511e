#pragma once

#include "base/text.h"

// Fitting printable text into a terminal's window. Widths count its cells, of which some characters take two.
namespace anydelta {

/// 0 if the stream is no terminal, or its size is not known.
size_t window_width(int descriptor);
size_t width_on_screen(std::string_view text);
std::string head_within(std::string_view text, size_t width);
/// Puts … for the middle, since names and values often differ only at one end.
std::string shorten(std::string_view text, size_t width);
/// Breaks lines between words, where it can.
Names wrap_words(std::string_view text, size_t width);

}  // namespace anydelta
