#include "engine/outcome.h"

#include <cstdio>

namespace anydelta {

void mark_red(Request& request, const std::exception& error) {
  const bool stopped = exit_of(error) == Exit::guard;
  request = {.number = request.number,
             .uuid = request.uuid,
             .status = Request::Status::red,
             .kind = request.kind,
             .reason = request.reason,
             .selection = request.selection,
             .routine = request.routine,
             .notes = request.notes,
             .error = redact(error.what()),
             .exit = exit_of(error),
             .started = request.started,
             .finished = request.finished,
             .counts = {.read = request.counts.read},
             .stop = stopped ? request.stop : GuardStop(),
             .layout = stopped ? request.layout : Layout(),
             .scope = {.reach = request.scope.reach, .where = request.scope.where},
             .in_sequence = request.in_sequence};
}

std::string FeedOutcome::first_error() const {
  for (const Request& request : requests) {
    if (!request.error.empty()) return request.error;
  }
  for (const DeliveryReport& delivery : deliveries) {
    if (!delivery.error.empty()) return cat("target ", delivery.target, ": ", delivery.error);
  }
  return {};
}

FeedOutcome failed_outcome(const std::string& feed, const std::exception& error) {
  FeedOutcome outcome{.feed = feed, .requests = {Request()}, .exit = exit_of(error)};
  mark_red(outcome.requests.front(), error);
  return outcome;
}

void run_hook(const Project& project, const FeedSettings& settings, FeedOutcome& outcome) {
  const Names& command = outcome.exit == Exit::done ? settings.on_success : settings.on_failure;
  if (command.empty() || outcome.requests.empty()) return;
  const Request& request = outcome.requests.back();
  Counts counts;
  for (const Request& each : outcome.requests) {
    counts.inserted += each.counts.inserted;
    counts.updated += each.counts.updated;
    counts.deleted += each.counts.deleted;
  }
  const Environment facts{{"ANYDELTA_FEED", settings.name},
                          {"ANYDELTA_REQUEST", cat(request.number)},
                          {"ANYDELTA_STATUS", request.status == Request::Status::red ? "red" : "green"},
                          {"ANYDELTA_INSERTED", cat(counts.inserted)},
                          {"ANYDELTA_UPDATED", cat(counts.updated)},
                          {"ANYDELTA_DELETED", cat(counts.deleted)},
                          {"ANYDELTA_ERROR", outcome.first_error()},
                          {"ANYDELTA_EXIT", cat(static_cast<int>(outcome.exit))}};
  try {
    Process process(command, project.directory, facts, settings.source.timeout);
    std::string output(4096, '\0');
    while (const size_t got = process.read(output)) std::ignore = std::fwrite(output.data(), 1, got, stderr);
  } catch (const std::exception& failure) {
    outcome.warnings.push_back(
        redact(cat(outcome.exit == Exit::done ? "on_success: " : "on_failure: ", failure.what())));
  }
}

}  // namespace anydelta
