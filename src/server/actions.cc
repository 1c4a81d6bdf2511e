#include <algorithm>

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

Request named_request(const FeedView& view, const std::string& number) {
  const auto request = view.request(parse_integer(number).value_or(0));
  if (!request) reject(400, "there is no request ", shown(number));
  return *request;
}

/// An approval is for the deletes that its giver saw: no more of them, and not once the feed has moved on.
uint64_t approved_deletes(const Project& project, const std::string& feed, const std::string& number) {
  const FeedView view(project.store, feed);
  const Request stopped = named_request(view, number);
  if (stopped.refused_deletes == 0) reject(409, "the guard did not stop request ", stopped.number);
  if (stopped.number < view.feed().active_request)
    reject(409, "a later request is green, so there is nothing left to approve");
  return stopped.refused_deletes;
}

Scheduler::Work plan(const Operations& operations, const std::string& feed, const std::string& action,
                     const ServerRequest& request) {
  const Project& project = operations.project();
  const Resources& resources = operations.resources();
  if (action == "run") {
    argument(request, "");
    return [&](const FeedSettings& settings) { return run_feed(project, settings, {.resources = resources}, true); };
  }
  if (action == "approve") {
    const std::string number = argument(request, "request");
    approved_deletes(project, feed, number);
    return [&, number](const FeedSettings& settings) {
      const uint64_t deletes = approved_deletes(project, settings.name, number);
      return run_feed(project, settings, {.approved_deletes = deletes, .resources = resources}, true);
    };
  }
  if (action == "rollback") {
    const int64_t number = named_request(FeedView(project.store, feed), argument(request, "to")).number;
    return [&, number](const FeedSettings& settings) {
      FeedOutcome outcome = rollback_feed(project, settings, number, resources);
      if (outcome.exit == Exit::done) deliver_feed(project, outcome);
      return outcome;
    };
  }
  if (action != "resend") reject(404, "the actions are run, approve, rollback and resend");
  const std::vector<TargetSettings> targets = project.targets_of(feed);
  const std::string name = argument(request, "target");
  const auto found = std::ranges::find(targets, name, &TargetSettings::name);
  if (found == targets.end()) reject(400, "the feed has no target ", shown(name));
  return [&, target = *found](const FeedSettings& settings) {
    FeedOutcome outcome{.feed = settings.name, .deliveries = {Delivery(project.store, target).resend({})}};
    if (!outcome.first_error().empty()) outcome.exit = Exit::target;
    return outcome;
  };
}

}  // namespace

ServerReply action_reply(Operations& operations, const ServerRequest& request) {
  const std::string feed = operations.settings(request.path.at(2)).name;
  const std::string& action = request.path.at(3);
  const uint64_t number = operations.submit(feed, plan(operations, feed, action, request));
  log_event(Level::info, "action",
            JsonLine().text("feed", feed).text("action", action).text("body", request.body).text("peer", request.peer));
  return {.status = 202, .body = JsonLine().number("action", number).str()};
}

}  // namespace anydelta
