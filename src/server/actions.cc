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

/// An approval is for the deletes that its giver saw: no more of them, and not once the feed has moved on.
int64_t approvable(const api::View& view, const std::string& number) {
  const api::Request stopped = named_request(view, number);
  if (stopped.refused_deletes == 0) reject(409, "the guard did not stop request ", stopped.number);
  if (stopped.number < view.stored().request)
    reject(409, "a later request is green, so there is nothing left to approve");
  return stopped.number;
}

api::Outcome resend(const api::Target& target) {
  const api::DeliveryReport report = target.resend();
  api::Outcome outcome{.feed = target.info().feed, .deliveries = {report}};
  if (report.error.empty()) return outcome;
  outcome.exit_status = static_cast<int>(Exit::target);
  outcome.error = cat("target ", report.target, ": ", report.error);
  return outcome;
}

api::Scheduler::Work plan(const api::Feed& feed, const std::string& action, const ServerRequest& request,
                          const api::Limits& limits) {
  if (action == "run") {
    argument(request, "");
    return [=](const api::Feed& free) { return free.run({.limits = limits}); };
  }
  if (action == "approve") {
    const std::string number = argument(request, "request");
    approvable(feed.view(), number);
    return [=](const api::Feed& free) {
      const int64_t stopped = approvable(free.view(), number);
      return free.approve(stopped, {.limits = limits});
    };
  }
  if (action == "rollback") {
    const int64_t number = named_request(feed.view(), argument(request, "to")).number;
    return [=](const api::Feed& free) { return free.rollback(number, {.limits = limits}); };
  }
  if (action != "resend") reject(404, "the actions are run, approve, rollback and resend");
  const std::string name = argument(request, "target");
  for (const api::Target& target : feed.targets()) {
    if (target.info().name == name) return [=](const api::Feed&) { return resend(target); };
  }
  reject(400, "the feed has no target ", shown(name));
}

}  // namespace

ServerReply action_reply(Operations& operations, const ServerRequest& request) {
  const api::Feed feed = operations.feed(request.path.at(2));
  const std::string& action = request.path.at(3);
  const uint64_t number = operations.submit(feed.name(), plan(feed, action, request, operations.limits()));
  log_event(Level::info, "action",
            JsonLine()
                .text("feed", feed.name())
                .text("action", action)
                .text("body", request.body)
                .text("peer", request.peer));
  return {.status = 202, .body = JsonLine().number("action", number).str()};
}

}  // namespace anydelta
