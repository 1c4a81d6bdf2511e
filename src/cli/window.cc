#include "cli/window.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace anydelta {
namespace {

/// East Asian scripts and emoji.
constexpr std::array<std::pair<char32_t, char32_t>, 9> kWideCharacters{{{0x1100, 0x115F},
                                                                        {0x2E80, 0xA4CF},
                                                                        {0xAC00, 0xD7A3},
                                                                        {0xF900, 0xFAFF},
                                                                        {0xFE30, 0xFE6F},
                                                                        {0xFF00, 0xFF60},
                                                                        {0xFFE0, 0xFFE6},
                                                                        {0x1F300, 0x1FAFF},
                                                                        {0x20000, 0x3FFFD}}};

/// Removes the first character, and returns its width.
size_t take_character(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text.front());
  const size_t length = std::clamp<size_t>(std::countl_one(first), 1, text.size());
  char32_t code = first & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) code = (code << 6U) | (static_cast<unsigned char>(byte) & 0x3FU);
  text.remove_prefix(length);
  const auto holds_it = [&](const auto& range) { return code >= range.first && code <= range.second; };
  return length > 2 && std::ranges::any_of(kWideCharacters, holds_it) ? 2 : 1;
}

}  // namespace

size_t window_width(int descriptor) {
  winsize size{};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

size_t width_on_screen(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += take_character(text);
  return width;
}

std::string head_within(std::string_view text, size_t width) {
  size_t used = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t end = text.size() - rest.size();
    used += take_character(rest);
    if (used > width) return std::string(text.substr(0, end));
  }
  return std::string(text);
}

std::string shorten(std::string_view text, size_t width) {
  size_t left = width_on_screen(text);
  if (left <= width) return std::string(text);
  const std::string head = head_within(text, width / 2);
  while (!text.empty() && width_on_screen(head) + 1 + left > width) left -= take_character(text);
  return cat(head, "…", text);
}

Names wrap_words(std::string_view text, size_t width) {
  Names lines;
  while (!text.empty()) {
    std::string line = head_within(text, std::max<size_t>(width, 2));
    const size_t blank = text.rfind(' ', line.size());
    if (line.size() < text.size() && blank != std::string_view::npos && blank > 0) line.resize(blank);
    text = trim(text.substr(line.size()));
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace anydelta
