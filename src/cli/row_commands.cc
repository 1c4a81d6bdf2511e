#include "base/disk.h"
#include "cli/explanation.h"
#include "cli/output.h"

// The commands that print rows.
namespace anydelta {
namespace {

std::map<std::string, std::string> types_of(const Names& assignments, std::string_view flag) {
  std::map<std::string, std::string> types;
  for (const std::string& assignment : assignments) {
    const size_t equals = assignment.rfind('=');
    if (equals == std::string::npos) throw_usage(flag, " takes COLUMN=TYPE, such as \"net=decimal(9,2)\"");
    types[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return types;
}

api::SideOptions side_options(const Arguments::Side& side, std::string_view type_flag) {
  return {.types = types_of(side.types, type_flag), .file_options = side.file_options};
}

api::DiffOptions diff_options(const Arguments& arguments, Console& console) {
  return {.key = arguments.key,
          .columns = arguments.columns,
          .exclude = arguments.exclude,
          .ignore = arguments.ignore,
          .measures = arguments.measures,
          .types = types_of(arguments.types, "--type"),
          .where = arguments.where,
          .on_duplicate = arguments.on_duplicate,
          .file_options = arguments.file_options,
          .limits = console.limits(),
          .old_side = side_options(arguments.old_side, "--old-type"),
          .new_side = side_options(arguments.new_side, "--new-type"),
          .ignore_case = arguments.ignore_case,
          .ignore_blanks = arguments.ignore_blanks};
}

/// Prints the rows or their explanation. The advice is sought only if someone will read it.
void print_changes(const api::Changes& changes, const Arguments& arguments, Output& output, Console& console,
                   bool says_advice) {
  std::optional<api::Advice> advice;
  if (output.is_report() || (arguments.explain && arguments.json)) advice = changes.advise(console.limits());
  if (!arguments.explain) {
    output.print(changes, advice ? advice->notes : Names());
  } else if (const api::Explanation explanation = changes.explain(console.limits()); advice) {
    console.make_way([&] { explanation_json(explanation, *advice).print(); });
  } else {
    console.make_way([&] { print_explanation(explanation); });
    if (explanation.totals.empty())
      console.say("For totals, give the amounts a number type and name them as measures.");
  }
  if (arguments.quiet || !says_advice) return;
  if (!advice) advice = changes.advise(console.limits());
  for (const std::string& note : advice->notes) console.say("note: " + note);
}

/// The feeds' sources, which are paths if they are files.
Names inputs_of(const api::Project& project, const Arguments& arguments) {
  Names inputs;
  for (const api::Feed& feed : arguments.output.empty() ? std::vector<api::Feed>() : project.feeds())
    inputs.push_back(resolve_path(parent_directory(arguments.config), feed.info().source));
  return inputs;
}

}  // namespace

Exit diff_command(const Arguments& arguments) try {
  Console console(arguments);
  const api::DiffOptions options = diff_options(arguments, console);
  Output output(arguments, console, arguments.names);
  const api::Changes changes = api::diff(arguments.names.at(0), arguments.names.at(1), options);
  const api::Request request = changes.requests().front();
  const api::Counts& counts = request.counts;
  print_changes(changes, arguments, output, console, true);
  for (const std::string& note : request.notes)
    is_warning(note) ? console.warn("note: " + note) : console.say("note: " + note);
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
  Output output(arguments, console, inputs_of(project, arguments));
  const bool for_people = output.is_table() || output.is_report() || arguments.explain;
  print_changes(changes, arguments, output, console, for_people);
  const bool never_ran = changes.columns().empty() && changes.requests().empty();
  if (for_people) console.say(never_ran ? "The feed has no green request yet." : describe_counts(changes.counts()));
  return Exit::done;
}

Exit show_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Project project = console.project();
  Output output(arguments, console, inputs_of(project, arguments));
  const std::string& name = arguments.names.at(0);
  if (arguments.source) {
    const auto feeds = project.find_feeds(arguments.names);
    if (feeds.size() != 1) throw_usage("--source shows one feed, and ", shown(name), " means ", feeds.size());
    output.print(feeds.front().source_rows(), feeds.front().name() + ": the live source");
    return Exit::done;
  }
  const api::View view = project.feed(name).view();
  if (arguments.inbound) {
    output.print(view.inbound_rows(*arguments.inbound),
                 cat(name, ": the rows that request ", *arguments.inbound, " read"));
  } else if (arguments.request) {
    output.print(view.rows_at(*arguments.request, console.limits()), cat(name, " after request ", *arguments.request));
  } else {
    const int64_t request = view.stored().request;
    output.print(view.rows(), request == 0 ? name : cat(name, " after request ", request));
    if (request == 0) console.say("The feed has no green request yet.");
  }
  return Exit::done;
}

}  // namespace anydelta
