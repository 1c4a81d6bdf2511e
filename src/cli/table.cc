#include "cli/table.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/streams.h"
#include "cli/window.h"

namespace anydelta {
namespace {

constexpr size_t kMeasuredRows = 1000;
/// With no window, a longer cell is printed whole, but does not widen its column.
constexpr size_t kWidestColumn = 60;
/// Less of a value, or of each side of a change, would say nothing.
constexpr size_t kNarrowestPiece = 12;
/// With less room than this, prose goes below its row.
constexpr size_t kNarrowestProse = 40;
constexpr size_t kGap = 2;

size_t width_of(const TextTable::TableCell& cell) {
  size_t width = 0;
  for (const TextTable::Piece& piece : cell) width += width_on_screen(piece.text);
  return width;
}

/// The longer pieces give up the most.
void shorten_cell(TextTable::TableCell& cell, size_t width) {
  std::vector<TextTable::Piece*> pieces;
  for (TextTable::Piece& piece : cell) pieces.push_back(&piece);
  std::ranges::stable_sort(pieces, {}, [](const auto* piece) { return width_on_screen(piece->text); });
  for (size_t i = 0; i < pieces.size(); ++i) {
    pieces[i]->text = shorten(pieces[i]->text, width / (pieces.size() - i));
    width -= std::min(width, width_on_screen(pieces[i]->text));
  }
}

}  // namespace

TextTable::TextTable(Sink sink, Schema columns, bool colourful, TableFit fit)
    : sink_(std::move(sink)), columns_(std::move(columns)), colourful_(colourful), fit_(std::move(fit)), waiting_(1) {
  for (const Column& column : columns_)
    waiting_.front().push_back({{.text = printable(column.name), .colour = Colour::bold}});
}

TextTable TextTable::for_report(Schema columns, Names give_way, bool ends_in_prose) {
  return {write_output,
          std::move(columns),
          is_colourful(STDOUT_FILENO),
          {.window = window_width(STDOUT_FILENO), .give_way = std::move(give_way), .ends_in_prose = ends_in_prose}};
}

TextTable::Piece TextTable::piece(const api::Value& value, Colour colour) {
  if (!value) return {.text = "NULL", .colour = Colour::dim};
  return {.text = printable(*value), .colour = colour};
}

void TextTable::add(std::vector<TableCell> row) {
  waiting_.push_back(std::move(row));
  if (waiting_.size() > kMeasuredRows) print_waiting();
}

void TextTable::finish() {
  print_waiting();
  if (left_out_.empty()) return;
  const std::string names =
      left_out_.size() > 5 ? counted(left_out_.size(), "column") : cat('`', join(left_out_, "`, `"), '`');
  for (const std::string& line : wrap_words(cat("… no room for ", names, ". A pipe gets every column."), fit_.window))
    sink_(paint(line, Colour::dim, colourful_) + '\n');
}

void TextTable::print_waiting() {
  if (columns_.empty()) return;
  const bool has_header = widths_.empty();
  if (has_header) measure();
  for (size_t i = 0; i < waiting_.size(); ++i) print(std::move(waiting_[i]), has_header && i == 0);
  waiting_.clear();
}

void TextTable::measure() {
  widths_.assign(columns_.size() - (fit_.window > 0 && fit_.ends_in_prose ? 1 : 0), 1);
  for (const auto& row : waiting_) {
    for (size_t i = 0; i < widths_.size(); ++i)
      widths_[i] = std::max(widths_[i], std::min(width_of(row[i]), fit_.window > 0 ? fit_.window : kWidestColumn));
  }
  if (fit_.window > 0) fit_into_window();
}

size_t TextTable::aligned_width() const {
  size_t all = 0;
  for (const size_t width : widths_) all += width > 0 ? width + kGap : 0;
  return all - kGap;
}

std::vector<size_t> TextTable::giving_way() const {
  std::vector<size_t> order;
  for (const std::string& name : fit_.give_way) order.push_back(find_column(columns_, name).value());
  for (size_t i = widths_.size(); i-- > 0;) {
    if (std::ranges::count(order, i) == 0) order.push_back(i);
  }
  // A mark and a key usually come first, and say whose change it is.
  std::ranges::stable_partition(order, [&](size_t i) {
    const auto shows_change = [&](const auto& row) { return row[i].size() > 1; };
    return !fit_.give_way.empty() || (i >= 2 && std::ranges::none_of(waiting_, shows_change));
  });
  return order;
}

void TextTable::fit_into_window() {
  const auto excess = [&] { return aligned_width() - std::min(aligned_width(), fit_.window); };
  const std::vector<size_t> whole = widths_;
  std::vector<size_t> least = whole;
  for (size_t i = 0; i < least.size(); ++i) {
    size_t pieces = 1;
    for (const auto& row : waiting_) pieces = std::max(pieces, row[i].size());
    if (columns_[i].type.kind == Kind::text || columns_[i].type.kind == Kind::binary)
      least[i] = std::min(whole[i], kNarrowestPiece * pieces);
  }
  // Values are all shortened before one is left out. In a report, each column is spared until its turn.
  if (fit_.give_way.empty()) widths_ = least;
  std::vector<size_t> order = giving_way();
  for (const size_t i : order) {
    if (excess() == 0) break;
    const bool is_enough = widths_[i] >= least[i] + excess() || (i == order.back() && widths_[i] > excess());
    widths_[i] = is_enough ? widths_[i] - excess() : 0;
  }
  // What room is left is shared out evenly.
  for (bool grew = true; grew;) {
    grew = false;
    for (size_t i = 0; i < widths_.size() && aligned_width() < fit_.window; ++i) {
      if (widths_[i] == 0 || widths_[i] == whole[i]) continue;
      ++widths_[i];
      grew = true;
    }
  }
  for (size_t i = 0; i < widths_.size(); ++i) {
    if (widths_[i] == 0) left_out_.push_back(printable(columns_[i].name));
  }
}

void TextTable::print(std::vector<TableCell> row, bool is_header) {
  std::string line;
  for (size_t i = 0; i < widths_.size(); ++i) {
    if (widths_[i] == 0) continue;
    if (fit_.window > 0) shorten_cell(row[i], widths_[i]);
    const std::string padding(widths_[i] - std::min(widths_[i], width_of(row[i])), ' ');
    const bool right = columns_[i].type.is_number();
    if (right) line += padding;
    for (const Piece& part : row[i]) line += paint(part.text, part.colour, colourful_);
    line += cat(right ? "" : padding, std::string(kGap, ' '));
  }
  if (widths_.size() < row.size()) line = with_prose(std::move(line), row.back().front(), is_header);
  line.resize(line.find_last_not_of(' ') + 1);
  sink_(line + '\n');
}

std::string TextTable::with_prose(std::string line, const Piece& prose, bool is_header) const {
  const size_t start = aligned_width() + kGap;
  const bool beside = start + kNarrowestProse <= fit_.window;
  if (!beside && is_header) return line;
  const size_t indent = beside ? start : std::min(2 * kGap, fit_.window / 4);
  bool breaks = !beside;
  for (const std::string& part : wrap_words(prose.text, fit_.window - indent)) {
    if (std::exchange(breaks, true))
      line = cat(line.substr(0, line.find_last_not_of(' ') + 1), '\n', std::string(indent, ' '));
    line += paint(part, prose.colour, colourful_);
  }
  return line;
}

}  // namespace anydelta
