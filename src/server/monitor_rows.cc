#include <algorithm>

#include "net/url.h"
#include "rows/values.h"
#include "server/cursor.h"
#include "server/log.h"
#include "server/reports.h"
#include "server/routes.h"

// The rows behind the monitor's page: changes, a key's history, downloads.
namespace anydelta {
namespace {

constexpr size_t kPageChanges = 100;
constexpr size_t kPageBytes = 2 << 20;
/// Of a longer value a caller gets only the start, unless it asks for whole values.
constexpr size_t kMostValueBytes = 2000;

bool switch_in(const ServerRequest& request, const std::string& name, bool usually) {
  if (!request.query.contains(name)) return usually;
  if (request.option(name) != "true" && request.option(name) != "false") reject(400, name, " takes true or false");
  return request.option(name) == "true";
}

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
std::string values_json(api::Values cells, bool whole) {
  if (cells.empty()) return "null";
  Names values(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (!cell) {
      values[i] = "null";
      continue;
    }
    std::string text(*cell);
    if (!whole && text.size() > kMostValueBytes) {
      text.resize(kMostValueBytes);
      while (!is_utf8(text)) text.pop_back();
      text += "…";
    }
    append_json_string(values[i], text);
  }
  return cat('[', join(values, ","), ']');
}

JsonLine change_json(const api::Change& change, bool whole) {
  Names changed;
  for (size_t i = 0; change.kind == api::Change::Kind::update && i < change.after.size(); ++i) {
    if (change.before[i] != change.after[i]) changed.push_back(cat(i));
  }
  JsonLine line;
  line.text("op", cat(static_cast<char>(change.kind))).raw("before", values_json(change.before, whole));
  return line.raw("after", values_json(change.after, whole)).list("changed", changed);
}

/// The options are named after the key columns, with "key." in front. One that is left out is NULL.
Row wanted_key(const api::Layout& layout, const ServerRequest& request) {
  if (layout.key.empty()) reject(400, "the feed has no key, so its rows have no history");
  const Schema schema = typed(layout.columns);
  Row key;
  key.resize(layout.columns.size());
  for (const auto& [name, text] : request.query) {
    if (name == "before" || name == "whole") continue;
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

/// Gathers one page of a request's changes.
class ChangePage {
 public:
  ChangePage(const api::Request& of, const ServerRequest& request)
      : of_(of), wanted_(request.option("op")), whole_(switch_in(request, "whole", false)) {
    if (request.query.contains("cursor")) start_ = read_token(request.option("cursor"), 3, context());
    if (!wanted_.empty() && wanted_ != "I" && wanted_ != "U" && wanted_ != "D") reject(400, "op takes I, U or D");
  }

  api::LogPlace start() const { return {of_.number - 1, start_[0], start_[1], start_[2]}; }

  /// False if the change belongs on the next page.
  bool add(const api::Change& change) {
    if (!wanted_.empty() && wanted_.front() != static_cast<char>(change.kind)) return true;
    if (changes_.size() == kPageChanges || bytes_ > kPageBytes) return false;
    bytes_ += changes_.emplace_back(change_json(change, whole_).str()).size();
    return true;
  }

  ServerReply reply(const std::optional<api::LogPlace>& next) const {
    JsonLine line;
    line.raw("columns", columns_json(of_.layout)).list("changes", changes_);
    line.text_or_null("next", next ? make_token({next->block, next->in_block, next->done}, context()) : "");
    return {.body = line.str()};
  }

 private:
  /// A staged request has other changes once it is approved.
  std::string context() const { return of_.status == "green" ? of_.uuid : of_.uuid + of_.status; }

  const api::Request& of_;
  std::string wanted_;
  bool whole_;
  std::vector<uint64_t> start_ = {0, 0, 0};
  Names changes_;
  size_t bytes_ = 0;
};

}  // namespace

ServerReply changes_reply(const api::View& view, const api::Request& of, const ServerRequest& request) {
  ChangePage page(of, request);
  return page.reply(
      view.read_log(page.start(), of.number, [&](const api::Change& change) { return page.add(change); }));
}

ServerReply stopped_changes_reply(const api::Changes& changes, const api::Request& of, const ServerRequest& request) {
  ChangePage page(of, request);
  std::optional<api::LogPlace> next;
  uint64_t done = 0;
  changes.for_each([&](const api::Change& change) {
    if (done >= page.start().done && !page.add(change)) next = api::LogPlace{.done = done};
    ++done;
    return !next;
  });
  return page.reply(next);
}

ServerReply history_reply(const api::View& view, const ServerRequest& request) {
  const api::Layout layout = view.stored().layout;
  const Row key = wanted_key(layout, request);
  const bool whole = switch_in(request, "whole", false);
  Names changes;
  size_t bytes = 0;
  const auto add = [&](const api::Change& change, Micros started) {
    JsonLine step = change_json(change, whole);
    step.number("request", change.request).text("started", describe_time(started));
    bytes += changes.emplace_back(step.str()).size();
    return changes.size() < kPageChanges && bytes <= kPageBytes;
  };
  const int64_t next = view.history(key.cells(), request.count("before").value_or(INT64_MAX), add);
  std::string current = "null";
  const api::Image image = view.image();
  image.find(image.id_of(key.cells()), [&](api::Values row, uint64_t) { current = values_json(row, whole); });
  JsonLine line;
  line.raw("columns", columns_json(layout)).raw("current", current);
  return {.body = line.list("changes", changes).raw("next", next > 0 ? cat(next) : "null").str()};
}

ServerReply download_reply(const api::Project& project, const api::Feed& feed, std::optional<int64_t> number,
                           const ServerRequest& request) {
  const std::map<std::string, std::string> types{{"csv", "text/csv; charset=utf-8"},
                                                 {"tsv", "text/tab-separated-values; charset=utf-8"},
                                                 {"jsonl", "application/jsonl"},
                                                 {"parquet", "application/vnd.apache.parquet"}};
  for (const auto& [option, value] : request.query) {
    if (option != "format" && option != "for_spreadsheet" && (option != "shape" || !number))
      reject(400, "this download takes no ", shown(option));
  }
  const std::string extension = request.query.contains("format") ? request.option("format") : "csv";
  if (!types.contains(extension)) reject(400, "format takes csv, tsv, jsonl or parquet");
  const std::string name = cat(replace_all(feed.name(), "/", "_"), number ? cat('-', *number) : "", '.', extension);
  ServerReply reply{.content_type = types.at(extension)};
  reply.headers["Content-Disposition"] = "attachment; filename*=UTF-8''" + percent_encode(name);
  const api::View view = feed.view();
  if (!number && view.stored().request == 0) reject(404, "the feed has no green request yet");
  // What the shape cannot express is refused now, while there is still a status to send.
  const std::string shape = request.query.contains("shape") ? request.option("shape") : "rows";
  const api::Rows rows = number ? project.changes(feed.name(), number).rows(shape) : view.rows();
  const bool for_spreadsheet = switch_in(request, "for_spreadsheet", extension == "csv");
  if (for_spreadsheet && extension != "csv") reject(400, "for_spreadsheet goes only with the format csv");
  reply.stream = [=](const auto& sink) {
    try {
      rows.write(sink, {.format = extension, .for_spreadsheet = for_spreadsheet});
    } catch (const std::exception& error) {
      log_event(Level::warning, "download", JsonLine().text("file", name).text("error", redact(error.what())));
      throw;
    }
  };
  return reply;
}

}  // namespace anydelta
