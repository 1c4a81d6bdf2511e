#include "cli/table.h"

#include <algorithm>

namespace anydelta {
namespace {

constexpr size_t kMeasuredRows = 1000;
/// A longer cell is printed whole, but does not widen its column.
constexpr size_t kWidestColumn = 60;

size_t width_of(const TextTable::TableCell& cell) {
  size_t width = 0;
  for (const TextTable::Piece& piece : cell) width += count_characters(piece.text);
  return width;
}

}  // namespace

TextTable::TextTable(Sink sink, Schema columns, bool colourful)
    : sink_(std::move(sink)), columns_(std::move(columns)), colourful_(colourful), waiting_(1) {
  for (const Column& column : columns_)
    waiting_.front().push_back({{.text = printable(column.name), .colour = Colour::bold}});
}

TextTable::Piece TextTable::piece(const api::Value& value, Colour colour) {
  if (!value) return {.text = "NULL", .colour = Colour::dim};
  return {.text = printable(*value), .colour = colour};
}

void TextTable::add(std::vector<TableCell> row) {
  waiting_.push_back(std::move(row));
  if (waiting_.size() > kMeasuredRows) finish();
}

void TextTable::finish() {
  if (columns_.empty()) return;
  if (widths_.empty()) {
    widths_.resize(columns_.size());
    for (const auto& row : waiting_) {
      for (size_t i = 0; i < row.size(); ++i)
        widths_[i] = std::max(widths_[i], std::min(width_of(row[i]), kWidestColumn));
    }
  }
  for (const auto& row : waiting_) print(row);
  waiting_.clear();
}

void TextTable::print(const std::vector<TableCell>& row) {
  std::string line;
  for (size_t i = 0; i < row.size(); ++i) {
    const std::string padding(widths_[i] - std::min(widths_[i], width_of(row[i])), ' ');
    const bool right = columns_[i].type.is_number();
    if (right) line += padding;
    for (const Piece& part : row[i]) line += paint(part.text, part.colour, colourful_);
    line += cat(right ? "" : padding, "  ");
  }
  line.resize(line.find_last_not_of(' ') + 1);
  sink_(line + '\n');
}

}  // namespace anydelta
