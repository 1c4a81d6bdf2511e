#pragma once

#include "cli/console.h"
#include "output/row_writer.h"

namespace anydelta {

/// Aligned columns for people. The first rows settle the widths, so it streams.
class TextTable {
 public:
  struct Piece {
    std::string text;
    Colour colour = Colour::plain;
  };
  /// A cell is a few pieces of printable text.
  using TableCell = std::vector<Piece>;

  /// Columns with a number type are aligned to the right.
  TextTable(ByteSink sink, Schema columns, bool colourful);

  void add(std::vector<TableCell> row);
  void finish();
  /// A value as a piece; NULL is dim.
  static Piece piece(const Cell& cell, const Type& type, Colour colour);

 private:
  void print(const std::vector<TableCell>& row);

  ByteSink sink_;
  Schema columns_;
  bool colourful_;
  std::vector<std::vector<TableCell>> waiting_;
  std::vector<size_t> widths_;
};

}  // namespace anydelta
