#include "output/manifest.h"

#include <algorithm>

#include "base/error.h"
#include "base/json_line.h"
#include "rows/json.h"
#include "rows/schema.h"
#include "sources/file/file_system.h"

namespace anydelta {
namespace {

constexpr size_t kNumberDigits = 10;
constexpr size_t kRecentFiles = 100;
constexpr const char* kManifestStem = "_manifest";

StringMap json_members(std::string_view object) {
  StringMap members;
  JsonParser().read_object(object,
                           [&](std::string_view name, Cell value, bool) { members.emplace(name, value.value_or("")); });
  return members;
}

/// The request in a name that is the feed's `delivered_name` and one of the extensions.
std::optional<int64_t> request_in(const std::string& name, const std::string& feed, const Names& extensions) {
  const size_t dot = name.rfind('.');
  if (dot == std::string::npos || dot < kNumberDigits || std::ranges::count(extensions, name.substr(dot + 1)) == 0)
    return std::nullopt;
  const auto request = parse_integer(name.substr(dot - kNumberDigits, kNumberDigits));
  return request && name.substr(0, dot) == delivered_name(feed, *request) ? request : std::nullopt;
}

std::optional<int64_t> delivered_request(const std::string& name, const std::string& feed) {
  return request_in(name, feed, {"csv", "tsv", "parquet", "jsonl"});
}

std::map<int64_t, ListedFile> parse_list(const std::string& json, const std::string& feed) {
  std::map<int64_t, ListedFile> list;
  for (const auto& [name, entry] : json_members(json)) {
    StringMap facts = json_members(entry);
    const auto request = delivered_request(name, feed);
    if (!request || facts["xxh128"].empty()) throw_fault("its entry for ", shown(name), " is wrong");
    list[*request] = {.name = name,
                      .time = parse_integer(facts["time"]).value_or(0),
                      .bytes = parse_integer(facts["bytes"]).value_or(0),
                      .checksum = facts["xxh128"]};
  }
  return list;
}

std::string name_set_json(const Names& names) {
  JsonLine object;
  for (const std::string& name : names) object.flag(name, true);
  return object.str();
}

Names parse_name_set(const std::string& json) {
  Names names;
  for (const auto& [name, value] : json_members(json.empty() ? "{}" : json)) names.push_back(name);
  return names;
}

/// By each column's name, its former names by their numbers from 1.
std::string former_names_json(const Schema& renamed) {
  JsonLine columns;
  for (const Column& column : renamed) {
    JsonLine names;
    for (size_t i = 0; i < column.former_names.size(); ++i) names.text(cat(i + 1), column.former_names[i]);
    columns.raw(column.name, names.str());
  }
  return columns.str();
}

Schema parse_former_names(const std::string& json) {
  Schema renamed;
  for (const auto& [name, numbered] : json_members(json.empty() ? "{}" : json)) {
    StringMap names = json_members(numbered);
    Column& column = renamed.emplace_back(Column{.name = name});
    for (size_t n = 1; names.contains(cat(n)); ++n) column.former_names.push_back(names[cat(n)]);
  }
  return renamed;
}

Manifest parse_manifest(std::string_view text) {
  StringMap members = json_members(text);
  if (!parse_integer(members["request"])) throw_fault("it names no request");
  const auto number = [&](const std::string& name) { return parse_integer(members[name]).value_or(0); };
  std::map<int64_t, std::string> recent;
  for (const std::string& entry : split(members["recent"], ' ')) {
    if (const Names parts = split(entry, ':'); parts.size() == 2)
      recent[parse_integer(parts[0]).value_or(0)] = parts[1];
  }
  const bool has_list = members.contains("list");
  return {.feed = members["feed"],
          .target = members["target"],
          .request = number("request"),
          .uuid = members["uuid"],
          .meaning = members["meaning"],
          .spelling = members["spelling"],
          .key = members.contains("key") ? std::optional(members["key"]) : std::nullopt,
          .measures = members.contains("measures") ? std::optional(members["measures"]) : std::nullopt,
          .additive = members["additive"] == "true",
          .renamed = parse_former_names(members["former_names"]),
          .blank_texts = parse_name_set(members["blank_texts"]),
          .sized_decimals = members["sized_decimals"] == "true",
          .load = members["load"],
          .image = number("image"),
          .files = number("files"),
          .recent = std::move(recent),
          .mismatch = number("mismatch"),
          .list = parse_list(has_list ? members["list"] : "{}", members["feed"]),
          .earlier = number("earlier"),
          .listed_after = number(has_list ? "listed_after" : "request"),
          .erasures = number("erasures"),
          .erased = number("erased"),
          .erasing = members["erasing"]};
}

}  // namespace

void Manifest::add_file(const std::string& directory, int64_t of_request, const std::string& its_uuid,
                        ListedFile file) {
  if (list.size() >= kRecentFiles) {
    write(directory, request);
    earlier = request;
    list.clear();
  }
  list[of_request] = std::move(file);
  ++files;
  recent[of_request] = its_uuid.substr(0, 8);
  if (recent.size() > kRecentFiles) recent.erase(recent.begin());
}

void Manifest::relist(const std::string& directory, const std::map<int64_t, ListedFile>& rewritten) const {
  int64_t number = 0;
  for (std::optional page = *this; page; page = page->earlier_page(directory)) {
    for (auto& [of_request, file] : page->list) {
      if (rewritten.contains(of_request)) file = rewritten.at(of_request);
    }
    page->write(directory, std::exchange(number, page->earlier));
    if (number < rewritten.begin()->first) break;
  }
}

std::optional<Manifest> Manifest::earlier_page(const std::string& directory) const {
  auto page = earlier > 0 ? read(directory, earlier) : std::nullopt;
  return page && page->load == load && page->earlier < earlier ? page : std::nullopt;
}

void Manifest::reach_back(const std::string& directory, int64_t first) {
  while (earlier >= first) {
    auto page = earlier_page(directory);
    if (!page) break;
    list.merge(page->list);
    recent.merge(page->recent);
    earlier = page->earlier;
  }
  if (listed_after == 0 || listed_after < first) return;
  for (const auto& [of_request, name] : OwnFiles(directory, feed).delivered) {
    if (of_request >= std::max(first, image) && of_request <= listed_after) list[of_request] = {.name = name};
  }
}

std::string Manifest::path_in(const std::string& directory, int64_t page) {
  return cat(directory, '/', page > 0 ? delivered_name(kManifestStem, page) : kManifestStem, ".json");
}

std::optional<Manifest> Manifest::read(const std::string& directory, int64_t page) {
  const std::string path = path_in(directory, page);
  if (!file_status(path)) return std::nullopt;
  const std::string text = read_whole_file(path);
  try {
    return parse_manifest(text);
  } catch (const Error& error) {
    throw_fault(path, " is damaged: ", error.what(),
                ". Restore it, or remove it and `anydelta resend` the target that writes the directory");
  }
}

void Manifest::write(const std::string& directory, int64_t page) const {
  Names marks;
  for (const auto& [of_request, mark] : recent) marks.push_back(cat(of_request, ':', mark));
  JsonLine entries;
  for (const auto& [of_request, file] : list) {
    JsonLine entry;
    entry.text("holds", of_request == image ? "image" : "changes").number("time", file.time);
    entries.raw(file.name, entry.number("bytes", file.bytes).text("xxh128", file.checksum).str());
  }
  JsonLine line;
  line.text("feed", feed).number("request", request).text("uuid", uuid).text("meaning", meaning);
  line.text("spelling", spelling).text("load", load).number("image", image).number("files", files);
  line.text("recent", join(marks, " ")).number("mismatch", mismatch).text("target", target);
  if (key) line.text("key", *key);
  if (measures) line.text("measures", *measures).flag("additive", additive);
  if (!renamed.empty()) line.raw("former_names", former_names_json(renamed));
  if (!blank_texts.empty()) line.raw("blank_texts", name_set_json(blank_texts));
  if (erased > 0) line.number("erasures", erasures).number("erased", erased).text("erasing", erasing);
  line.flag("sized_decimals", sized_decimals);
  line.number("earlier", earlier).number("listed_after", listed_after).raw("list", entries.str());
  AtomicFile file(path_in(directory, page));
  file.write(line.str() + '\n');
  file.commit();
}

std::string key_text(Names columns) {
  for (std::string& column : columns) column = fold_name(column);
  std::ranges::sort(columns);
  return join(columns);
}

std::string delivered_name(const std::string& feed, int64_t request) {
  const std::string number = cat(request);
  return cat(replace_all(feed, "/", "_"), '-', std::string(kNumberDigits - number.size(), '0'), number);
}

bool looks_delivered(std::string_view path) {
  static const std::string pattern = cat("*-", replace_all(std::string(kNumberDigits, '#'), "#", "[0-9]"), "[. ]*");
  return matches_pattern(pattern, std::string(path.substr(path.rfind('/') + 1)));
}

OwnFiles::OwnFiles(const std::string& directory, const std::string& feed) {
  for (const FileStatus& file : find_files(escape_glob(directory) + "/*")) {
    const std::string name = file.path.substr(file.path.rfind('/') + 1);
    if (const auto request = delivered_request(name, feed)) delivered.emplace(*request, name);
    if (const auto request = request_in(name, kManifestStem, {"json"})) pages.emplace(*request, name);
  }
}

}  // namespace anydelta
