#pragma once

#include <functional>

#include "cli/console.h"

namespace anydelta {

/// How a table is made to fit a window.
struct TableFit {
  /// The window's width; 0 prints everything whole.
  size_t window = 0;
  /// The columns that are shortened or left out, least important first. With none, the widest are shortened, and then
  /// the last ones that show no change are left out.
  Names give_way;
  /// The last column holds sentences, which are wrapped and never cut.
  bool ends_in_prose = false;
};

/// Aligned columns for people. The first rows settle the widths, so it streams.
class TextTable {
 public:
  using Sink = std::function<void(std::string_view)>;
  struct Piece {
    std::string text;
    Colour colour = Colour::plain;
  };
  /// A cell is a few pieces of printable text. One with several shows a change.
  using TableCell = std::vector<Piece>;

  /// Columns with a number type are aligned to the right.
  TextTable(Sink sink, Schema columns, bool colourful, TableFit fit);
  /// On standard output.
  static TextTable for_report(Schema columns, Names give_way, bool ends_in_prose);

  void add(std::vector<TableCell> row);
  void finish();

  /// A value as a piece; NULL is dim.
  static Piece piece(const api::Value& value, Colour colour);

 private:
  void print_waiting();
  void measure();
  void fit_into_window();
  std::vector<size_t> giving_way() const;
  /// Of the columns, but for prose, with the gaps between them.
  size_t aligned_width() const;
  void print(std::vector<TableCell> row, bool is_header);
  std::string with_prose(std::string line, const Piece& prose, bool is_header) const;

  Sink sink_;
  Schema columns_;
  bool colourful_;
  TableFit fit_;
  std::vector<std::vector<TableCell>> waiting_;
  /// Of all columns but for wrapped prose; 0 for one that is left out.
  std::vector<size_t> widths_;
  Names left_out_;
};

}  // namespace anydelta
