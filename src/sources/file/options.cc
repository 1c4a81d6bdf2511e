#include "sources/file/options.h"

#include <algorithm>

#include "base/error.h"
#include "base/setting.h"
#include "rows/calendar.h"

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
  throw_usage("the format ", shown(value), " is unknown. Use csv, tsv, parquet, jsonl or sap-list");
}

char parse_delimiter(const std::string& value) {
  if (value == "\\t" || lower(value) == "tab") return '\t';
  if (value.size() != 1 || value == "\n" || value == "\r") {
    throw_usage("`delimiter` is ", shown(value), R"(, but takes one ASCII character, or "tab")");
  }
  return value[0];
}

}  // namespace

const Names& FileOptions::names() {
  static const Names all{"format", "delimiter", "quote",     "encoding",    "skip_rows",
                         "null",   "decimal",   "thousands", "date_format", "trim"};
  return all;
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
  if (name == "skip_rows") {
    skip_rows = parse_integer(value).value_or(-1);
    if (skip_rows < 0) throw_usage("`skip_rows` is ", shown(value), ", but takes a number of lines");
  }
  if (name == "date_format") {
    date_format = value;
    if (!is_date_pattern(value))
      throw_usage("`date_format` is ", shown(value),
                  R"(, but needs YYYY, MM and DD and knows only hh, mm and ss besides, as in "DD/MM/YYYY")");
  }
  if (name == "trim") {
    trim = value == "true";
    if (!trim && value != "false") throw_usage("`trim` is ", shown(value), ", but takes true or false");
  }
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
  if (plain.ends_with(".parquet")) return FileFormat::parquet;
  if (plain.ends_with(".jsonl") || plain.ends_with(".ndjson") || plain.ends_with(".json")) return FileFormat::jsonl;
  return std::nullopt;
}

}  // namespace anydelta
