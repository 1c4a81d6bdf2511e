#include <utility>

#include "base/signals.h"
#include "cli/console.h"

// The commands that move data.
namespace anydelta {
namespace {

/// Prints outcomes as they come, and adds up their exit status.
class Reporter {
 public:
  Reporter(const Arguments& arguments, Console& console) : arguments_(arguments), console_(console) {}

  Exit exit() const { return exit_; }

  void report(const api::Outcome& outcome) {
    exit_ = combine(exit_, static_cast<Exit>(outcome.exit_status));
    for (const api::Request& request : outcome.requests) {
      describe(outcome, request);
      if (!arguments_.json) continue;
      JsonLine line = request_json(outcome.feed, request, request.status == "red" ? "red" : "green");
      line.flag("activated", request.status == "green" && !arguments_.dry_run).flag("dry_run", arguments_.dry_run);
      if (arguments_.dry_run) line.text_or_null("sql", outcome.statement);
      Names targets;
      if (&request == &outcome.requests.back()) {
        for (const api::DeliveryReport& delivery : outcome.deliveries) targets.push_back(delivery_json(delivery).str());
      }
      print(line.list("targets", targets));
    }
    for (const api::DeliveryReport& delivery : outcome.deliveries) describe(delivery);
    for (const std::string& warning : outcome.warnings)
      console_.warn(cat(printable(outcome.feed), ": warning: ", warning));
  }

  void report(const api::DeliveryReport& delivery) {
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

  void describe(const api::Outcome& outcome, const api::Request& request) {
    std::string head = printable(outcome.feed) + ':';
    if (request.number > 0) head += arguments_.dry_run ? " dry run" : cat(" request ", request.number);
    if (request.status == "red") {
      console_.warn(cat(head, ' ', console_.paint("red", Colour::red), ": ", request.error));
    } else if (request.status == "staged") {
      console_.say(
          cat(head, ' ', console_.paint("staged", Colour::yellow), ": ", counted(request.counts.read, "row"), " read"));
    } else {
      console_.say(cat(head, ' ', console_.paint("green", Colour::green), ": ", describe_counts(request.counts), " (",
                       request.kind, ", ", counted(request.counts.read, "row"), " read",
                       console_.as_of() ? "" : " in " + describe_duration(request.finished - request.started), ')'));
    }
    const bool unusual = request.kind == "full" && request.number > 1 && !request.routine;
    if (!request.reason.empty() && (arguments_.dry_run || unusual))
      console_.say(cat("  ", request.kind, " read, because: ", request.reason));
    if (arguments_.dry_run && !request.selection.empty()) console_.say("  selection: " + printable(request.selection));
    std::string lead = outcome.statement.starts_with("GET ") ? "  " : "  SQL: ";
    for (const std::string& line : outcome.statement.empty() ? Names() : split(outcome.statement, '\n'))
      console_.say(std::exchange(lead, "       ") + printable(line));
    tell(request.notes);
  }

  void describe(const api::DeliveryReport& delivery) {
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

/// A night on which the project file does not load is a failed night.
api::Project project_to_run(const Arguments& arguments, Console& console) try {
  return console.project();
} catch (const api::Error& error) {
  if (!arguments.dry_run) api::Project::record_failed_start(arguments.config, arguments.names, error);
  throw;
}

}  // namespace

Exit run_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Project project = project_to_run(arguments, console);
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
    reporter.report(outcome);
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

Exit approve_command(const Arguments& arguments) {
  Console console(arguments);
  Reporter reporter(arguments, console);
  const api::Feed feed = console.project().feed(arguments.names.at(0));
  reporter.report(feed.approve(arguments.request, {.deliver = !arguments.no_deliver, .limits = console.limits()}));
  return reporter.exit();
}

Exit activate_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Feed feed = console.project().feed(arguments.names.at(0));
  Reporter reporter(arguments, console);
  const api::RunOptions options{
      .allow_mass_delete = arguments.allow_mass_delete, .deliver = false, .limits = console.limits()};
  const api::Outcome outcome = arguments.discard ? feed.discard() : feed.activate(options);
  if (outcome.requests.empty()) console.say(printable(feed.name()) + ": nothing is staged");
  reporter.report(outcome);
  return reporter.exit();
}

Exit rollback_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Feed feed = console.project().feed(arguments.names.at(0));
  Reporter reporter(arguments, console);
  reporter.report(feed.rollback(arguments.request.value_or(0), {.deliver = false, .limits = console.limits()}));
  if (reporter.exit() == Exit::done && !feed.targets().empty())
    console.say("  `anydelta deliver` takes it to the targets");
  return reporter.exit();
}

Exit deliver_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Project project = console.project();
  Reporter reporter(arguments, console);
  if (!project.has_targets() && arguments.names.empty()) console.say("The project has no targets.");
  for (const api::Target& target : project.targets(arguments.names)) reporter.report(target.deliver());
  return reporter.exit();
}

Exit resend_command(const Arguments& arguments) {
  Console console(arguments);
  Reporter reporter(arguments, console);
  for (const api::Target& target : console.project().targets(arguments.names))
    reporter.report(target.resend(arguments.since));
  return reporter.exit();
}

}  // namespace anydelta
