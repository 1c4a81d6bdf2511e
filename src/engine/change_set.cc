#include "engine/change_set.h"

#include "delivery/feed_rows.h"
#include "engine/history.h"

namespace anydelta {
namespace {

Request as_if_not_stopped(Request request, const FeedView& view) {
  const bool overwritten = !view.feed().remote.empty() && view.request(request.number + 1);
  if (!request.stop.is_kept() || overwritten) {
    throw_usage("the guard stopped request ", request.number, ", and its rows are not kept. See `anydelta requests ",
                view.feed().name, "` for a later one, or run the feed again");
  }
  request.log = request.stop.log;
  request.counts = request.stop.counts;
  return request;
}

ChangeSet from_log(const Project& project, const std::string& feed, bool numbered,
                   const std::function<std::vector<Request>(const FeedView&)>& select) {
  const FeedSettings settings = project.feed(feed);
  const auto view = std::make_shared<const FeedView>(project.store, settings.name);
  ChangeSet set{.feed = settings.name, .requests = select(*view), .numbered = numbered};
  set.layout = set.requests.empty() ? view->feed().layout : set.requests.back().layout;
  for (const Request& request : set.requests) {
    if (request.log.changes > 0 && !set.layout.continues(request.layout)) {
      throw_fault("the key or a column's type changed after request ", request.number,
                  ". Read the requests one by one with --request");
    }
  }
  set.play = [view, cluster = settings.source.connection, layout = set.layout](const Request& request,
                                                                               const auto& visit) {
    open_feed_rows(*view, cluster)->play(request, layout, visit);
  };
  return set;
}

}  // namespace

Request require_request(const FeedView& view, int64_t number) {
  auto request = view.request(number);
  if (!request) throw_usage("there is no request ", number, ". See `anydelta requests ", view.feed().name, '`');
  return *request;
}

ChangeSet ChangeSet::of_request(const Project& project, const std::string& feed, std::optional<int64_t> number) {
  return from_log(project, feed, false, [&](const FeedView& view) -> std::vector<Request> {
    if (!number && view.feed().active_request == 0) return {};
    const Request request = require_request(view, number.value_or(view.feed().active_request));
    if (request.stop.counts.deleted > 0) return {as_if_not_stopped(request, view)};
    if (request.status != Request::Status::green) {
      throw_usage("request ", request.number, " is ", status_name(request.status), ", so it has changed nothing",
                  request.error.empty() ? "" : ": " + request.error);
    }
    view.require_logged(request);
    return {request};
  });
}

ChangeSet ChangeSet::since(const Project& project, const std::string& feed, int64_t number) {
  return from_log(project, feed, true, [&](const FeedView& view) {
    if (number != 0) require_request(view, number);
    return view.log_since(number);
  });
}

ChangeSet ChangeSet::between(const SourceSettings& old_source, const SourceSettings& new_source, const RowRules& rules,
                             const Resources& resources) {
  const auto difference = std::make_shared<const Difference>(old_source, new_source, rules, resources);
  return {.feed = "diff",
          .layout = difference->request().layout,
          .requests = {difference->request()},
          .play = [difference](const Request& request, const Visit& visit) {
            LogReader(difference->data_folder(), request.log, request.layout.columns).play(visit);
          }};
}

}  // namespace anydelta
