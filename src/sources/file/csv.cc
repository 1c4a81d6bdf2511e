#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/platform.h"
#include "sources/file/formats.h"
#include "sources/file/record_splitter.h"

namespace anydelta {
namespace {

constexpr std::string_view kDelimiters = ",;\t|";
constexpr std::string_view kTitleHint = "If a title stands above the header, set `skip_rows`";

struct CsvDialect {
  char delimiter;
  char quote;
  std::optional<std::string> null;
  bool trim;
  /// Cells per record. Those past the header's named columns must be empty.
  size_t width = 0;
};

/// Splits a record into raw cells, quotes included. False if text follows a closing quote.
bool split_cells(std::string_view record, const CsvDialect& dialect, std::vector<std::string_view>& cells) {
  cells.clear();
  const char* const end = record.end();
  for (const char* at = record.begin();; ++at) {
    const char* const start = at;
    if (dialect.quote != 0 && at < end && *at == dialect.quote) {
      // The splitter has seen the closing quote.
      do {
        at = std::min(find_in_padded(at + 1, end, dialect.quote) + 1, end);
      } while (at < end && *at == dialect.quote);
      cells.emplace_back(start, at);
      while (at < end && *at == ' ' && dialect.delimiter != ' ') ++at;
      if (at < end && *at != dialect.delimiter) return false;
    } else {
      at = find_in_padded(at, end, dialect.delimiter);
      cells.emplace_back(start, at);
    }
    // The callers refuse this many anyway, and millions more would only cost memory.
    if (at == end || cells.size() > 2 * kMaxColumns) return true;
  }
}

void decode_cell(std::string_view cell, const CsvDialect& dialect, Row& out, size_t column) {
  const bool quoted = dialect.quote != 0 && cell.starts_with(dialect.quote);
  if (quoted) {
    cell = cell.substr(1, cell.size() - 2);
    if (cell.find(dialect.quote) != std::string_view::npos) {
      std::string& plain = out.buffer(column);
      plain.clear();
      for (size_t i = 0; i < cell.size(); i += cell[i] == dialect.quote ? 2 : 1) plain += cell[i];
      cell = plain;
    }
  }
  if (dialect.trim) cell = trim(cell);
  out[column] = cell;
  if (!quoted && dialect.null && cell == *dialect.null) out[column].reset();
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
    const std::string_view text(block_[0].begin(), block_[block_.records.size() - 1].end());
    if (!is_utf8(text)) {
      for (size_t i = 0; i < block_.records.size(); ++i) require_utf8(block_[i], header()->origin, block_.line(i));
    }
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
    split(row);
    out.resize(header()->columns.size());
    for (size_t i = 0; i < out.size(); ++i) decode_cell(cells_[i], dialect_, out, i);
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
          R"(. A quote may be unclosed or not doubled; if quotes are plain text in this file, set `quote` to "")");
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
                  ". Check that the file is complete, with no total or footer");
    }
    throw_fault(place(columns.size()), cause, ", so ", shown(cells_[columns.size()]),
                " has no column. Put quotes around cells that hold the delimiter. ", kTitleHint);
  }

  CsvDialect dialect_;
  RecordBlock block_;
  std::vector<std::string_view> cells_;
};

class CsvReader final : public Reader {
 public:
  CsvReader(ByteSource text, const std::string& name, const FileOptions& options)
      : splitter_(std::move(text), name),
        dialect_{.delimiter = ',', .quote = options.quote, .null = options.null, .trim = options.trim} {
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
    dialect_.delimiter = delimiter ? *delimiter : find_delimiter(name, options.format == FileFormat::tsv);
    splitter_.set_quoting(dialect_.quote, dialect_.delimiter);
    Header header{.format = options.text_format(), .origin = name, .unit = "line"};
    read_header(header);
    header.spelling = cat("csv", dialect_.delimiter, dialect_.quote, dialect_.trim ? 't' : 'f', dialect_.width,
                          dialect_.null ? "=" + *dialect_.null : "");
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
      const bool toggles = text.front() == dialect_.quote && (quoted || may_open);
      quoted = quoted != toggles;
      const size_t which = quoted ? std::string_view::npos : kDelimiters.find(text.front());
      if (which != std::string_view::npos) ++counts.at(which);
      may_open = toggles || which != std::string_view::npos;
    }
    text.remove_prefix(std::min(text.find_first_not_of("\r\n"), text.size()));
    return counts;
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
                  kTitleHint, "; if the file has one column, set `delimiter`");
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
                  kTitleHint, "; otherwise set `delimiter`");
    }
    return kDelimiters[best - scores.begin()];
  }

  void read_header(Header& header) {
    RecordBlock block;
    if (!splitter_.next(block, 1)) return;
    const std::string place = header.place(block.line(0));
    require_utf8(block[0], header.origin, block.line(0));
    std::vector<std::string_view> cells;
    if (!split_cells(block[0], dialect_, cells)) {
      throw_fault(place, ": text follows a closing quote in the header ", shown(block[0]), ". ", kTitleHint);
    }
    if (cells.size() > 2 * kMaxColumns) check_column_count(cells.size(), place);
    dialect_.width = cells.size();
    Row names;
    names.resize(1);
    for (const std::string_view cell : cells) {
      decode_cell(trim(cell), {.delimiter = dialect_.delimiter, .quote = dialect_.quote, .trim = true}, names, 0);
      header.columns.push_back({.name = std::string(names[0].value_or("")), .blank_is_text = dialect_.null != ""});
    }
    while (header.columns.size() > 1 && header.columns.back().name.empty()) header.columns.pop_back();
    for (size_t i = 0; i < header.columns.size(); ++i) {
      if (header.columns[i].name.empty()) header.columns[i].name = cat("column_", i + 1);
    }
    check_column_names(header.columns, place);
  }

  RecordSplitter splitter_;
  CsvDialect dialect_;
  HeaderPtr header_;
};

}  // namespace

std::unique_ptr<Reader> read_csv(ByteSource text, const std::string& name, const FileOptions& options) {
  return std::make_unique<CsvReader>(std::move(text), name, options);
}

}  // namespace anydelta
