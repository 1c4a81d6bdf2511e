#include "targets/registry.h"

#include <algorithm>

#include "base/disk.h"
#include "sources/file/file_system.h"
#include "sql/dialect.h"

namespace anydelta {
namespace {

/// Two targets in one place would share a position, and each would get only some of the requests.
void reject_shared_place(const Setting& table, const TargetSettings& target,
                         const std::vector<TargetSettings>& others) {
  const auto place = [](const TargetSettings& of) {
    return pack_strings(
        {of.connection ? of.connection->name : "", replace_all(of.table + of.directory, "{feed}", of.feed)});
  };
  for (const TargetSettings& other : others) {
    if (place(other) == place(target))
      table.reject("the target ", shown(other.name), " writes to the same place. Give each its own");
  }
}

}  // namespace

TargetSettings read_target(const Setting& table, const std::string& directory, const FindConnection& find_connection,
                           const std::vector<TargetSettings>& others) {
  Names known = FileOptions::names();
  known.insert(known.end(),
               {"feed", "connection", "table", "directory", "mode", "shape", "group_by", "rename", "keep", "timeout"});
  table.allow(known);
  if ((table.find("connection") == nullptr) == (table.find("directory") == nullptr))
    table.reject(printable(table.name), " needs exactly one of: connection, directory");
  reject_if_set(table, {"skip_rows", "thousands", "trim"}, "is for reading, not for a target");
  const Setting& feed = required(table, "feed");
  TargetSettings target{.name = table.name, .feed = feed.text(), .options = FileOptions::read(table)};
  const Setting* mode = table.find("mode");
  if (mode != nullptr) target.mode = static_cast<TargetMode>(mode->choice(target_mode_names()));
  if (const Setting* shape = table.find("shape")) shape->located([&] { target.shape = parse_shape(shape->text()); });
  if (const Setting* connection = table.find("connection")) {
    reject_if_set(table, {"format", "delimiter", "quote", "encoding", "null", "decimal"}, "goes with `directory`");
    target.connection = find_connection(*connection);
    if (target.connection->is_odata())
      connection->reject("an OData service is only read. A target is a database or a directory");
    const Setting& name = required(table, "table");
    name.located([&] { TableName::parse(target.table = name.text()); });
  } else {
    reject_if_set(table, {"table"}, "goes with `connection`");
    if (mode != nullptr && target.mode != TargetMode::history) mode->reject("history is the only mode of a directory");
    target.mode = TargetMode::history;
    target.directory = resolve_path(directory, text_of(table, "directory"));
    while (target.directory.size() > 1 && target.directory.ends_with('/')) target.directory.pop_back();
    if (target.directory.empty()) table.reject("`directory` is empty");
    if (!target.options.format)
      target.options.format = target.shape == Shape::debezium ? FileFormat::jsonl : FileFormat::parquet;
    if (target.options.format == FileFormat::sap_list) table.reject("a directory holds parquet, csv or jsonl");
  }
  if (is_glob(target.feed) && (target.table + target.directory).find("{feed}") == std::string::npos) {
    feed.reject("a pattern of feeds needs {feed} in `table` or `directory`, so that each has its own");
  }
  if (target.mode != TargetMode::history) reject_if_set(table, {"shape"}, R"(goes with mode = "history")");
  if (target.mode != TargetMode::additive) reject_if_set(table, {"group_by"}, R"(goes with mode = "additive")");
  if (target.mode == TargetMode::mirror || target.mode == TargetMode::additive) {
    reject_if_set(table, {"keep"}, "goes with the modes history, upsert and scd2");
  }
  target.group_by = texts_of(table, "group_by");
  if (const Setting* rename = table.find("rename")) {
    for (const Setting& column : rename->members()) target.rename.emplace_back(column.name, column.text());
    std::ranges::sort(target.rename);
  }
  if (const Setting* keep = table.find("keep")) target.keep = keep->duration();
  if (const Setting* timeout = table.find("timeout"); timeout != nullptr && timeout->duration() > 0)
    target.timeout = timeout->duration();
  reject_shared_place(table, target, others);
  return target;
}

}  // namespace anydelta
