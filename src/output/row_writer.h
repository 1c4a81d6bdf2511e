#pragma once

#include <functional>
#include <memory>

#include "sources/file/options.h"

namespace anydelta {

using ByteSink = std::function<void(std::string_view)>;

class RowWriter {
 public:
  virtual ~RowWriter() = default;
  virtual void write(Cells cells) = 0;
  /// Output is complete only after this.
  virtual void finish() = 0;
};

/// CSV, TSV, JSON Lines or Parquet, as `options.format` says. With `for_spreadsheet`, CSV text that a spreadsheet would
/// run as a formula gets an apostrophe in front, and the file a byte order mark.
std::unique_ptr<RowWriter> make_row_writer(ByteSink sink, Schema columns, const FileOptions& options,
                                           bool for_spreadsheet = false);
std::unique_ptr<RowWriter> make_parquet_writer(ByteSink sink, Schema columns);

/// Says why a value cannot be held, or nothing if it can.
using ValueCheck = std::function<std::string(std::string_view value)>;

/// Each is null if such a file holds every value of the type.
ValueCheck file_value_check(const Type& type, const FileOptions& options);
ValueCheck parquet_value_check(const Type& type);

}  // namespace anydelta
