#include <algorithm>
#include <array>

#include "cli/output.h"
#include "delivery/feed_rows.h"
#include "engine/batch.h"
#include "engine/history.h"

// The commands that print rows.
namespace anydelta {
namespace {

RowRules rules_of(const Arguments& arguments) {
  RowRules rules{.key = arguments.key,
                 .columns = arguments.columns,
                 .exclude = arguments.exclude,
                 .ignore = arguments.ignore,
                 .measures = arguments.measures,
                 .where = arguments.where};
  for (const std::string& assignment : arguments.types) {
    const size_t equals = assignment.rfind('=');
    if (equals == std::string::npos) refuse("--type takes COLUMN=TYPE, such as \"net=decimal(9,2)\"");
    rules.types.emplace_back(assignment.substr(0, equals), parse_type(assignment.substr(equals + 1)));
  }
  if (arguments.on_duplicate != "fail")
    rules.on_duplicate = arguments.on_duplicate == "first" ? OnDuplicate::first : OnDuplicate::last;
  return rules;
}

/// Messages name the project file's settings; `diff` has flags for them.
std::string with_flags(std::string message) {
  for (const std::string_view name :
       {"key", "columns", "exclude", "ignore", "measures", "where", "on_duplicate", "delimiter", "quote", "encoding",
        "skip_rows", "null", "decimal", "thousands", "date_format"}) {
    const std::string setting = cat('`', name, '`');
    message = replace_all(message, setting, cat(setting, " (--", replace_all(name, "_", "-"), ')'));
  }
  return replace_all(message, "`types`", "`types` (--type)");
}

Request require_request(const FeedView& view, int64_t number) {
  auto request = view.request(number);
  if (!request) refuse("there is no request ", number, ". See `anydelta requests ", view.feed().name, '`');
  return *request;
}

void show_inbound(const FeedView& view, const Request& request, Output& output) {
  if (request.inbound == 0) {
    fail("the inbound rows of request ", request.number,
         " are not kept. They are while it is staged, or under `keep_inbound = true`");
  }
  // Changes need their mode to be understood; current rows speak for themselves.
  Schema columns = request.layout.columns;
  if (request.in_sequence) columns.push_back({.name = "_mode"});
  output.start(columns);
  std::vector<Cell> row;
  scan_spool(view.area(), request.inbound, request.layout.columns, [&](RowMode mode, Cells cells) {
    if (!request.in_sequence && !is_selected(mode)) return true;
    row.assign(cells.begin(), cells.end());
    row.emplace_back(mode == RowMode::add ? "add" : "put");
    if (is_partial(mode)) row.back() = "patch";
    std::ranges::replace(row, Cell(kAbsent), Cell());
    if (mode == RowMode::remove || mode == RowMode::leave) row.back() = "delete";
    return output.write(row);
  });
}

void show_source(FeedSettings feed, Output& output) {
  if (feed.source.pick == Pick::each) feed.source.pick = Pick::latest;
  const auto source = open_source(feed.source);
  RowRules rules = feed.rules;
  if (const auto columns = source->describe()) rules.source_columns = column_names(*columns);
  Selection selection{.where = Predicate::parse(rules.where),
                      .environment = {{"ANYDELTA_KIND", "full"}, {"ANYDELTA_LOWER", ""}, {"ANYDELTA_UPPER", ""}}};
  for (const auto& [name, type] : rules.types) selection.retyped.push_back(name);
  const auto reader = source->read(selection);
  Binder binder(rules, {}, false);
  binder.open(reader->header(), {});
  output.start(binder.layout().columns);
  const Inbound inbound = binder.stream(*reader);
  Row row;
  while (const auto chunk = inbound()) {
    for (size_t i = 0, count = chunk->prepare().size(); i < count; ++i) {
      if (chunk->read(i, row) != RowMode::skip && !output.write(row.cells())) return;
    }
  }
}

}  // namespace

Exit diff_command(const Arguments& arguments) try {
  Console console(arguments);
  FileOptions options;
  for (const auto& [name, value] : arguments.file_options) options.set(name, value);
  if (std::ranges::count(arguments.names, "-") > 1) refuse("only one side can be standard input");
  const RowRules rules = rules_of(arguments);
  Output output(arguments, console, arguments.names);
  const Difference difference(parse_source(arguments.names.at(0), options),
                              parse_source(arguments.names.at(1), options), rules, console.resources("diff"));
  const Request& request = difference.request();
  output.write_changes("diff", {request}, request.layout, false, [&](const Request&, const auto& visit) {
    LogReader(difference.area(), request.log, request.layout.columns).play(visit);
  });
  output.finish();
  for (const std::string& note : request.notes) console.say("note: " + note);
  console.say(cat(describe_counts(request.counts), " (", counted(request.counts.read, "row"), " in the new source)"));
  return arguments.exit_code && request.counts.changes() > 0 ? Exit::differences : Exit::done;
} catch (const Error& error) {
  throw Error(error.exit(), with_flags(error.what()));
}

Exit changes_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  const FeedView view(project.store, project.feed(arguments.names.at(0)).name);
  Output output(arguments, console);
  const int64_t number = arguments.request.value_or(view.feed().active_request);
  std::vector<Request> requests;
  if (arguments.since) {
    if (*arguments.since != 0) require_request(view, *arguments.since);
    requests = view.log_since(*arguments.since);
  } else if (arguments.request || number > 0) {
    const Request request = require_request(view, number);
    if (request.status != Request::Status::green) {
      refuse("request ", number, " is ", status_name(request.status), ", so it has changed nothing",
             request.error.empty() ? "" : ": " + request.error);
    }
    requests = {view.log_since(number - 1).at(0)};
  }
  const Layout& layout = requests.empty() ? view.feed().layout : requests.back().layout;
  Counts total;
  for (const Request& request : requests) {
    if (request.log.changes > 0 && !layout.continues(request.layout)) {
      fail("the key or a column's type changed after request ", request.number,
           ". Read the requests one by one with --request");
    }
    total += request.counts;
  }
  const FeedRows rows(view, project.feed(view.feed().name).source.connection);
  output.write_changes(view.feed().name, requests, layout, arguments.since.has_value(),
                       [&](const Request& request, const auto& visit) { rows.play(request, layout, visit); });
  output.finish();
  if (output.is_table())
    console.say(view.feed().active_request == 0 ? "The feed has no green request yet." : describe_counts(total));
  return Exit::done;
}

Exit show_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  Output output(arguments, console);
  if (arguments.source) {
    const auto feeds = require_feeds(project, arguments.names);
    if (feeds.size() != 1)
      refuse("--source shows one feed, and ", shown(arguments.names.at(0)), " means ", feeds.size());
    show_source(feeds.front(), output);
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
