#include <algorithm>
#include <array>

#include "engine/reports.h"
#include "server/routes.h"

// What the monitor's page is told about feeds and requests.
namespace anydelta {
namespace {

std::string seconds(std::optional<Micros> span) { return span ? cat(std::max<Micros>(*span, 0) / kSecond) : "null"; }

/// A URL, a command's arguments and a query may hold secrets, so none is shown.
std::string describe_source(const SourceSettings& source) {
  if (source.connection) return cat(source.connection->name, ": ", source.query.empty() ? source.table : "a query");
  return redact(source.command.empty() ? source.file : "the output of " + source.command.front());
}

JsonLine target_json(const TargetSettings& target, const Health& health) {
  JsonLine line;
  line.text("target", target.name).text("status", health.status).number("request", health.request);
  line.number("lag", health.waiting).raw("age_seconds", seconds(health.age)).text_or_null("error", health.error);
  line.text("mode", target_mode_names().at(static_cast<size_t>(target.mode)));
  return line.text("place", target.connection ? cat(target.connection->name, ": ", target.table) : target.directory);
}

JsonLine feed_json(const WatchedFeed& feed) {
  constexpr std::array<std::string_view, 4> lights{"red", "yellow", "idle", "green"};
  JsonLine line;
  line.text("feed", feed.settings.name).text("light", lights.at(static_cast<size_t>(feed.light)));
  line.text_or_null("attention", feed.attention).number("request", feed.record.active_request);
  line.number("rows", feed.record.rows).raw("age_seconds", seconds(feed.health.age)).flag("busy", feed.standing.busy);
  line.text("method", feed.settings.method->name());
  line.text_or_null("schedule", feed.settings.schedule.describe());
  line.raw("due_seconds", feed.standing.due ? seconds(*feed.standing.due - system_time()) : "null");
  Names targets;
  for (const auto& [target, health] : feed.targets) targets.push_back(target_json(target, health).str());
  Names recent;
  for (const Request& request : feed.recent) {
    JsonLine brief;
    brief.number("request", request.number).text("status", status_name(request.status));
    brief.number("inserted", request.counts.inserted).number("updated", request.counts.updated);
    recent.push_back(brief.number("deleted", request.counts.deleted).str());
  }
  return line.list("targets", targets).list("recent", recent);
}

JsonLine request_detail(const FeedView& view, const Request& request) {
  JsonLine line = request_json(view.feed().name, request, status_name(request.status));
  line.number("milliseconds", std::max<Micros>(request.finished - request.started, 0) / 1000);
  line.number("refused_deletes", request.refused_deletes)
      .flag("expired", request.number <= view.feed().expired_through);
  return line;
}

ServerReply overview(const Operations& operations) {
  Names feeds;
  for (const WatchedFeed& feed : operations.states(operations.feeds())) feeds.push_back(feed_json(feed).str());
  Names problems;
  for (const auto& [pattern, error] : operations.problems())
    problems.push_back(JsonLine().text("feed", pattern).text("error", error).str());
  return {.body = JsonLine().list("feeds", feeds).list("problems", problems).str()};
}

ServerReply one_feed(const Operations& operations, const std::string& name, bool may_act) {
  // Asked first, so that the state is no older than the result.
  const Operations::Result result = operations.last_result(name);
  const WatchedFeed feed = operations.states({name}).front();
  const Layout& layout = feed.record.layout;
  Names key;
  for (const size_t column : layout.key) key.push_back(layout.columns[column].name);
  JsonLine line = feed_json(feed);
  line.text("source", describe_source(feed.settings.source)).texts("key", key).flag("may_act", may_act);
  line.flag("remote", feed.settings.method->cluster_image() != nullptr)
      .number("expired_through", feed.record.expired_through);
  return {.body = line.number("action", result.number).text_or_null("action_error", result.error).str()};
}

ServerReply request_list(const FeedView& view, const ServerRequest& request) {
  Names lines;
  for (const Request& found : view.requests_before(request.count("before").value_or(INT64_MAX),
                                                   std::min<int64_t>(request.count("limit").value_or(50), 1000)))
    lines.push_back(request_detail(view, found).str());
  return {.body = JsonLine().list("requests", lines).str()};
}

}  // namespace

ServerReply monitor_reply(const Operations& operations, const ServerRequest& request, bool may_act) {
  const Names& path = request.path;
  if (path.size() == 2) return overview(operations);
  if (path.size() == 3) return one_feed(operations, path[2], may_act);
  const FeedSettings feed = operations.settings(path[2]);
  const FeedView view(operations.project().store, feed.name);
  if (path.size() == 4 && path[3] == "requests") return request_list(view, request);
  if (path.size() == 4 && path[3] == "history") return history_reply(view, request);
  if (path.size() == 4 && path[3] == "download") return download_reply(operations.project(), feed, {}, request);
  if (path.size() == 4 || path.size() > 6 || path[3] != "requests") reject(404, "there is no such route");
  const auto found = view.request(parse_integer(path[4]).value_or(0));
  if (!found) reject(404, "there is no request ", shown(path[4]));
  if (path.size() == 5) return {.body = request_detail(view, *found).str()};
  if (found->log.changes != found->counts.changes())
    reject(410, "request ", found->number, " has left the change log. Raise `keep` to hold requests longer");
  if (path[5] == "changes") return changes_reply(view, *found, request);
  if (path[5] == "download") return download_reply(operations.project(), feed, found->number, request);
  reject(404, "there is no such route");
}

}  // namespace anydelta
