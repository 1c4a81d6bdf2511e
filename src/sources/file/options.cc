#include "sources/file/options.h"

#include <algorithm>

#include "base/error.h"
#include "base/setting.h"
#include "rows/calendar.h"
#include "sources/file/workbook/cell_range.h"

namespace anydelta {
namespace {

char one_character(std::string_view name, const std::string& value, std::string_view allowed) {
  if (value.size() != 1 || allowed.find(value[0]) == std::string_view::npos) {
    throw_usage('`', name, "` is ", shown(value), ", but takes one of these characters: ", printable(allowed));
  }
  return value[0];
}

FileFormat parse_format(const std::string& value) {
  const std::string name = lower(value);
  if (name == "sap-list") return FileFormat::sap_list;
  if (const auto format = format_of_name("." + name)) return *format;
  throw_usage("the format ", shown(value), " is unknown. Use csv, tsv, xlsx, parquet, jsonl or sap-list");
}

char parse_delimiter(const std::string& value) {
  if (value == "\\t" || lower(value) == "tab") return '\t';
  if (value.size() != 1 || value == "\n" || value == "\r") {
    throw_usage("`delimiter` is ", shown(value), R"(, but takes one ASCII character, or "tab")");
  }
  return value[0];
}

size_t one_word(std::string_view name, const std::string& value, const Names& words) {
  const auto found = std::ranges::find(words, value);
  if (found == words.end())
    throw_usage('`', name, "` is ", shown(value), ", but takes ", join(std::span(words).first(words.size() - 1)),
                " or ", words.back());
  return found - words.begin();
}

bool parse_flag(std::string_view name, const std::string& value) {
  return one_word(name, value, {"true", "false"}) == 0;
}

int64_t parse_count(std::string_view name, const std::string& value) {
  const int64_t count = parse_integer(value).value_or(-1);
  if (count < 0) throw_usage('`', name, "` is ", shown(value), ", but takes a number of lines");
  return count;
}

}  // namespace

const Names& FileOptions::names() {
  static const Names all = [] {
    Names names{"format", "delimiter", "quote", "encoding", "null", "decimal", "date_format"};
    names.insert(names.end(), names_for_reading().begin(), names_for_reading().end());
    return names;
  }();
  return all;
}

const Names& FileOptions::names_for_reading() {
  static const Names all{"skip_rows", "skip_units", "skip_footer",    "thousands",   "trim",          "escape",
                         "sheet",     "range",      "repeated_names", "error_cells", "folder_columns"};
  return all;
}

bool FileOptions::is_bare(std::string_view name) {
  return name.starts_with("skip_") || name == "trim" || name == "folder_columns";
}

bool FileOptions::has(std::string_view name) const { return std::ranges::count(given, name) > 0; }

std::string FileOptions::spelling() const {
  std::string text = cat(delimiter.value_or(0), quote, skip_rows);
  // A feed that sets none of the rest keeps the digest that the first release gave it.
  if (escape != 0) text += " escape";
  if (!sheet.empty() || !range.empty()) text += pack_strings({sheet, range});
  if (skip_units > 0 || skip_footer > 0) text += cat(" skip ", skip_units, ' ', skip_footer);
  if (numbers_repeated_names) text += " numbered";
  if (error_cells != ErrorCells::fail) text += cat(" errors ", static_cast<int>(error_cells));
  if (folder_columns) text += *folder_columns ? " folders" : " no folders";
  return text;
}

FileOptions FileOptions::read(const Setting& table) {
  FileOptions options;
  for (const std::string& name : names()) {
    const Setting* setting = table.find(name);
    if (setting == nullptr) continue;
    const bool bare = setting->form == Setting::Form::number || setting->form == Setting::Form::flag;
    setting->located([&] { options.set(name, bare ? setting->raw : setting->text()); });
  }
  return options;
}

void FileOptions::set(std::string_view name, const std::string& value) {
  if (std::ranges::count(names(), name) == 0)
    throw_usage("there is no file option ", shown(name), ". The nearest is ", shown(nearest(name, names())));
  if (name == "format") format = parse_format(value);
  if (name == "delimiter") delimiter = parse_delimiter(value);
  if (name == "quote") quote = value.empty() ? '\0' : one_character(name, value, "\"'`~^");
  if (name == "encoding") encoding = value;
  if (name == "null") null = value;
  if (name == "decimal") decimal = one_character(name, value, ".,");
  if (name == "thousands") thousands = value.empty() ? '\0' : one_character(name, value, ".,'_ ");
  if (name == "escape") escape = value.empty() ? '\0' : one_character(name, value, "\\");
  if (name == "skip_rows") skip_rows = parse_count(name, value);
  if (name == "skip_units") skip_units = parse_count(name, value);
  if (name == "skip_footer") skip_footer = parse_count(name, value);
  if (name == "sheet") sheet = value;
  if (name == "range") CellRange::parse(range = value);
  if (name == "repeated_names") numbers_repeated_names = one_word(name, value, {"fail", "number"}) == 1;
  if (name == "error_cells") error_cells = static_cast<ErrorCells>(one_word(name, value, {"fail", "null", "text"}));
  if (name == "folder_columns") folder_columns = parse_flag(name, value);
  if (name == "date_format") {
    date_format = value;
    if (!is_date_pattern(value))
      throw_usage("`date_format` is ", shown(value),
                  R"(, but needs YYYY, MM and DD and knows only hh, mm and ss besides, as in "DD/MM/YYYY hh:mm")");
  }
  if (name == "trim") trim = parse_flag(name, value);
  given.emplace_back(name);
  if (delimiter && delimiter == escape && escape != 0) throw_usage("`delimiter` and `escape` must differ");
  if (delimiter == quote) throw_usage("`delimiter` and `quote` must differ");
  if (decimal && decimal == thousands) throw_usage("`decimal` and `thousands` must differ");
}

TextFormat FileOptions::text_format() const {
  const bool sap = format == FileFormat::sap_list;
  const char point = decimal.value_or(thousands == '.' || (sap && thousands != ',') ? ',' : '.');
  const char other = point == ',' ? '.' : ',';
  return {.number = {.decimal = point, .thousands = thousands.value_or(sap ? other : '\0')},
          .date_pattern = date_format};
}

bool is_compressed_name(std::string_view name) {
  const std::string plain = lower(name);
  return plain.ends_with(".gz") || plain.ends_with(".zst") || plain.ends_with(".zstd");
}

std::optional<FileFormat> format_of_name(std::string_view name) {
  std::string plain = lower(name);
  if (is_compressed_name(name)) plain.resize(plain.rfind('.'));
  if (plain.ends_with(".csv")) return FileFormat::csv;
  if (plain.ends_with(".tsv")) return FileFormat::tsv;
  if (plain.ends_with(".xlsx") || plain.ends_with(".xlsm")) return FileFormat::xlsx;
  if (plain.ends_with(".parquet")) return FileFormat::parquet;
  if (plain.ends_with(".jsonl") || plain.ends_with(".ndjson") || plain.ends_with(".json")) return FileFormat::jsonl;
  return std::nullopt;
}

}  // namespace anydelta
