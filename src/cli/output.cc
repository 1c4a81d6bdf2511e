#include "cli/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/window.h"
#include "sources/file/options.h"

namespace anydelta {
namespace {

Names local_files_of(const std::string& input) try {
  if (input.find("://") != std::string::npos) return {};
  Names paths;
  for (const FileStatus& file : find_files(input)) paths.push_back(file.path);
  return paths;
} catch (const Error&) {
  return {};  // Whoever reads it tells of that.
}

/// More would scroll past unread.
constexpr uint64_t kTerminalRows = 200;

bool is_report_format(std::string_view format) { return format == "html" || format == "xlsx"; }

bool is_row_format(std::string_view format) {
  const auto known = format_of_name(cat('.', format));
  return known == FileFormat::csv || known == FileFormat::tsv || known == FileFormat::jsonl ||
         known == FileFormat::parquet;
}

/// In lower case, without its dot.
std::string ending_of(const std::string& path) {
  const std::string name = lower(path.substr(path.rfind('/') + 1));
  const size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1);
}

/// Empty if the name tells none.
std::string format_by_ending(const std::string& path) {
  const std::string ending = ending_of(path);
  if (ending == "htm") return "html";
  return is_report_format(ending) || is_row_format(ending) ? ending : "";
}

std::string format_of(const Arguments& arguments, bool on_terminal) {
  api::check_shape(arguments.shape);
  if (lower(arguments.format) == "table") return "";
  if (!arguments.format.empty()) {
    if (!is_row_format(arguments.format) && !is_report_format(lower(arguments.format)))
      throw_usage("--format is ", shown(arguments.format), ", but takes table, csv, tsv, jsonl, parquet, html or xlsx");
    return lower(arguments.format);
  }
  if (std::string format = format_by_ending(arguments.output); !format.empty()) return format;
  if (arguments.json || lower(arguments.shape).starts_with("debezium")) return "jsonl";
  return on_terminal && !arguments.for_spreadsheet ? "" : "csv";
}

/// Of a cell in a row that spells `origin`. An update colours only its mark.
Colour colour_of(const api::Change* origin, size_t column) {
  if (origin == nullptr) return Colour::plain;
  if (origin->kind == api::Change::Kind::update) return column == 0 ? Colour::yellow : Colour::plain;
  return origin->kind == api::Change::Kind::insert ? Colour::green : Colour::red;
}

TextTable::TableCell changed_cell(const api::Value& before, const api::Value& after) {
  const auto visible = [](const api::Value& value) { return value == "" ? api::Value("\"\"") : value; };
  return {TextTable::piece(visible(before), Colour::red),
          {.text = " → ", .colour = Colour::dim},
          TextTable::piece(visible(after), Colour::green)};
}

}  // namespace

Output::Output(const Arguments& arguments, Console& console, const Names& inputs)
    : console_(console),
      shape_(lower(arguments.shape)),
      for_spreadsheet_(arguments.for_spreadsheet),
      on_terminal_((arguments.output.empty() || arguments.output == "-") && isatty(STDOUT_FILENO) != 0),
      format_(format_of(arguments, on_terminal_)),
      limit_(arguments.limit.value_or(on_terminal_ && is_table() ? kTerminalRows : UINT64_MAX)) {
  const auto format = format_of_name('.' + format_);
  if (for_spreadsheet_ && format != FileFormat::csv && format != FileFormat::tsv)
    throw_usage("--for-spreadsheet goes with CSV");
  if (on_terminal_ && format == FileFormat::parquet) throw_usage("Parquet is binary. Add --output FILE");
  if (on_terminal_ && format_ == "xlsx") throw_usage("a workbook is binary. Add --output FILE");
  const std::string ending = ending_of(arguments.output);
  if (ending == "xls" || ending == "xlsm" || (ending == "xlsx" && format_ != "xlsx"))
    throw_usage("a spreadsheet would not open ", shown(arguments.output),
                ". For a workbook, end the name in .xlsx and leave out --format");
  if (is_compressed_name(arguments.output))
    throw_usage("--output writes no gzip or zstd. Write Parquet, or pipe the output through gzip");
  if (!arguments.output.empty() && arguments.output != "-") open(arguments.output, inputs);
  if (arguments.format.empty() && !ending.empty() && format_by_ending(arguments.output).empty()) {
    console.warn(cat("warning: the ending of ", shown(arguments.output), " names no format, so the file gets ", format_,
                     ". Set --format, or end the name in .csv, .tsv, .jsonl, .parquet, .html or .xlsx"));
  }
}

bool Output::is_report() const { return is_report_format(format_); }

/// Only a regular file is replaced. A pipe or a device is written to, and a link is followed.
void Output::open(const std::string& path, const Names& inputs) {
  namespace fs = std::filesystem;
  std::error_code absent;
  for (const std::string& input : inputs) {
    const auto is_output = [&](const std::string& file) { return fs::equivalent(file, path, absent); };
    if (fs::exists(path, absent) && std::ranges::any_of(local_files_of(input), is_output))
      throw_usage("--output would overwrite the input ", input, ". Name another file");
  }
  if (is_remote(path) || !fs::exists(fs::symlink_status(path, absent)) ||
      fs::is_regular_file(fs::symlink_status(path, absent))) {
    file_.emplace(path);
  } else if (fs::is_regular_file(path, absent) && !path.starts_with("/dev/") && !path.starts_with("/proc/")) {
    file_.emplace(fs::canonical(path));
  } else {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw_fault("cannot write ", path, ": ", system_message());
  }
}

void Output::print_table(const api::Rows& rows, const TextTable::Sink& sink) {
  std::optional<TextTable> table;
  uint64_t seen = 0;
  const auto add = [&](api::Values values, const api::Change* origin) {
    if (seen++ == limit_) return false;
    // This shape has its mark, and then the feed's columns.
    const bool shows_update = origin != nullptr && origin->kind == api::Change::Kind::update && shape_ == "rows";
    const api::Values before = shows_update ? origin->before : api::Values();
    std::vector<TextTable::TableCell> row;
    for (size_t i = 0; i < values.size(); ++i) {
      const bool changed = i > 0 && i <= before.size() && before[i - 1] != values[i];
      row.push_back(changed ? changed_cell(before[i - 1], values[i])
                            : TextTable::TableCell{TextTable::piece(values[i], colour_of(origin, i))});
    }
    table.value().add(std::move(row));
    return true;
  };
  const bool colourful = on_terminal_ && is_colourful(STDOUT_FILENO);
  const TableFit fit{.window = on_terminal_ ? window_width(STDOUT_FILENO) : 0};
  rows.for_each([&](const auto& columns) { table.emplace(sink, typed(columns), colourful, fit); }, add);
  table.value().finish();
  if (seen > limit_)
    console_.say(cat("These are the first ", counted(limit_, "row"), "; --limit or --output gives more."));
}

void Output::print(const api::Rows& rows, const std::string& title, const Names& notes) {
  const auto sink = [this](std::string_view bytes) {
    console_.make_way([&] { file_ ? file_->write(bytes) : write_to(descriptor_, bytes); });
  };
  is_table() ? print_table(rows, sink)
             : rows.write(sink, {.format = format_,
                                 .for_spreadsheet = for_spreadsheet_,
                                 .most_rows = limit_,
                                 .title = title,
                                 .notes = notes,
                                 .limits = is_report() ? console_.limits() : api::Limits()});
  if (file_) file_->commit();
}

void Output::print(const api::Changes& changes, const Names& notes) {
  print(changes.rows(shape_), shape_ == "rows" ? "" : "Changes in the shape " + shape_, notes);
  if (!is_table()) return;
  const std::vector<api::Column> columns = changes.columns();
  const std::vector<uint64_t> updates = changes.updates_by_column();
  Names parts;
  for (size_t i = 0; i < updates.size(); ++i) {
    if (updates[i] > 0) parts.push_back(cat(printable(columns[i].name), ' ', with_commas(updates[i])));
  }
  if (!parts.empty()) console_.say("Updates by column: " + join(parts));
}

}  // namespace anydelta
