#include <map>
#include <mutex>
#include <utility>

#include "base/signals.h"
#include "cli/tally.h"

// The commands that move data.
namespace anydelta {
namespace {

/// Prints outcomes as they come, and adds up their exit status.
class Reporter {
 public:
  Reporter(const Arguments& arguments, Console& console) : arguments_(arguments), console_(console) {}

  /// Ends the report, and returns the exit status.
  Exit finish() {
    tally_.finish(changes_.inserted + changes_.updated + changes_.deleted == 0
                      ? ""
                      : cat(arguments_.dry_run ? "Pending: " : "In all: ", describe_counts(changes_)));
    return exit_;
  }

  void report(const api::Outcome& outcome) {
    exit_ = combine(exit_, static_cast<Exit>(outcome.exit_status));
    tally_.count("feed", outcome.requests.empty() ? "green" : outcome.requests.back().status);
    for (const api::Request& request : outcome.requests) {
      describe(outcome, request);
      if (request.status == "green") add_up(request.counts);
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
      console_.make_way([&] { line.print(); });
    } catch (const Error& error) {
      console_.warn(error.what());
    }
  }

  void add_up(const api::Counts& counts) {
    changes_.inserted += counts.inserted;
    changes_.updated += counts.updated;
    changes_.deleted += counts.deleted;
  }

  void tell(const Names& notes) {
    for (const std::string& note : notes) {
      if (is_warning(note)) {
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
      const std::string line = cat(head, ' ', console_.paint("red", Colour::red), ": ", request.error);
      if (!tally_.fail(outcome.feed, request.error, line)) return;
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
    tally_.count("target", delivery.error.empty() ? "up to date" : "failed");
    if (!delivery.error.empty()) {
      const std::string line = cat(head, console_.paint("failed", Colour::red), ": ", delivery.error);
      if (!tally_.fail("target " + delivery.target, delivery.error, line)) return;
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
  Tally tally_{console_};
  api::Counts changes_;
  Exit exit_ = Exit::done;
};

Exit report_alone(const Arguments& arguments, Console& console, const api::Outcome& outcome) {
  Reporter reporter(arguments, console);
  reporter.report(outcome);
  return reporter.finish();
}

Exit report_deliveries(const Arguments& arguments, Console& console, const std::vector<api::Target>& targets,
                       const std::function<api::DeliveryReport(const api::Target&)>& work) {
  Reporter reporter(arguments, console);
  Names remaining;
  for (const api::Target& target : targets) remaining.push_back(target.info().name);
  for (const api::Target& target : targets) {
    console.note_remaining("target", remaining);
    reporter.report(work(target));
    remaining.erase(remaining.begin());
  }
  console.note_remaining("target", remaining);
  return reporter.finish();
}

/// How many rows a feed's read will probably have; 0 if there is no telling.
uint64_t expected_rows(const api::Project& project, const std::string& feed, bool full) try {
  const api::View view = project.feed(feed).view();
  const api::Stored stored = view.stored();
  return full || view.request(stored.request).value_or(api::Request()).routine ? stored.rows : 0;
} catch (const api::Error&) {
  return 0;
}

/// Where a source cannot tell how far a full read has come, it is taken to be as long as the image.
api::Limits with_estimates(api::Limits limits, const api::Project& project, bool full) {
  if (!limits.progress) return limits;
  struct Expected {
    std::mutex mutex;
    std::map<std::string, uint64_t> rows;
  };
  limits.progress = [show = limits.progress, project, full, expected = std::make_shared<Expected>()](
                        const std::string& feed, uint64_t rows, double share) {
    const std::scoped_lock lock(expected->mutex);
    if (share < 0 && !expected->rows.contains(feed)) expected->rows[feed] = expected_rows(project, feed, full);
    const uint64_t all = share < 0 ? expected->rows[feed] : 0;
    show(feed, rows, rows < all ? static_cast<double>(rows) / static_cast<double>(all) : share);
  };
  return limits;
}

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
                                .jobs = arguments.jobs.value_or(project.jobs()),
                                .limits = with_estimates(console.limits(), project, arguments.full),
                                .remaining = [&](const Names& feeds) { console.note_remaining("feed", feeds); }};
  if (arguments.watch) {
    std::stop_source stopper;
    const CleanStop stop([&] { stopper.request_stop(); });
    // It has no end at which to sum up, so each outcome is told in full.
    const auto report = [&](const api::Outcome& outcome) { report_alone(arguments, console, outcome); };
    project.watch(arguments.names, options, report, stopper.get_token());
    return Exit::done;
  }
  Reporter reporter(arguments, console);
  size_t reported = 0;
  project.run_all(arguments.names, options, [&](const api::Outcome& outcome) {
    reporter.report(outcome);
    ++reported;
  });
  if (arguments.failed && reported == 0) console.say("No feed has failed.");
  return reporter.finish();
}

Exit approve_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Feed feed = console.project().feed(arguments.names.at(0));
  return report_alone(arguments, console,
                      feed.approve(arguments.request, {.deliver = !arguments.no_deliver, .limits = console.limits()}));
}

Exit activate_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Feed feed = console.project().feed(arguments.names.at(0));
  const api::RunOptions options{
      .allow_mass_delete = arguments.allow_mass_delete, .deliver = false, .limits = console.limits()};
  const api::Outcome outcome = arguments.discard ? feed.discard() : feed.activate(options);
  if (outcome.requests.empty()) console.say(printable(feed.name()) + ": nothing is staged");
  return report_alone(arguments, console, outcome);
}

Exit rollback_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Feed feed = console.project().feed(arguments.names.at(0));
  const Exit exit = report_alone(
      arguments, console, feed.rollback(arguments.request.value_or(0), {.deliver = false, .limits = console.limits()}));
  if (exit == Exit::done && !feed.targets().empty()) console.say("  `anydelta deliver` takes it to the targets");
  return exit;
}

Exit deliver_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Project project = console.project();
  if (!project.has_targets() && arguments.names.empty()) console.say("The project has no targets.");
  return report_deliveries(arguments, console, project.targets(arguments.names), &api::Target::deliver);
}

Exit resend_command(const Arguments& arguments) {
  Console console(arguments);
  return report_deliveries(arguments, console, console.project().targets(arguments.names),
                           [&](const api::Target& target) { return target.resend(arguments.since); });
}

}  // namespace anydelta
