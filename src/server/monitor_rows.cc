#include <algorithm>

#include "net/url.h"
#include "rows/values.h"
#include "server/cursor.h"
#include "server/reports.h"
#include "server/routes.h"

// The rows behind the monitor's page: changes, a key's history, downloads.
namespace anydelta {
namespace {

constexpr size_t kPageChanges = 100;
constexpr size_t kPageBytes = 2 << 20;
/// Of a longer value the page gets only the start.
constexpr size_t kMostValueBytes = 2000;

std::string columns_json(const api::Layout& layout) {
  const Schema schema = typed(layout.columns);
  Names columns;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    JsonLine line;
    line.text("name", layout.columns[i].name).text("type", layout.columns[i].type);
    columns.push_back(
        line.flag("number", schema[i].type.is_number()).flag("key", std::ranges::count(layout.key, i) > 0).str());
  }
  return cat('[', join(columns, ","), ']');
}

/// All values are strings, since a script would round long numbers.
std::string values_json(api::Values cells) {
  if (cells.empty()) return "null";
  Names values(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (!cell) {
      values[i] = "null";
      continue;
    }
    std::string text(*cell);
    if (text.size() > kMostValueBytes) {
      text.resize(kMostValueBytes);
      while (!is_utf8(text)) text.pop_back();
      text += "…";
    }
    append_json_string(values[i], text);
  }
  return cat('[', join(values, ","), ']');
}

JsonLine change_json(const api::Change& change) {
  Names changed;
  for (size_t i = 0; change.kind == api::Change::Kind::update && i < change.after.size(); ++i) {
    if (change.before[i] != change.after[i]) changed.push_back(cat(i));
  }
  JsonLine line;
  line.text("op", cat(static_cast<char>(change.kind))).raw("before", values_json(change.before));
  return line.raw("after", values_json(change.after)).list("changed", changed);
}

/// The options are named after the key columns, with "key." in front. One that is left out is NULL.
Row wanted_key(const api::Layout& layout, const ServerRequest& request) {
  if (layout.key.empty()) reject(400, "the feed has no key, so its rows have no history");
  const Schema schema = typed(layout.columns);
  Row key;
  key.resize(layout.columns.size());
  for (const auto& [name, text] : request.query) {
    if (name == "before") continue;
    const auto column = name.starts_with("key.") ? find_column(schema, name.substr(4)) : std::nullopt;
    if (!column || std::ranges::count(layout.key, *column) == 0)
      reject(400, shown(name), " is not key.COLUMN for a column of the key");
    const Column& declared = schema[*column];
    if (!parse_value(text, declared.type, {}, key, *column))
      reject(400, shown(text), " does not fit ", shown(declared.name), ", which is of type ", type_name(declared.type));
    if (const Cell value = key[*column]) key.copy(*column, value_text(*value, declared.type));
  }
  return key;
}

}  // namespace

ServerReply changes_reply(const api::View& view, const api::Request& of, const ServerRequest& request) {
  std::vector<uint64_t> at(3);
  if (request.query.contains("cursor")) at = read_token(request.option("cursor"), 3, of.uuid);
  const std::string wanted = request.option("op");
  if (!wanted.empty() && wanted != "I" && wanted != "U" && wanted != "D") reject(400, "op takes I, U or D");
  Names changes;
  size_t bytes = 0;
  const auto next = view.read_log({of.number - 1, at[0], at[1], at[2]}, of.number, [&](const api::Change& change) {
    if (!wanted.empty() && wanted.front() != static_cast<char>(change.kind)) return true;
    if (changes.size() == kPageChanges || bytes > kPageBytes) return false;
    bytes += changes.emplace_back(change_json(change).str()).size();
    return true;
  });
  JsonLine line;
  line.raw("columns", columns_json(of.layout)).list("changes", changes);
  line.text_or_null("next", next ? make_token({next->block, next->in_block, next->done}, of.uuid) : "");
  return {.body = line.str()};
}

ServerReply history_reply(const api::View& view, const ServerRequest& request) {
  const api::Layout layout = view.stored().layout;
  const Row key = wanted_key(layout, request);
  Names changes;
  const auto add = [&](const api::Change& change, Micros started) {
    changes.push_back(
        change_json(change).number("request", change.request).text("started", describe_time(started)).str());
    return changes.size() < kPageChanges;
  };
  const int64_t next = view.history(key.cells(), request.count("before").value_or(INT64_MAX), add);
  std::string current = "null";
  const api::Image image = view.image();
  image.find(image.id_of(key.cells()), [&](api::Values row, uint64_t) { current = values_json(row); });
  JsonLine line;
  line.raw("columns", columns_json(layout)).raw("current", current);
  return {.body = line.list("changes", changes).raw("next", next > 0 ? cat(next) : "null").str()};
}

ServerReply download_reply(const api::Project& project, const api::Feed& feed, std::optional<int64_t> number,
                           const ServerRequest& request) {
  const std::map<std::string, std::string> types{{"csv", "text/csv; charset=utf-8"},
                                                 {"jsonl", "application/jsonl"},
                                                 {"parquet", "application/vnd.apache.parquet"}};
  for (const auto& [option, value] : request.query) {
    if (option != "format" && (option != "shape" || !number)) reject(400, "this download takes no ", shown(option));
  }
  const std::string extension = request.query.contains("format") ? request.option("format") : "csv";
  if (!types.contains(extension)) reject(400, "format takes csv, jsonl or parquet");
  const std::string name = cat(replace_all(feed.name(), "/", "_"), number ? cat('-', *number) : "", '.', extension);
  ServerReply reply{.content_type = types.at(extension)};
  reply.headers["Content-Disposition"] = "attachment; filename*=UTF-8''" + percent_encode(name);
  const api::View view = feed.view();
  if (!number && view.stored().request == 0) reject(404, "the feed has no green request yet");
  // What the shape cannot express is refused now, while there is still a status to send.
  const std::string shape = request.query.contains("shape") ? request.option("shape") : "rows";
  const api::Rows rows = number ? project.changes(feed.name(), number).rows(shape) : view.rows();
  reply.stream = [=](const auto& sink) {
    rows.write(sink, {.format = extension, .for_spreadsheet = extension == "csv"});
  };
  return reply;
}

}  // namespace anydelta
