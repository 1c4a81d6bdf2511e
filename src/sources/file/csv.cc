#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/platform.h"
#include "sources/file/formats.h"
#include "sources/file/header_names.h"
#include "sources/file/record_splitter.h"
#include "sources/file/stray_rows.h"

namespace anydelta {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";

struct CsvDialect {
  char delimiter;
  char quote;
  char escape = 0;
  std::optional<std::string> null;
  bool trim;
  /// Blanks may stand before a cell's opening quote.
  bool is_padded = false;
  /// Cells per record. Those past the header's named columns must be empty.
  size_t width = 0;
  std::string title_hint = "If a title stands above the header, set `skip_rows`";
};

/// The first `wanted` that no escape stands before, or else `end`.
const char* find_unescaped(const char* at, const char* end, char wanted, char escape) {
  if (escape == 0) return find_in_padded(at, end, wanted);
  while (at < end && *at != wanted) at += *at == escape ? 2 : 1;
  return std::min(at, end);
}

/// Splits a record into raw cells, quotes included. False if text follows a closing quote.
bool split_cells(std::string_view record, const CsvDialect& dialect, std::vector<std::string_view>& cells) {
  cells.clear();
  const char* const end = record.end();
  ByteFinder delimiters(record.begin(), end, dialect.delimiter);
  for (const char* at = record.begin();; ++at) {
    while (dialect.is_padded && at < end && *at == ' ') ++at;
    const char* const start = at;
    if (dialect.quote != 0 && at < end && *at == dialect.quote) {
      // The splitter has seen the closing quote.
      do {
        at = std::min(find_unescaped(at + 1, end, dialect.quote, dialect.escape) + 1, end);
      } while (at < end && *at == dialect.quote);
      cells.emplace_back(start, at);
      while (at < end && *at == ' ' && dialect.delimiter != ' ') ++at;
      if (at < end && *at != dialect.delimiter) return false;
    } else {
      at = dialect.escape == 0 ? delimiters.from(at) : find_unescaped(at, end, dialect.delimiter, dialect.escape);
      cells.emplace_back(start, at);
    }
    // The callers refuse this many anyway, and millions more would only cost memory.
    if (at == end || cells.size() > 2 * kMaxColumns) return true;
  }
}

/// For a record with no quotes or escapes. False unless it has as many cells as `out`.
inline bool split_plain(std::string_view record, char delimiter, Row& out) {
  const size_t last = out.size() - 1;
  Cell* const cells = &out[0];
  size_t column = 0;
  const char* start = record.begin();
  for (const char* base = start; base < record.end(); base += 64) {
    for (uint64_t hits = matches_in_64(base, record.end(), delimiter); hits != 0; hits &= hits - 1) {
      if (column == last) return false;
      const char* const end = base + std::countr_zero(hits);
      cells[column++].emplace(start, end);
      start = end + 1;
    }
  }
  cells[column].emplace(start, record.end());
  return column == last;
}

/// An escape before a character that needs none is plain text, as in Spark's C:\temp. Only files with no quotes, as
/// PostgreSQL and MySQL write them, spell control characters with letters.
void append_unescaped(std::string& out, std::string_view cell, bool quoted, const CsvDialect& dialect) {
  constexpr std::string_view letters = "bfnrtv0";
  constexpr std::string_view controls("\b\f\n\r\t\v\0", letters.size());
  for (size_t i = 0; i < cell.size(); ++i) {
    char c = cell[i];
    if (c == dialect.escape && i + 1 < cell.size()) {
      c = cell[++i];
      const size_t control = dialect.quote == 0 && c != dialect.delimiter ? letters.find(c) : std::string_view::npos;
      if (control != std::string_view::npos) {
        c = controls[control];
      } else if (c != dialect.escape && c != dialect.quote && c != dialect.delimiter && c != '\n' && c != '\r') {
        out += dialect.escape;
      }
    } else if (quoted && c == dialect.quote) {
      ++i;
    }
    out += c;
  }
}

void decode_cell(std::string_view cell, const CsvDialect& dialect, Row& out, size_t column) {
  const bool quoted = dialect.quote != 0 && cell.starts_with(dialect.quote);
  // NULL may be spelled \N, which differs from an escaped backslash before an N only as it is written.
  if (dialect.escape != 0 && cell.find(dialect.escape) != std::string_view::npos) {
    out.build(column, [&](std::string& plain) {
      append_unescaped(plain, quoted ? cell.substr(1, cell.size() - 2) : cell, quoted, dialect);
    });
    if (dialect.trim) out[column] = trim(out.buffer(column));
    if (!quoted && (dialect.trim ? trim(cell) : cell) == dialect.null) out[column].reset();
    return;
  }
  if (quoted) {
    cell = cell.substr(1, cell.size() - 2);
    if (cell.find(dialect.quote) != std::string_view::npos) {
      std::string& plain = out.buffer(column);
      if (plain.size() < cell.size()) plain.resize(cell.size());
      char* end = plain.data();
      for (size_t i = 0; i < cell.size(); i += cell[i] == dialect.quote ? 2 : 1) *end++ = cell[i];
      cell = {plain.data(), end};
    }
  }
  if (dialect.trim) cell = trim(cell);
  out[column] = cell;
  if (!quoted && dialect.null && cell == *dialect.null) out[column].reset();
}

/// Splits and decodes a header or a sample. False if text follows a closing quote.
bool split_texts(std::string_view record, const CsvDialect& dialect, Names& texts) {
  std::vector<std::string_view> cells;
  const bool whole = split_cells(record, dialect, cells);
  Row decoded;
  decoded.resize(1);
  for (const std::string_view cell : cells) {
    decode_cell(trim(cell), dialect, decoded, 0);
    texts.emplace_back(decoded[0].value_or(""));
  }
  return whole;
}

/// Spreadsheets save an empty row as bare delimiters.
bool is_blank(std::string_view record, char delimiter) {
  return std::ranges::all_of(record, [&](char c) { return c == delimiter || c == ' '; });
}

class CsvChunk final : public Chunk {
 public:
  CsvChunk(HeaderPtr header, CsvDialect dialect, RecordBlock block)
      : Chunk(std::move(header)), dialect_(std::move(dialect)), block_(std::move(block)) {}

  size_t load() override {
    const char* bytes = block_.bytes.get();
    require_utf8(block_, header()->origin);
    const std::string_view text(block_[0].begin(), block_[block_.records.size() - 1].end());
    is_plain_ = dialect_.escape == 0 && !dialect_.trim && !dialect_.null &&
                (dialect_.quote == 0 || text.find(dialect_.quote) == std::string_view::npos);
    // In a single column a cell of blanks is a value.
    if (dialect_.width == 1) return block_.records.size();
    std::erase_if(block_.records, [&](const RecordBlock::Record& record) {
      const char first = bytes[record.start];
      return (first == dialect_.delimiter || first == ' ') &&
             is_blank({bytes + record.start, record.size}, dialect_.delimiter);
    });
    return block_.records.size();
  }

  void fingerprint(uint64_t seed, const std::vector<bool>& used, std::span<Fingerprint> out) override {
    if (std::ranges::count(used, false) == 0) {
      for (size_t row = 0; row < out.size(); ++row) out[row] = hash128(block_[row], seed);
      return;
    }
    struct Run {
      size_t first;
      size_t last;
      /// Far from the others': on short input, nearby seeds can cancel a small change in each of two runs.
      uint64_t seed;
    };
    std::vector<Run> runs;
    for (size_t i = 0; i < used.size(); ++i) {
      if (!used[i]) continue;
      if (i == 0 || !used[i - 1]) runs.push_back({.first = i, .last = i, .seed = hash64(bytes_of(i), seed)});
      runs.back().last = i;
    }
    for (size_t row = 0; row < out.size(); ++row) {
      split(row);
      for (const Run& run : runs) out[row] += hash128({cells_[run.first].begin(), cells_[run.last].end()}, run.seed);
    }
  }

  void read(size_t row, Row& out) override {
    out.resize(header()->columns.size());
    if (is_plain_ && split_plain(block_[row], dialect_.delimiter, out)) return;
    split(row);
    const bool is_verbatim = dialect_.escape == 0 && !dialect_.trim && !dialect_.null;
    for (size_t i = 0; i < out.size(); ++i) {
      if (const std::string_view cell = cells_[i]; is_verbatim && !cell.starts_with(dialect_.quote)) {
        out[i].emplace(cell.data(), cell.size());
      } else {
        decode_cell(cell, dialect_, out, i);
      }
    }
  }

  uint64_t position(size_t row) const override { return block_.line(row); }

 private:
  void split(size_t row) {
    const Schema& columns = header()->columns;
    const auto place = [&](size_t column) {
      return cat(header()->place(position(row)), ", column ",
                 column < columns.size() ? shown(columns[column].name) : cat(column + 1));
    };
    if (!split_cells(block_[row], dialect_, cells_)) {
      throw_fault(
          place(cells_.size() - 1), ": text follows the closing quote in ",
          shown({cells_.back().begin(), block_[row].end()}),
          R"(. A quote may be unclosed or not doubled; if quotes are plain text in this file, set `quote` to "")",
          dialect_.escape == 0 && block_[row].find('\\') != std::string_view::npos ? kEscapeHint : "");
    }
    if (cells_.size() == columns.size()) return;
    size_t count = cells_.size();
    if (count <= dialect_.width) {
      while (count > columns.size() && (trim(cells_[count - 1]).empty() || cells_[count - 1] == "\"\"")) --count;
    }
    if (count == columns.size()) return;
    const std::string cause = cat(": the row has ", counted(count, "cell"), " and the header names ", columns.size());
    if (count < columns.size()) {
      throw_fault(place(count), cause, ": ", shown(block_[row]),
                  ". Check that the file is complete; if this is a total or a footer, set `skip_footer`");
    }
    throw_fault(place(columns.size()), cause, ", so ", shown(cells_[columns.size()]),
                " has no column. Put quotes around cells that hold the delimiter",
                dialect_.escape == 0 && block_[row].find('\\') != std::string_view::npos ? kEscapeHint : "", ". ",
                dialect_.title_hint);
  }

  CsvDialect dialect_;
  RecordBlock block_;
  /// Each cell is just the bytes between two delimiters.
  bool is_plain_ = false;
  std::vector<std::string_view> cells_;
};

class CsvReader final : public Reader {
 public:
  CsvReader(ByteSource text, const std::string& name, const FileOptions& options, AdviceList& advice)
      : splitter_(std::move(text), name),
        dialect_{.delimiter = ',',
                 .quote = options.quote,
                 .escape = options.escape,
                 .null = options.null,
                 .trim = options.trim} {
    std::optional<char> delimiter = options.delimiter;
    // Excel's own way to name the delimiter.
    if (const std::string_view line = first_line();
        options.skip_rows == 0 && line.size() == 5 && line.starts_with("sep=")) {
      delimiter = delimiter.value_or(line[4]);
      splitter_.skip_line();
    }
    splitter_.skip_title(options.skip_rows);
    while (first_line().find_first_not_of(" ,;\t|") == std::string_view::npos && splitter_.skip_line()) {
    }
    if (!options.has("skip_rows")) look_for_title(name, delimiter, advice);
    dialect_.delimiter = delimiter ? *delimiter : find_delimiter(name, options.format == FileFormat::tsv);
    dialect_.is_padded = dialect_.trim && dialect_.delimiter != ' ';
    splitter_.set_quoting(dialect_.quote, dialect_.delimiter, dialect_.escape, dialect_.is_padded);
    Header header{.format = options.text_format(), .origin = name, .unit = "line"};
    header.advice = dialect_.title_hint;
    read_header(header, options, advice);
    header.spelling = cat("csv", dialect_.delimiter, dialect_.quote, dialect_.trim ? 'p' : 'f', dialect_.width,
                          dialect_.escape != 0 ? "e" : "", dialect_.null ? "=" + *dialect_.null : "");
    header_ = std::make_shared<Header>(std::move(header));
  }

  HeaderPtr header() override { return header_; }

  std::unique_ptr<Chunk> next() override {
    RecordBlock block;
    if (!splitter_.next(block)) return nullptr;
    return std::make_unique<CsvChunk>(header_, dialect_, std::move(block));
  }

 private:
  std::string_view first_line() {
    std::string_view line = splitter_.peek();
    line = line.substr(0, line.find(splitter_.line_end()));
    return line.substr(0, line.find_last_not_of('\r') + 1);
  }

  /// Takes a record off `text`, and counts each possible delimiter outside its quotes.
  std::array<size_t, kDelimiters.size()> count_delimiters(std::string_view& text) const {
    std::array<size_t, kDelimiters.size()> counts{};
    bool quoted = false;
    bool may_open = true;
    for (; !text.empty() && (quoted || text.front() != splitter_.line_end()); text.remove_prefix(1)) {
      if (dialect_.escape != 0 && text.front() == dialect_.escape && text.size() > 1) {
        text.remove_prefix(1);
        may_open = false;
        continue;
      }
      const bool toggles = text.front() == dialect_.quote && (quoted || may_open);
      quoted = quoted != toggles;
      const size_t which = quoted ? std::string_view::npos : kDelimiters.find(text.front());
      if (which != std::string_view::npos) ++counts.at(which);
      may_open = toggles || which != std::string_view::npos || (may_open && dialect_.trim && text.front() == ' ');
    }
    text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
    return counts;
  }

  /// A title says nothing of the delimiter, so this takes the one that the most lines have equally often.
  static char commonest_delimiter(std::span<const std::array<size_t, kDelimiters.size()>> lines) {
    std::array<std::pair<ptrdiff_t, size_t>, kDelimiters.size()> scores{};
    for (size_t i = 0; i < scores.size(); ++i) {
      for (const auto& line : lines) {
        const auto alike = std::ranges::count_if(lines, [&](const auto& other) { return other.at(i) == line.at(i); });
        if (line.at(i) > 0) scores.at(i) = std::max(scores.at(i), {alike, line.at(i)});
      }
    }
    return kDelimiters[std::ranges::max_element(scores) - scores.begin()];
  }

  void look_for_title(const std::string& name, std::optional<char> delimiter, AdviceList& advice) {
    std::vector<std::string_view> records;
    std::vector<std::array<size_t, kDelimiters.size()>> counts;
    for (std::string_view text = splitter_.peek(); !text.empty() && records.size() < kRowsToJudge;) {
      const char* start = text.begin();
      counts.push_back(count_delimiters(text));
      records.emplace_back(start, text.begin());
    }
    const CsvDialect dialect{.delimiter = delimiter.value_or(commonest_delimiter(counts)),
                             .quote = dialect_.quote,
                             .escape = dialect_.escape,
                             .trim = true};
    std::vector<SampledRow> top;
    uint64_t line = splitter_.line();
    for (const std::string_view record : records) {
      SampledRow row{.position = line};
      line += std::ranges::count(record, splitter_.line_end());
      split_texts(record.substr(0, record.find_last_not_of("\r\n") + 1), dialect, row.cells);
      for (std::string& cell : row.cells) cell.resize(std::min(cell.size(), kSampledCellBytes));
      if (!std::ranges::all_of(row.cells, &std::string::empty)) top.push_back(std::move(row));
    }
    const size_t titles = count_titles(top);
    if (titles == 0) return;
    const uint64_t header = top[titles].position;
    const Advice title{
        .option = "skip_rows",
        .value = cat(header - 1),
        .finding = cat(name, ", line ", top.front().position, " looks like a title, above a header in line ", header),
        .step = cat("To start at that header, set `skip_rows` to ", header - 1, "; 0 says that it is none")};
    advice.add(title);
    dialect_.title_hint = cat("If line ", header, " is the header, set `skip_rows` to ", header - 1);
  }

  char find_delimiter(const std::string& name, bool tab_expected) {
    std::string_view text = splitter_.peek();
    const auto header = count_delimiters(text);
    const auto next = count_delimiters(text);
    if (tab_expected && header[kDelimiters.find('\t')] > 0) return '\t';
    const auto place = cat(name, ", line ", splitter_.line());
    if (std::ranges::max(header) == 0) {
      if (std::ranges::max(next) == 0) return tab_expected ? '\t' : ',';
      throw_fault(place, ": the header ", shown(first_line()), " has one column and the next line has several. ",
                  dialect_.title_hint, "; if the file has one column, set `delimiter`");
    }
    // A mark that the first row has as often as the header beats one that merely occurs in a column's name.
    std::array<std::pair<bool, size_t>, kDelimiters.size()> scores{};
    for (size_t i = 0; i < scores.size(); ++i)
      scores.at(i) = {header.at(i) > 0 && header.at(i) == next.at(i), header.at(i)};
    const auto* best = std::ranges::max_element(scores);
    if (std::ranges::count(scores, *best) > 1) {
      throw_fault(place, ": the header ", shown(first_line()), " could be split in two ways. Set `delimiter`");
    }
    if (!best->first && std::ranges::max(next) > 0 && next.at(best - scores.begin()) == 0) {
      throw_fault(place, ": the header ", shown(first_line()), " and the next line use different separators. ",
                  dialect_.title_hint, "; otherwise set `delimiter`");
    }
    return kDelimiters[best - scores.begin()];
  }

  void read_header(Header& header, const FileOptions& options, AdviceList& advice) {
    RecordBlock block;
    if (!splitter_.next(block, 1)) return;
    const std::string place = header.place(block.line(0));
    require_utf8(block[0], header.origin, block.line(0));
    Names titles;
    CsvDialect of_titles = dialect_;
    of_titles.null.reset();
    of_titles.trim = true;
    if (!split_texts(block[0], of_titles, titles)) {
      throw_fault(place, ": text follows a closing quote in the header ", shown(block[0]), ". ", dialect_.title_hint);
    }
    if (titles.size() > 2 * kMaxColumns) check_column_count(titles.size(), place);
    const size_t padded = block[0].size() - replace_all(block[0], cat(dialect_.delimiter, ' '), " ").size();
    if (padded > 0 && padded + 1 == titles.size() && !options.has("trim") &&
        first_line().find(cat(dialect_.delimiter, ' ')) != std::string_view::npos) {
      advice.add({.option = "trim",
                  .value = "true",
                  .finding = place + " has a blank after each delimiter",
                  .step = "To drop the blanks around cells, set `trim` to true; false keeps them"});
    }
    dialect_.width = titles.size();
    while (titles.size() > 1 && titles.back().empty()) titles.pop_back();
    header.columns = columns_named(titles, options, place, advice);
  }

  RecordSplitter splitter_;
  CsvDialect dialect_;
  HeaderPtr header_;
};

}  // namespace

std::unique_ptr<Reader> read_csv(ByteSource text, const std::string& name, const FileOptions& options,
                                 AdviceList& advice) {
  return std::make_unique<CsvReader>(std::move(text), name, options, advice);
}

}  // namespace anydelta
