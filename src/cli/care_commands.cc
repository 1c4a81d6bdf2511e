#include <unistd.h>

#include <algorithm>

#include "cli/table.h"
#include "delivery/delivery.h"
#include "engine/health.h"
#include "engine/housekeeping.h"

// The commands that watch over a project.
namespace anydelta {
namespace {

constexpr Type kNumber{.kind = Kind::integer};

TextTable make_table(Schema columns) { return {write_output, std::move(columns), is_colourful(STDOUT_FILENO)}; }

/// The cell at `status_column` is a traffic light.
void add_row(TextTable& table, const Names& texts, size_t status_column) {
  std::vector<TextTable::TableCell> row;
  for (const std::string& text : texts) row.push_back({{.text = printable(text)}});
  const std::string& status = texts[status_column];
  Colour colour = status == "green" ? Colour::green : Colour::yellow;
  if (status == "red" || status == "stale") colour = Colour::red;
  row[status_column].front().colour = colour;
  table.add(std::move(row));
}

Exit verify_target(const Project& project, const TargetSettings& target, const Arguments& arguments, Console& console) {
  const std::string head = cat("target ", printable(target.name), ": ");
  Delivery::Findings findings;
  std::string error;
  try {
    findings = Delivery(project.store, target).verify(arguments.repair, console.resources(target.name));
  } catch (const std::exception& failure) {
    error = redact(failure.what());
  }
  const bool good = error.empty() && (findings.differences == 0 || findings.repaired);
  if (!error.empty()) {
    console.warn(head + error);
  } else if (findings.differences == 0) {
    console.say(head + (findings.skipped.empty() ? "equals the image" : "not compared: " + findings.skipped));
  } else {
    std::string next_step = findings.repaired ? "; repaired" : "; --repair mends it";
    if (arguments.repair && !findings.repaired) next_step = "; mend it by hand, or rebuild it with `anydelta resend`";
    console.warn(cat(head, counted(findings.differences, "difference"), " from the image", next_step));
    for (const std::string& example : findings.examples) console.warn("  " + example);
  }
  if (arguments.json) {
    JsonLine line;
    line.text("target", target.name).text("status", good ? "green" : "red").number("differences", findings.differences);
    line.texts("examples", findings.examples).flag("repaired", findings.repaired);
    line.text_or_null("skipped", findings.skipped).text_or_null("error", error).print();
  }
  return good ? Exit::done : Exit::target;
}

Exit verify_feed(const Project& project, const std::string& feed, const Arguments& arguments, Console& console) {
  std::string error;
  try {
    const FeedView view(project.store, feed);
    check_feed_files(view);
    console.say(printable(feed) + (view.feed().id == 0 ? ": the store has no run of it" : ": its files are whole"));
  } catch (const std::exception& failure) {
    error = failure.what();
    console.warn(cat(printable(feed), ": ", error));
  }
  if (arguments.json)
    JsonLine().text("feed", feed).text("status", error.empty() ? "green" : "red").text_or_null("error", error).print();
  return error.empty() ? Exit::done : Exit::fault;
}

}  // namespace

Exit requests_command(const Arguments& arguments) {
  const Console console(arguments);
  const Project project = console.project();
  const FeedView view(project.store, project.feed(arguments.names.at(0)).name);
  std::vector<Request> requests =
      view.requests_before(INT64_MAX, std::min<uint64_t>(arguments.limit.value_or(INT64_MAX), INT64_MAX));
  std::ranges::reverse(requests);
  TextTable table = make_table({{"request", kNumber},
                                {"status"},
                                {"kind"},
                                {"started"},
                                {"took"},
                                {"read", kNumber},
                                {"inserted", kNumber},
                                {"updated", kNumber},
                                {"deleted", kNumber},
                                {"selection"},
                                {"notes"}});
  for (const Request& request : requests) {
    if (arguments.json) {
      request_json(view.feed().name, request, status_name(request.status))
          .flag("expired", request.number <= view.feed().expired_through)
          .print();
      continue;
    }
    Names notes = request.notes;
    if (request.kind != Request::Kind::delta && !request.routine) notes.insert(notes.begin(), request.reason);
    notes.push_back(request.error);
    std::erase(notes, "");
    const Counts& counts = request.counts;
    add_row(table,
            {cat(request.number), std::string(status_name(request.status)), std::string(kind_name(request.kind)),
             describe_time(request.started), describe_duration(request.finished - request.started),
             with_commas(counts.read), with_commas(counts.inserted), with_commas(counts.updated),
             with_commas(counts.deleted), request.selection, join(notes, "; ")},
            1);
  }
  if (!arguments.json) table.finish();
  return Exit::done;
}

Exit status_command(const Arguments& arguments) {
  Console console(arguments);
  const std::optional<Micros> max_age = parse_duration(arguments.max_age);
  if (!max_age && !arguments.max_age.empty()) throw_usage("--max-age takes a number with a unit, such as 90m or 26h");
  const Project project = console.project();
  const Micros now = project.store.clock();
  Exit exit = Exit::done;
  Names stale;
  TextTable table = make_table(
      {{"name"}, {"status"}, {"request", kNumber}, {"rows", kNumber}, {"age"}, {"waiting", kNumber}, {"error"}});
  const auto report = [&](const FeedView& view, const std::string& target, Health health) {
    const bool is_stale = max_age && health.age.value_or(INT64_MAX) > *max_age;
    if (is_stale) {
      exit = combine(exit, target.empty() ? Exit::fault : Exit::target);
      stale.push_back(printable(target.empty() ? view.feed().name : "target " + target));
    }
    if (arguments.json) {
      JsonLine line;
      line.text("feed", view.feed().name)
          .text_or_null("target", target)
          .text("status", health.status)
          .number("request", health.request);
      line.raw("rows", target.empty() ? cat(view.feed().rows) : "null")
          .raw("age_seconds", health.age ? cat(*health.age / kSecond) : "null");
      line.number(target.empty() ? "staged" : "lag", health.waiting)
          .flag("stale", is_stale)
          .text_or_null("error", health.error)
          .print();
      return;
    }
    add_row(table,
            {target.empty() ? view.feed().name : "  → " + target,
             is_stale && health.status != "red" ? "stale" : health.status, cat(health.request),
             target.empty() ? with_commas(view.feed().rows) : "",
             health.age.value_or(0) > 0 ? describe_duration(health.age.value_or(0)) : "", cat(health.waiting),
             health.error},
            1);
  };
  for (const std::string& feed : project.known_feeds()) {
    const FeedView view(project.store, feed);
    report(view, "", feed_health(view, now));
    for (const TargetSettings& target : project.targets_of(feed))
      report(view, target.name, target_health(view, target.name, now));
  }
  if (!arguments.json) table.finish();
  if (!stale.empty()) console.warn(cat("stale by more than ", arguments.max_age, ": ", join(stale)));
  return exit;
}

Exit verify_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  const Names feeds = project.known_feeds();
  Names target_names = arguments.names;
  std::erase_if(target_names, [&](const std::string& name) { return std::ranges::count(feeds, name) > 0; });
  const auto named_targets =
      target_names.empty() ? std::vector<TargetSettings>() : project.select_targets(target_names);
  if (const auto catalog = project.store.open_catalog()) catalog->check();
  Exit exit = Exit::done;
  for (const std::string& feed : feeds) {
    const bool whole = arguments.names.empty() || std::ranges::count(arguments.names, feed) > 0;
    if (!whole && std::ranges::count(named_targets, feed, &TargetSettings::feed) == 0) continue;
    if (arguments.names.empty() && project.feed(feed).method->cluster_image() != nullptr) {
      console.say(printable(feed) + ": not verified, since its image lies in the cluster");
      continue;
    }
    const Exit files = verify_feed(project, feed, arguments, console);
    exit = combine(exit, files);
    for (const TargetSettings& target : whole ? project.targets_of(feed) : named_targets) {
      if (files == Exit::done && target.feed == feed)
        exit = combine(exit, verify_target(project, target, arguments, console));
    }
  }
  return exit;
}

Exit cleanup_command(const Arguments& arguments) {
  Console console(arguments);
  const Project project = console.project();
  Exit exit = Exit::done;
  for (const std::string& name : arguments.names.empty() ? project.known_feeds() : arguments.names) {
    const FeedSettings feed = project.feed(name);
    if (FeedView(project.store, name).feed().id == 0) continue;
    try {
      FeedWriter writer(project.store, name);
      const Tidied tidied = tidy(project, feed, writer, console.resources(name), true);
      console.say(cat(printable(name), ": ", counted(tidied.expired_requests, "request"), " expired, ",
                      counted(tidied.removed_files, "file"), " removed"));
      if (arguments.json)
        JsonLine()
            .text("feed", name)
            .number("expired_requests", tidied.expired_requests)
            .number("removed_files", tidied.removed_files)
            .print();
      for (const TargetSettings& target : project.targets_of(name)) {
        if (target.keep) Delivery(project.store, target).expire();
      }
    } catch (const std::exception& error) {
      console.warn(cat(printable(name), ": ", redact(error.what())));
      exit = combine(exit, exit_of(error));
    }
  }
  return exit;
}

}  // namespace anydelta
