#pragma once

#include <memory>
#include <vector>

#include "sources/file/byte_source.h"

namespace anydelta {

class ByteFinder;

constexpr std::string_view kEscapeHint = "; if a backslash escapes them, set `escape` to one";

/// Whole records of a text file, without their line ends.
struct RecordBlock {
  struct Record {
    uint32_t start;
    uint32_t size;
    /// The line on which it starts, counted from `first_line`.
    uint32_t line;
  };

  std::string_view operator[](size_t i) const { return {bytes.get() + records[i].start, records[i].size}; }
  uint64_t line(size_t i) const { return first_line + records[i].line; }

  /// Followed by readable padding, as simdjson needs.
  std::shared_ptr<char> bytes;
  std::vector<Record> records;
  uint64_t first_line = 1;
};

/// Cuts text into blocks of records. This is the one serial step of a read, so it looks only for quotes and line ends.
/// Empty lines are dropped.
class RecordSplitter {
 public:
  /// Drops a byte order mark, and refuses what is plainly not UTF-8 text, saying what it is.
  RecordSplitter(ByteSource bytes, std::string name);

  /// The text that is buffered and not yet consumed; at least one block's worth unless the file ends.
  std::string_view peek();
  /// Consumes one line, quotes or not. False at the end.
  bool skip_line();
  /// Consumes the lines of `skip_rows`. Throws if they are all that a file has.
  void skip_title(int64_t lines);
  /// A line end inside a quoted cell does not end a record. A quote opens only at the start of a cell. An `escape`
  /// other than 0 takes its meaning from the character after it.
  void set_quoting(char quote, char delimiter, char escape, bool opens_after_blanks);
  /// All that is not consumed yet.
  ByteSource rest() &&;
  /// False at the end. `most` limits the number of records.
  bool next(RecordBlock& out, size_t most = SIZE_MAX);
  char line_end() const { return line_end_; }
  uint64_t line() const { return line_; }

 private:
  void fill(size_t capacity);
  const char* skip_quoted(const char* quote, const char* end, uint32_t& lines) const;
  const char* end_of_record(const char* start, ByteFinder& line_ends, const char*& quote, uint32_t& lines) const;
  const char* end_of_escaped_record(const char* start, const char*& quote, uint32_t& lines) const;
  void split(RecordBlock& out, size_t most);

  ByteSource bytes_;
  std::string name_;
  std::shared_ptr<char> buffer_;
  std::string_view rest_;
  bool ended_ = false;
  uint64_t line_ = 1;
  char line_end_ = '\n';
  char quote_ = 0;
  bool opens_after_blanks_ = false;
  char delimiter_ = 0;
  char escape_ = 0;
};

/// Throws, naming the place and `encoding`, unless the text is UTF-8.
void require_utf8(std::string_view text, std::string_view name, uint64_t line);
void require_utf8(const RecordBlock& block, std::string_view name);

}  // namespace anydelta
