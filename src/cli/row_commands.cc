#include <algorithm>
#include <array>

#include "cli/output.h"
#include "compare/spool.h"
#include "delivery/feed_rows.h"
#include "engine/batch.h"
#include "engine/history.h"
#include "engine/peek.h"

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

void show_inbound(const FeedView& view, const Request& request, Output& output) {
  if (request.inbound == 0) {
    throw_fault("the inbound rows of request ", request.number,
                " are not kept. They are while it is staged, or under `keep_inbound = true`");
  }
  // Changes need their mode to be understood; current rows speak for themselves.
  Schema columns = request.layout.columns;
  if (request.in_sequence) columns.push_back({.name = "_mode"});
  output.start(columns);
  std::vector<Cell> row;
  scan_spool(view.data_folder(), request.inbound, request.layout.columns, [&](RowMode mode, Cells cells) {
    if (!request.in_sequence && !is_selected(mode)) return true;
    row.assign(cells.begin(), cells.end());
    row.emplace_back(mode == RowMode::add ? "add" : "put");
    if (is_partial(mode)) row.back() = "patch";
    std::ranges::replace(row, Cell(kAbsent), Cell());
    if (mode == RowMode::remove || mode == RowMode::leave) row.back() = "delete";
    return output.write(row);
  });
}

}  // namespace

Exit diff_command(const Arguments& arguments) try {
  Console console(arguments);
  const api::DiffOptions options = diff_options(arguments, console);
  Output output(arguments, console, arguments.names);
  const api::Changes changes = api::diff(arguments.names.at(0), arguments.names.at(1), options);
  const Request& request = changes.detail().requests.front();
  output.write_changes(changes.detail());
  output.finish();
  for (const std::string& note : request.notes) console.say("note: " + note);
  console.say(cat(describe_counts(request.counts), " (", counted(request.counts.read, "row"), " in the new source)"));
  return arguments.exit_code && request.counts.changes() > 0 ? Exit::differences : Exit::done;
} catch (const api::Error& error) {
  throw api::Error(error.exit_status(), with_flags(error.what()));
}

Exit changes_command(const Arguments& arguments) {
  Console console(arguments);
  const api::Project project = console.open_project();
  const std::string& feed = arguments.names.at(0);
  const api::Changes changes =
      arguments.since ? project.changes_since(feed, *arguments.since) : project.changes(feed, arguments.request);
  Output output(arguments, console);
  output.write_changes(changes.detail());
  output.finish();
  const bool never_ran = changes.detail().layout.columns.empty() && changes.detail().requests.empty();
  if (output.is_table())
    console.say(never_ran ? "The feed has no green request yet." : describe_counts(changes.detail().counts()));
  return Exit::done;
}

Exit show_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  Output output(arguments, console);
  if (arguments.source) {
    const auto feeds = require_feeds(project, arguments.names);
    if (feeds.size() != 1)
      throw_usage("--source shows one feed, and ", shown(arguments.names.at(0)), " means ", feeds.size());
    peek_source(
        feeds.front(), [&](const Layout& layout, const Schema&) { output.start(layout.columns); },
        [&](Cells cells) { return output.write(cells); });
    output.finish();
    return Exit::done;
  }
  const FeedView view(project.store, project.feed(arguments.names.at(0)).name);
  const auto write = [&](Cells cells) { return output.write(cells); };
  if (arguments.inbound) {
    show_inbound(view, require_request(view, *arguments.inbound), output);
  } else if (arguments.request) {
    const Schema columns = require_request(view, *arguments.request).layout.columns;
    with_image_at(view, *arguments.request, console.resources("show"), [&](const Image& image, const Layout& layout) {
      output.start(columns);
      image.scan(layout.columns, write);
    });
  } else {
    output.start(view.feed().layout.columns);
    FeedRows(view, project.feed(view.feed().name).source.connection).scan(write);
    if (view.feed().active_request == 0) console.say("The feed has no green request yet.");
  }
  output.finish();
  return Exit::done;
}

}  // namespace anydelta
