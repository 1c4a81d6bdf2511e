#include <utility>

#include "base/signals.h"
#include "cli/console.h"
#include "engine/run.h"

// The commands that move data.
namespace anydelta {
namespace {

using Status = Request::Status;

/// Prints outcomes as they come, and adds up their exit status.
class Reporter {
 public:
  Reporter(const Arguments& arguments, Console& console) : arguments_(arguments), console_(console) {}

  Exit exit() const { return exit_; }

  void report(const FeedOutcome& outcome) {
    exit_ = combine(exit_, outcome.exit);
    for (const Request& request : outcome.requests) {
      describe(outcome, request);
      if (!arguments_.json) continue;
      JsonLine line = request_json(outcome.feed, request, request.status == Status::red ? "red" : "green");
      line.flag("activated", request.status == Status::green && !arguments_.dry_run)
          .flag("dry_run", arguments_.dry_run);
      if (arguments_.dry_run) line.text_or_null("sql", outcome.statement);
      Names targets;
      if (&request == &outcome.requests.back()) {
        for (const DeliveryReport& delivery : outcome.deliveries) targets.push_back(delivery_json(delivery).str());
      }
      print(line.list("targets", targets));
    }
    for (const DeliveryReport& delivery : outcome.deliveries) describe(delivery);
    for (const std::string& warning : outcome.warnings)
      console_.warn(cat(printable(outcome.feed), ": warning: ", warning));
  }

  void report(const DeliveryReport& delivery) {
    if (!delivery.error.empty()) exit_ = combine(exit_, Exit::target);
    describe(delivery);
    if (arguments_.json) print(delivery_json(delivery));
  }

 private:
  /// Work that is committed goes on, and keeps its exit status, even if nobody reads the report.
  void print(const JsonLine& line) {
    try {
      line.print();
    } catch (const Error& error) {
      console_.warn(error.what());
    }
  }

  void tell(const Names& notes) {
    for (const std::string& note : notes) {
      if (note.starts_with("warning")) {
        console_.warn("  " + note);
      } else {
        console_.say("  note: " + note);
      }
    }
  }

  void describe(const FeedOutcome& outcome, const Request& request) {
    std::string head = printable(outcome.feed) + ':';
    if (request.number > 0) head += arguments_.dry_run ? " dry run" : cat(" request ", request.number);
    if (request.status == Status::red) {
      console_.warn(cat(head, ' ', console_.paint("red", Colour::red), ": ", request.error));
    } else if (request.status == Status::staged) {
      console_.say(
          cat(head, ' ', console_.paint("staged", Colour::yellow), ": ", counted(request.counts.read, "row"), " read"));
    } else {
      console_.say(cat(head, ' ', console_.paint("green", Colour::green), ": ", describe_counts(request.counts), " (",
                       kind_name(request.kind), ", ", counted(request.counts.read, "row"), " read",
                       console_.as_of() ? "" : " in " + describe_duration(request.finished - request.started), ')'));
    }
    const bool unusual = request.kind == Request::Kind::full && request.number > 1 && !request.routine;
    if (!request.reason.empty() && (arguments_.dry_run || unusual))
      console_.say(cat("  ", kind_name(request.kind), " read, because: ", request.reason));
    if (arguments_.dry_run && !request.selection.empty()) console_.say("  selection: " + printable(request.selection));
    std::string lead = outcome.statement.starts_with("GET ") ? "  " : "  SQL: ";
    for (const std::string& line : outcome.statement.empty() ? Names() : split(outcome.statement, '\n'))
      console_.say(std::exchange(lead, "       ") + printable(line));
    tell(request.notes);
  }

  void describe(const DeliveryReport& delivery) {
    const std::string head = cat("target ", printable(delivery.target), ": ");
    if (!delivery.error.empty()) {
      console_.warn(cat(head, console_.paint("failed", Colour::red), ": ", delivery.error));
    } else if (delivery.position == 0) {
      console_.say(head + "its feed has nothing to deliver yet");
    } else {
      console_.say(cat(head,
                       delivery.loaded ? counted(delivery.changes, "row") + " loaded"
                                       : counted(delivery.changes, "change") + " delivered",
                       ", now at request ", delivery.position));
    }
    tell(delivery.notes);
  }

  const Arguments& arguments_;
  Console& console_;
  Exit exit_ = Exit::done;
};

}  // namespace

Exit run_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Project project = console.open_project();
  const api::RunOptions options{.dry_run = arguments.dry_run,
                                .full = arguments.full,
                                .where = arguments.where,
                                .allow_mass_delete = arguments.allow_mass_delete,
                                .allow_repeats = arguments.allow_repeats,
                                .activate = !arguments.no_activate,
                                .deliver = !arguments.no_deliver,
                                .baseline = arguments.baseline,
                                .from = arguments.from,
                                .only_failed = arguments.failed,
                                .jobs = arguments.jobs.value_or(1),
                                .limits = console.limits()};
  Reporter reporter(arguments, console);
  size_t reported = 0;
  const auto report = [&](const api::Outcome& outcome) {
    reporter.report(*outcome.detail);
    ++reported;
  };
  if (arguments.watch) {
    std::stop_source stopper;
    const CleanStop stop([&] { stopper.request_stop(); });
    project.watch(arguments.names, options, report, stopper.get_token());
    return Exit::done;
  }
  project.run_all(arguments.names, options, report);
  if (arguments.failed && reported == 0) console.say("No feed has failed.");
  return reporter.exit();
}

Exit activate_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  const FeedSettings feed = project.feed(arguments.names.at(0));
  Reporter reporter(arguments, console);
  const RunOptions options{.allow_mass_delete = arguments.allow_mass_delete, .resources = console.resources(feed.name)};
  const FeedOutcome outcome = activate_feed(project, feed, options, arguments.discard);
  if (outcome.requests.empty()) console.say(printable(feed.name) + ": nothing is staged");
  reporter.report(outcome);
  return reporter.exit();
}

Exit rollback_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  const FeedSettings feed = project.feed(arguments.names.at(0));
  Reporter reporter(arguments, console);
  reporter.report(rollback_feed(project, feed, arguments.request.value_or(0), console.resources(feed.name)));
  if (reporter.exit() == Exit::done && !project.targets_of(feed.name).empty())
    console.say("  `anydelta deliver` takes it to the targets");
  return reporter.exit();
}

Exit deliver_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  Reporter reporter(arguments, console);
  if (project.targets.empty() && arguments.names.empty()) console.say("The project has no targets.");
  for (const TargetSettings& target : project.select_targets(arguments.names))
    reporter.report(Delivery(project.store, target).catch_up());
  return reporter.exit();
}

Exit resend_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  Reporter reporter(arguments, console);
  for (const TargetSettings& target : project.select_targets(arguments.names))
    reporter.report(Delivery(project.store, target).resend(arguments.since));
  return reporter.exit();
}

}  // namespace anydelta
