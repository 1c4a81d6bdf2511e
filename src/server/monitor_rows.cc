#include <algorithm>

#include "base/json_line.h"
#include "delivery/feed_rows.h"
#include "engine/change_set.h"
#include "engine/reports.h"
#include "net/url.h"
#include "server/cursor.h"
#include "server/routes.h"

// The rows behind the monitor's page: changes, a key's history, downloads.
namespace anydelta {
namespace {

constexpr size_t kPageChanges = 100;
constexpr size_t kPageBytes = 2 << 20;
/// Of a longer value the page gets only the start.
constexpr size_t kMostValueBytes = 2000;
/// How much of the change log one call for a key's history searches; the request that crosses this is searched whole.
constexpr uint64_t kSearchedChanges = 5'000'000;
constexpr int64_t kSearchedRequests = 2000;

std::string columns_json(const Layout& layout) {
  Names columns;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    JsonLine line;
    line.text("name", layout.columns[i].name).text("type", type_name(layout.columns[i].type));
    columns.push_back(
        line.flag("number", layout.columns[i].type.is_number()).flag("key", contains(layout.key, i)).str());
  }
  return cat('[', join(columns, ","), ']');
}

/// All values are strings, since a script would round long numbers.
std::string values_json(Cells cells, const Schema& columns) {
  if (cells.empty()) return "null";
  Names values(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (!cell) {
      values[i] = "null";
      continue;
    }
    std::string text = value_text(*cell, columns[i].type);
    if (text.size() > kMostValueBytes) {
      text.resize(kMostValueBytes);
      while (!is_utf8(text)) text.pop_back();
      text += "…";
    }
    append_json_string(values[i], text);
  }
  return cat('[', join(values, ","), ']');
}

JsonLine change_json(const Change& change, const Schema& columns) {
  Names changed;
  for (size_t i = 0; change.operation == Operation::update && i < columns.size(); ++i) {
    if (change.before[i] != change.after[i]) changed.push_back(cat(i));
  }
  JsonLine line;
  line.text("op", cat(static_cast<char>(change.operation))).raw("before", values_json(change.before, columns));
  return line.raw("after", values_json(change.after, columns)).list("changed", changed);
}

/// The options are named after the key columns, with "key." in front. One that is left out is NULL.
Row wanted_key(const Layout& layout, const ServerRequest& request) {
  Row key;
  key.resize(layout.columns.size());
  for (const auto& [name, text] : request.query) {
    if (name == "before") continue;
    const auto column = name.starts_with("key.") ? find_column(layout.columns, name.substr(4)) : std::nullopt;
    if (!column || !contains(layout.key, *column))
      reject(400, shown(name), " is not key.COLUMN for a column of the key");
    const Column& declared = layout.columns[*column];
    if (!parse_value(text, declared.type, {}, key, *column))
      reject(400, shown(text), " does not fit ", shown(declared.name), ", which is of type ", type_name(declared.type));
  }
  return key;
}

}  // namespace

ServerReply changes_reply(const FeedView& view, const Request& of, const ServerRequest& request) {
  view.require_local("Paging through changes");
  LogReader log(view.data_folder(), of.log, of.layout.columns);
  if (request.query.contains("cursor")) {
    const auto numbers = read_token(request.option("cursor"), 3, of.uuid);
    log.seek({.block = numbers[0], .in_block = numbers[1], .done = numbers[2]});
  }
  const std::string wanted = request.option("op");
  if (!wanted.empty() && wanted != "I" && wanted != "U" && wanted != "D") reject(400, "op takes I, U or D");
  Names changes;
  std::string next;
  size_t bytes = 0;
  for (LogReader::Place place = log.place(); const Change* change = log.next(); place = log.place()) {
    if (!wanted.empty() && wanted.front() != static_cast<char>(change->operation)) continue;
    if (changes.size() == kPageChanges || bytes > kPageBytes) {
      next = make_token({place.block, place.in_block, place.done}, of.uuid);
      break;
    }
    bytes += changes.emplace_back(change_json(*change, of.layout.columns).str()).size();
  }
  return {
      .body =
          JsonLine().raw("columns", columns_json(of.layout)).list("changes", changes).text_or_null("next", next).str()};
}

ServerReply history_reply(const FeedView& view, const ServerRequest& request) {
  view.require_local("A key's history");
  const FeedRecord& feed = view.feed();
  const Layout& layout = feed.layout;
  if (!layout.keyed()) reject(400, "the feed has no key, so its rows have no history");
  const Row key = wanted_key(layout, request);
  std::string identity;
  layout.append_identity(identity, key.cells());
  Segment::Cursor cursor;
  Row current;
  const Image image = view.image();
  const bool present = image.find(identity, layout, cursor, current) != kNoRow;

  Names changes;
  uint64_t searched = 0;
  int64_t next = 0;
  for (const Request& past : view.requests_before(
           std::min(request.count("before").value_or(INT64_MAX), feed.active_request + 1), kSearchedRequests)) {
    const bool reachable =
        past.number > feed.expired_through && (past.log.changes == 0 || layout.continues(past.layout));
    next = reachable && past.number > feed.expired_through + 1 ? past.number : 0;
    if (!reachable) break;
    LogReader(view.data_folder(), past.log, layout.columns).play([&](const Change& change) {
      const Cells cells = change.latest();
      if (!std::ranges::all_of(layout.key, [&](size_t i) { return cells[i] == key[i]; })) return true;
      changes.push_back(change_json(change, layout.columns)
                            .number("request", past.number)
                            .text("started", describe_time(past.started))
                            .str());
      return false;
    });
    searched += past.log.changes;
    if (searched >= kSearchedChanges || changes.size() == kPageChanges) break;
  }
  JsonLine line;
  line.raw("columns", columns_json(layout))
      .raw("current", present ? values_json(current.cells(), layout.columns) : "null");
  return {.body = line.list("changes", changes).raw("next", next > 0 ? cat(next) : "null").str()};
}

ServerReply download_reply(const Project& project, const FeedSettings& feed, std::optional<int64_t> number,
                           const ServerRequest& request) {
  const std::map<std::string, std::string> types{{"csv", "text/csv; charset=utf-8"},
                                                 {"jsonl", "application/jsonl"},
                                                 {"parquet", "application/vnd.apache.parquet"}};
  for (const auto& [option, value] : request.query) {
    if (option != "format" && (option != "shape" || !number)) reject(400, "this download takes no ", shown(option));
  }
  const std::string extension = request.query.contains("format") ? request.option("format") : "csv";
  if (!types.contains(extension)) reject(400, "format takes csv, jsonl or parquet");
  const FileFormat format = format_of_name('.' + extension).value();
  const std::string name = cat(replace_all(feed.name, "/", "_"), number ? cat('-', *number) : "", '.', extension);
  ServerReply reply{.content_type = types.at(extension)};
  reply.headers["Content-Disposition"] = "attachment; filename*=UTF-8''" + percent_encode(name);
  if (number) {
    const Shape shape = parse_shape(request.query.contains("shape") ? request.option("shape") : "rows");
    const ChangeSet changes = ChangeSet::of_request(project, feed.name, number);
    // What the shape cannot express is refused now, while there is still a status to send.
    std::ignore = Shaper(shape, changes.layout, false, feed.name);
    reply.stream = [=](const ByteSink& sink) { changes.write(sink, format, shape, format == FileFormat::csv); };
    return reply;
  }
  const auto view = std::make_shared<const FeedView>(project.store, feed.name);
  if (view->feed().active_request == 0) reject(404, "the feed has no green request yet");
  reply.stream = [view, format, cluster = feed.source.connection](const ByteSink& sink) {
    const auto writer =
        make_row_writer(sink, view->feed().layout.columns, {.format = format}, format == FileFormat::csv);
    FeedRows(*view, cluster).scan([&](Cells cells) {
      writer->write(cells);
      return true;
    });
    writer->finish();
  };
  return reply;
}

}  // namespace anydelta
