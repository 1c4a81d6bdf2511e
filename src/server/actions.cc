#include "rows/json.h"
#include "server/log.h"
#include "server/routes.h"

// What the monitor's buttons do.
namespace anydelta {
namespace {

/// The one member that an action takes; with no name, it takes none.
std::string argument(const ServerRequest& request, std::string_view name) {
  std::string found;
  try {
    JsonParser().read_object(trim(request.body).empty() ? "{}" : request.body,
                             [&](std::string_view member, Cell value, bool) {
                               if (member != name) reject(400, "this action takes no ", shown(member));
                               found = value.value_or("");
                             });
  } catch (const Error& error) {
    reject(400, "the body is no JSON object: ", error.what());
  }
  if (found.empty() && !name.empty()) reject(400, "this action needs ", shown(name), " in its body");
  return found;
}

api::Request named_request(const api::View& view, const std::string& number) {
  const auto request = view.request(parse_integer(number).value_or(0));
  if (!request) reject(400, "there is no request ", shown(number));
  return *request;
}

/// Refuses what can be told at once, while there is still a status to send. `Feed::approve` has the last word.
int64_t approvable(const api::View& view, const std::string& number) {
  const api::Request stopped = named_request(view, number);
  if (stopped.number <= view.stored().request)
    reject(409, "request ", view.stored().request, " is green, so there is nothing left to approve");
  if (stopped.refused_deletes == 0) reject(409, "the guard did not stop request ", stopped.number);
  return stopped.number;
}

api::Target named_target(const api::Feed& feed, const std::string& name) {
  for (const api::Target& target : feed.targets()) {
    if (target.info().name == name) return target;
  }
  reject(400, "the feed has no target ", shown(name));
}

api::Outcome resend(const api::Target& target) {
  const api::DeliveryReport report = target.resend();
  api::Outcome outcome{.feed = target.info().feed, .deliveries = {report}};
  if (report.error.empty()) return outcome;
  outcome.exit_status = static_cast<int>(Exit::target);
  outcome.error = cat("target ", report.target, ": ", report.error);
  return outcome;
}

/// The work takes its settings from the feed that it is given, since the project file may be edited before it begins.
Operations::Work plan(const api::Feed& feed, const std::string& action, const ServerRequest& request) {
  if (action == "run") {
    argument(request, "");
    return [](const api::Feed& free, const api::Limits& limits) { return free.run({.limits = limits}); };
  }
  if (action == "approve") {
    const int64_t number = approvable(feed.view(), argument(request, "request"));
    return [=](const api::Feed& free, const api::Limits& limits) { return free.approve(number, {.limits = limits}); };
  }
  if (action == "rollback") {
    const int64_t number = named_request(feed.view(), argument(request, "to")).number;
    return [=](const api::Feed& free, const api::Limits& limits) { return free.rollback(number, {.limits = limits}); };
  }
  if (action != "resend") reject(404, "the actions are run, approve, rollback and resend");
  const std::string name = named_target(feed, argument(request, "target")).info().name;
  return [=](const api::Feed& free, const api::Limits&) { return resend(named_target(free, name)); };
}

}  // namespace

ServerReply action_reply(Operations& operations, const ServerRequest& request) {
  const api::Feed feed = operations.feed(request.path.at(2));
  const std::string& action = request.path.at(3);
  const uint64_t number = operations.submit(feed.name(), plan(feed, action, request));
  log_event(Level::info, "action",
            JsonLine()
                .text("feed", feed.name())
                .text("action", action)
                .text("body", request.body)
                .text("peer", request.peer));
  return {.status = 202, .body = JsonLine().number("action", number).str()};
}

}  // namespace anydelta
