#include "sources/file/record_splitter.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/platform.h"
#include "rows/chunk.h"

namespace anydelta {
namespace {

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
// A fuzzer would spend its time on getting large buffers.
constexpr size_t kBlockBytes = 1 << 12;
#else
// Small enough to stay in the cache between reading, splitting and hashing.
constexpr size_t kBlockBytes = 1 << 20;
#endif
constexpr size_t kPadding = 64;

const char* find(const char* begin, const char* end, char wanted) {
  const void* found = std::memchr(begin, wanted, end - begin);
  return found != nullptr ? static_cast<const char*>(found) : end;
}

void require_plain_text(std::string_view start, const std::string& name) {
  if (start.starts_with("PK\x03\x04")) {
    throw_fault(name,
                " is a workbook or a zip archive. Set the format to xlsx, save another kind of workbook as .xlsx ",
                "or as CSV, or unpack the archive");
  }
  if (start.starts_with("\xD0\xCF\x11\xE0")) {
    throw_fault(name, " is an .xls workbook or an encrypted one, and neither can be read. Save it as .xlsx with no ",
                "password, or as CSV");
  }
  if (start.starts_with("\x1F\x8B") || start.starts_with("\x28\xB5\x2F\xFD")) {
    throw_fault(name, " is compressed. Give the file a name that ends in .gz or .zst, or unpack it on the way in");
  }
  if (start.starts_with("SQLite format 3")) throw_fault(name, " is a SQLite database. Name it as sqlite:", name);
  if (start.starts_with("PAR1\x15")) throw_fault(name, " is a Parquet file. Set the format to parquet");
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw_fault(name, R"( is UTF-16, not UTF-8. Set `encoding` to "utf-16")");
  }
  if (start.substr(0, 2).find('\0') != std::string_view::npos) {
    throw_fault(
        name,
        R"( starts with a zero byte, so it is not UTF-8 text. If it is UTF-16, set `encoding` to "utf-16le" or "utf-16be")");
  }
}

}  // namespace

RecordSplitter::RecordSplitter(ByteSource bytes, std::string name) : bytes_(std::move(bytes)), name_(std::move(name)) {
  fill(kBlockBytes);
  require_plain_text(rest_, name_);
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  // Classic Mac files end lines with a lone CR, and hold LF only inside quoted cells.
  bool quoted = false;
  const auto* first = std::ranges::find_if(rest_, [&](char c) {
    quoted = quoted != (c == '"');
    return !quoted && (c == '\r' || c == '\n');
  });
  const std::string_view from_first(first, rest_.end());
  if (from_first.starts_with('\r') && !from_first.starts_with("\r\n") && !from_first.starts_with("\r\r\n")) {
    line_end_ = '\r';
  }
}

void RecordSplitter::fill(size_t capacity) {
  if (ended_ || rest_.size() >= capacity) return;
  std::shared_ptr<char> buffer(new char[capacity + kPadding], [](const char* bytes) { delete[] bytes; });
  size_t size = rest_.copy(buffer.get(), capacity);
  while (size < capacity && !ended_) {
    const size_t got = bytes_({buffer.get() + size, capacity - size});
    size += got;
    ended_ = got == 0;
  }
  std::memset(buffer.get() + size, 0, kPadding);
  buffer_ = std::move(buffer);
  rest_ = {buffer_.get(), size};
}

std::string_view RecordSplitter::peek() {
  if (rest_.size() < kBlockBytes / 2) fill(kBlockBytes);
  return rest_;
}

bool RecordSplitter::skip_line() {
  while (!peek().empty()) {
    const size_t end = rest_.find(line_end_);
    rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + 1);
    if (end == std::string_view::npos) continue;
    ++line_;
    return true;
  }
  return false;
}

void RecordSplitter::skip_title(int64_t lines) {
  if (lines == 0 || peek().empty()) return;
  for (int64_t i = 0; i < lines && skip_line();) ++i;
  if (peek().empty())
    throw_fault(name_, ": nothing is left after the first ", counted(lines, "line"), ". Lower `skip_rows`");
}

void RecordSplitter::set_quoting(char quote, char delimiter, char escape, bool opens_after_blanks) {
  quote_ = quote;
  opens_after_blanks_ = opens_after_blanks;
  delimiter_ = delimiter;
  escape_ = escape;
}

ByteSource RecordSplitter::rest() && {
  return [self = std::move(*this)](std::span<char> out) mutable -> size_t {
    if (!self.rest_.empty()) return take_bytes(self.rest_, out.size()).copy(out.data(), out.size());
    return self.ended_ ? 0 : self.bytes_(out);
  };
}

/// Returns the place after the closing quote, or null if the buffer does not show one.
const char* RecordSplitter::skip_quoted(const char* quote, const char* end, uint32_t& lines) const {
  for (const char* at = quote + 1; (at = find_in_padded(at, end, quote_, line_end_)) < end; ++at) {
    lines += *at == line_end_ ? 1 : 0;
    if (*at != quote_) continue;
    if (++at == end) return ended_ ? at : nullptr;
    if (*at != quote_) return at;
  }
  return nullptr;
}

/// Returns the record's line end, or the end of the buffer, or null if a quote stays open. `quote` is the first quote
/// from `start` on, and afterwards the next record's first, or the open one.
inline const char* RecordSplitter::end_of_record(const char* start, ByteFinder& line_ends, const char*& quote,
                                                 uint32_t& lines) const {
  const char* const end = rest_.end();
  const char* stop = line_ends.from(start);
  while (quote < stop) {
    const char* cell = quote;
    while (opens_after_blanks_ && cell > start && cell[-1] == ' ') --cell;
    const bool opens = cell == start || cell[-1] == delimiter_;
    const char* after = opens ? skip_quoted(quote, end, lines) : quote + 1;
    if (after == nullptr) return nullptr;
    if (after > stop) stop = line_ends.from(after);
    quote = after + 1 < end && after[1] == quote_ && *after != quote_ ? after + 1 : find(after, end, quote_);
  }
  return stop;
}

/// The same byte by byte. It sets `quote` only to one that stays open.
const char* RecordSplitter::end_of_escaped_record(const char* start, const char*& quote, uint32_t& lines) const {
  const char* const end = rest_.end();
  bool quoted = false;
  bool may_open = true;
  for (const char* at = start; at < end; ++at) {
    const bool escaped = *at == escape_ && at + 1 < end;
    if (escaped) at += at[1] == '\r' && at + 2 < end && at[2] == '\n' ? 2 : 1;
    if (*at == line_end_ && !quoted && !escaped) return at;
    lines += *at == line_end_ ? 1 : 0;
    const bool toggles = !escaped && quote_ != 0 && *at == quote_ && (quoted || may_open);
    quoted = quoted != toggles;
    if (toggles && quoted) quote = at;
    may_open = toggles || (!escaped && (*at == delimiter_ || (may_open && opens_after_blanks_ && *at == ' ')));
  }
  return quoted ? nullptr : end;
}

void RecordSplitter::split(RecordBlock& out, size_t most) {
  const char* const end = rest_.end();
  const char* start = rest_.begin();
  const char* quote = quote_ != 0 ? find(start, end, quote_) : end;
  ByteFinder line_ends(start, end, line_end_);
  uint32_t line = 0;
  while (start < end && out.records.size() < most) {
    uint32_t lines = 1;
    const char* stop =
        escape_ == 0 ? end_of_record(start, line_ends, quote, lines) : end_of_escaped_record(start, quote, lines);
    if (stop == nullptr && ended_ && out.records.empty()) {
      throw_fault(name_, ", line ", line_ + line, ", column ", std::count(start, quote, delimiter_) + 1,
                  ": a quote is never closed, from ", shown({quote, end}),
                  R"(. Check that the file is complete; if quotes are plain text in it, set `quote` to "")",
                  escape_ == 0 && rest_.find(cat('\\', quote_)) != std::string_view::npos ? kEscapeHint : "");
    }
    if (stop == nullptr || (stop == end && !ended_)) break;
    size_t size = stop - start;
    while (size > 0 && start[size - 1] == '\r') --size;
    if (size > 0) {
      out.records.push_back(
          {.start = static_cast<uint32_t>(start - buffer_.get()), .size = static_cast<uint32_t>(size), .line = line});
    }
    line += lines;
    start = std::min(stop + 1, end);
  }
  out.bytes = buffer_;
  out.first_line = line_;
  line_ += line;
  rest_ = {start, end};
}

bool RecordSplitter::next(RecordBlock& out, size_t most) {
  out.records.clear();
  out.records.reserve(std::min(most, kBlockBytes / 64));
  while (!peek().empty()) {
    const size_t buffered = rest_.size();
    split(out, most);
    if (!out.records.empty()) return true;
    if (rest_.size() < buffered) continue;
    if (buffered >= kMaxRecordBytes) {
      throw_fault(name_, ", line ", line_, ": the record is longer than the limit of ", kMaxRecordBytes >> 20U,
                  " MB. Most likely ",
                  quote_ != 0 && rest_.find(quote_) != std::string_view::npos ? "a quote is never closed"
                                                                              : "line ends are missing",
                  ": ", shown(rest_));
    }
    fill(std::min(buffered * 4, kMaxRecordBytes));
  }
  return false;
}

void require_utf8(std::string_view text, std::string_view name, uint64_t line) {
  if (is_utf8(text)) return;
  throw_fault(name, ", line ", line, ": the text is not UTF-8: ", shown(text),
              R"(. Set `encoding` to what the file is saved in, such as "windows-1252")");
}

void require_utf8(const RecordBlock& block, std::string_view name) {
  if (is_utf8({block[0].begin(), block[block.records.size() - 1].end()})) return;
  for (size_t i = 0; i < block.records.size(); ++i) require_utf8(block[i], name, block.line(i));
}

}  // namespace anydelta
