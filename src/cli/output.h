#pragma once

#include "cli/table.h"
#include "engine/change_set.h"
#include "sources/file/file_system.h"

namespace anydelta {

/// Where and how `diff`, `changes` and `show` print rows.
class Output {
 public:
  /// Checks the flags and opens the file, so that a mistake shows before the work is done.
  Output(const Arguments& arguments, Console& console, const Names& inputs = {});

  /// Call once, before `write`.
  void start(const Schema& columns);
  /// False once the limit is reached.
  bool write(Cells cells);
  /// Starts, and prints the changes in the wanted shape.
  void write_changes(const ChangeSet& changes);
  void finish();
  bool is_table() const { return !format_; }

 private:
  void open(const std::string& path, const Names& inputs);
  bool has_room();
  void write_marked(const Change& change, Cells shaped, const Layout& layout);

  Console& console_;
  Shape shape_;
  bool for_spreadsheet_;
  bool on_terminal_;
  /// Unset for a table.
  std::optional<FileFormat> format_;
  uint64_t limit_;
  uint64_t written_ = 0;
  bool cut_short_ = false;
  /// Used unless `file_` is set.
  int descriptor_ = 1;
  std::optional<AtomicFile> file_;
  Schema columns_;
  std::unique_ptr<RowWriter> writer_;
  std::optional<TextTable> table_;
  std::string per_column_;
};

}  // namespace anydelta
