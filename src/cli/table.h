#pragma once

#include "cli/console.h"

namespace anydelta {

/// Aligned columns for people. The first rows settle the widths, so it streams.
class TextTable {
 public:
  using Sink = std::function<void(std::string_view)>;
  struct Piece {
    std::string text;
    Colour colour = Colour::plain;
  };
  /// A cell is a few pieces of printable text.
  using TableCell = std::vector<Piece>;

  /// Columns with a number type are aligned to the right.
  TextTable(Sink sink, Schema columns, bool colourful);

  void add(std::vector<TableCell> row);
  void finish();
  /// A value as a piece; NULL is dim.
  static Piece piece(const api::Value& value, Colour colour);

 private:
  void print(const std::vector<TableCell>& row);

  Sink sink_;
  Schema columns_;
  bool colourful_;
  std::vector<std::vector<TableCell>> waiting_;
  std::vector<size_t> widths_;
};

}  // namespace anydelta
