#include "cli/output.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace anydelta {
namespace {

/// More would scroll past unread.
constexpr uint64_t kTerminalRows = 200;

std::optional<FileFormat> format_of(const Arguments& arguments, Shape shape, bool on_terminal) {
  if (lower(arguments.format) == "table") return std::nullopt;
  if (!arguments.format.empty()) {
    const auto format = format_of_name("." + arguments.format);
    if (!format) throw_usage("--format is ", shown(arguments.format), ", but takes table, csv, jsonl or parquet");
    return format;
  }
  if (const auto format = format_of_name(arguments.output)) return format;
  if (arguments.json || shape == Shape::debezium) return FileFormat::jsonl;
  return on_terminal && !arguments.for_spreadsheet ? std::nullopt : std::optional(FileFormat::csv);
}

Colour colour_of(Operation operation) {
  if (operation == Operation::update) return Colour::yellow;
  return operation == Operation::insert ? Colour::green : Colour::red;
}

}  // namespace

Output::Output(const Arguments& arguments, Console& console, const Names& inputs)
    : console_(console),
      shape_(parse_shape(arguments.shape)),
      for_spreadsheet_(arguments.for_spreadsheet),
      on_terminal_((arguments.output.empty() || arguments.output == "-") && isatty(STDOUT_FILENO) != 0),
      format_(format_of(arguments, shape_, on_terminal_)),
      limit_(arguments.limit.value_or(on_terminal_ && !format_ ? kTerminalRows : UINT64_MAX)) {
  if (for_spreadsheet_ && format_ != FileFormat::csv && format_ != FileFormat::tsv)
    throw_usage("--for-spreadsheet goes with CSV");
  if (on_terminal_ && format_ == FileFormat::parquet) throw_usage("Parquet is binary. Add --output FILE");
  if (is_compressed_name(arguments.output))
    throw_usage("--output writes no gzip or zstd. Write Parquet, or pipe the output through gzip");
  if (!arguments.output.empty() && arguments.output != "-") open(arguments.output, inputs);
}

/// Only a regular file is replaced. A pipe or a device is written to, and a link is followed.
void Output::open(const std::string& path, const Names& inputs) {
  namespace fs = std::filesystem;
  if (lower(path).ends_with(".xlsx") || lower(path).ends_with(".xls")) {
    throw_usage("--output writes no workbook. Write a .csv with --for-spreadsheet");
  }
  std::error_code absent;
  for (const std::string& input : inputs) {
    if (fs::equivalent(input, path, absent))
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

void Output::start(const Schema& columns) {
  console_.clear_progress();
  columns_ = columns;
  const ByteSink sink = [this](std::string_view bytes) { file_ ? file_->write(bytes) : write_to(descriptor_, bytes); };
  if (format_) {
    writer_ = make_row_writer(sink, columns, {.format = format_}, for_spreadsheet_);
  } else {
    table_.emplace(sink, columns, on_terminal_ && is_colourful(STDOUT_FILENO));
  }
}

bool Output::has_room() {
  cut_short_ = written_ == limit_;
  written_ += cut_short_ ? 0 : 1;
  return !cut_short_;
}

bool Output::write(Cells cells) {
  if (!has_room()) return false;
  if (table_) {
    std::vector<TextTable::TableCell> row(columns_.size());
    for (size_t i = 0; i < row.size(); ++i) row[i] = {TextTable::piece(cells[i], columns_[i].type, Colour::plain)};
    table_->add(std::move(row));
  } else {
    writer_->write(cells.first(columns_.size()));
  }
  return true;
}

void Output::write_marked(const Change& change, Cells shaped, const Layout& layout) {
  if (!has_room()) return;
  const bool updated = change.operation == Operation::update;
  std::vector<TextTable::TableCell> row;
  for (size_t i = 0; i < shaped.size(); ++i) {
    const Type& type = columns_[i].type;
    const bool in_feed = i > 0 && i <= layout.columns.size();
    if (updated && in_feed && shape_ == Shape::rows && change.before[i - 1] != shaped[i]) {
      const auto visible = [&](const Cell& cell, Colour colour) {
        return TextTable::piece(cell == "" ? Cell("\"\"") : cell, cell == "" ? Type() : type, colour);
      };
      row.push_back({visible(change.before[i - 1], Colour::red),
                     {.text = " → ", .colour = Colour::dim},
                     visible(shaped[i], Colour::green)});
    } else {
      row.push_back(
          {TextTable::piece(shaped[i], type, updated && i > 0 ? Colour::plain : colour_of(change.operation))});
    }
  }
  table_.value().add(std::move(row));
}

void Output::write_changes(const ChangeSet& changes) {
  const Layout& layout = changes.layout;
  Shaper shaper(shape_, layout, changes.numbered, changes.feed);
  start(shaper.columns());
  std::vector<uint64_t> updates(layout.columns.size());
  for (const Request& request : changes.requests) {
    shaper.start(request.number, request.started);
    changes.play(request, [&](const Change& change) {
      if (!cut_short_)
        shaper.add(change, [&](Cells cells) { table_ ? write_marked(change, cells, layout) : void(write(cells)); });
      if (table_ && change.operation == Operation::update) {
        for (size_t i = 0; i < updates.size(); ++i) updates[i] += change.before[i] != change.after[i] ? 1 : 0;
      }
      return !cut_short_ || (table_ && request.counts.updated > 0);
    });
  }
  Names parts;
  for (size_t i = 0; i < updates.size(); ++i) {
    if (updates[i] > 0) parts.push_back(cat(printable(layout.columns[i].name), ' ', with_commas(updates[i])));
  }
  per_column_ = join(parts);
}

void Output::finish() {
  if (table_) table_->finish();
  if (writer_) writer_->finish();
  if (file_) file_->commit();
  if (cut_short_ && table_)
    console_.say(cat("These are the first ", counted(limit_, "row"), "; --limit or --output gives more."));
  if (!per_column_.empty()) console_.say("Updates by column: " + per_column_);
}

}  // namespace anydelta
