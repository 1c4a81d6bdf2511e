#include "cli/output.h"

// The commands that print rows.
namespace anydelta {
namespace {

api::DiffOptions diff_options(const Arguments& arguments, Console& console) {
  api::DiffOptions options{.key = arguments.key,
                           .columns = arguments.columns,
                           .exclude = arguments.exclude,
                           .ignore = arguments.ignore,
                           .measures = arguments.measures,
                           .where = arguments.where,
                           .on_duplicate = arguments.on_duplicate,
                           .file_options = arguments.file_options,
                           .limits = console.limits()};
  for (const std::string& assignment : arguments.types) {
    const size_t equals = assignment.rfind('=');
    if (equals == std::string::npos) throw_usage("--type takes COLUMN=TYPE, such as \"net=decimal(9,2)\"");
    options.types[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return options;
}

}  // namespace

Exit diff_command(const Arguments& arguments) try {
  Console console(arguments);
  const api::DiffOptions options = diff_options(arguments, console);
  Output output(arguments, console, arguments.names);
  const api::Changes changes = api::diff(arguments.names.at(0), arguments.names.at(1), options);
  const api::Request request = changes.requests().front();
  const api::Counts& counts = request.counts;
  output.print(changes);
  for (const std::string& note : request.notes) console.say("note: " + note);
  console.say(cat(describe_counts(counts), " (", counted(counts.read, "row"), " in the new source)"));
  return arguments.exit_code && counts.inserted + counts.updated + counts.deleted > 0 ? Exit::differences : Exit::done;
} catch (const api::Error& error) {
  throw api::Error(error.exit_status(), with_flags(error.what()));
}

Exit changes_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Project project = console.project();
  const std::string& feed = arguments.names.at(0);
  const api::Changes changes =
      arguments.since ? project.changes_since(feed, *arguments.since) : project.changes(feed, arguments.request);
  Output output(arguments, console);
  output.print(changes);
  const bool never_ran = changes.columns().empty() && changes.requests().empty();
  if (output.is_table())
    console.say(never_ran ? "The feed has no green request yet." : describe_counts(changes.counts()));
  return Exit::done;
}

Exit show_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Project project = console.project();
  Output output(arguments, console);
  if (arguments.source) {
    const auto feeds = project.find_feeds(arguments.names);
    if (feeds.size() != 1)
      throw_usage("--source shows one feed, and ", shown(arguments.names.at(0)), " means ", feeds.size());
    output.print(feeds.front().source_rows());
    return Exit::done;
  }
  const api::View view = project.feed(arguments.names.at(0)).view();
  if (arguments.inbound) {
    output.print(view.inbound_rows(*arguments.inbound));
  } else if (arguments.request) {
    output.print(view.rows_at(*arguments.request, console.limits()));
  } else {
    output.print(view.rows());
    if (view.stored().request == 0) console.say("The feed has no green request yet.");
  }
  return Exit::done;
}

}  // namespace anydelta
