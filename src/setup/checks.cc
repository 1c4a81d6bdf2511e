#include "setup/checks.h"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/batch.h"
#include "engine/peek.h"
#include "sources/file/file_source.h"
#include "sql/registry.h"

namespace anydelta {
namespace {

constexpr Micros kPatience = 20 * kSecond;
constexpr uint64_t kTriedRows = 1000;

void check_feed(FeedSettings feed, Names& notes, Schema& columns) {
  SourceSettings& source = feed.source;
  source.timeout =
      source.connection ? std::optional(std::min(source.timeout.value_or(kPatience), kPatience)) : std::nullopt;
  source.split_by.clear();
  if (!source.command.empty() || source.file == "-") {
    notes.emplace_back(source.command.empty() ? "standard input was not read"
                                              : "its command was not run; `run --dry-run` does that");
    return;
  }
  if (source.pick == Pick::each && ready_files(source).empty()) {
    notes.emplace_back("there is no file to read yet");
    return;
  }
  if (!std::exchange(source.ready, "").empty()) notes.emplace_back("the `ready` marker was not waited for");
  uint64_t rows = 0;
  Schema found;
  peek_source(
      feed,
      [&](const Layout& layout, const Schema& source_columns) {
        found = source_columns;
        feed.rules.key.clear();
        for (const size_t i : layout.key) feed.rules.key.push_back(layout.columns[i].name);
        feed.method->require_fitting(feed.rules, found);
        columns = layout.columns;
      },
      [&](Cells) { return ++rows < kTriedRows; });
  notes.push_back(cat(counted(columns.size(), "column"), "; ", rows < kTriedRows ? "its " : "the first ",
                      counted(rows, "row"), " can be read"));
  feed.method->check(feed.outline(), found, notes);
}

void check_position(Target& opened, const TargetSettings& target, const Project& project, Names& notes) {
  if (const auto position = opened.position()) {
    position->require_feed(target.feed);
    notes.push_back(cat("it stands at request ", position->request));
  } else if (opened.has_rows() && FeedView(project.store, target.feed).feed().active_request == 0) {
    throw_fault("it holds rows that anydelta did not write. Empty it, or adopt it with `anydelta run ", target.feed,
                " --baseline`");
  }
}

void check_target(const Project& project, TargetSettings target, const Schema& columns, Names& notes) {
  for (const std::string& name : columns.empty() ? Names() : target.group_by)
    require_column(columns, name, "`group_by`");
  target.timeout = kPatience;
  if (target.kind->check_access(target, notes)) check_position(*target.kind->open(target), target, project, notes);
}

void check_connection(const ConnectionSettings& connection, Names& notes) {
  if (!connection.problem.empty()) throw_usage(connection.problem);
  if (connection.is_odata()) {
    notes.emplace_back("it is tried by its feeds");
  } else if (const auto path = database_file(connection); path && !path_exists(*path)) {
    notes.emplace_back("its file does not exist yet");
  } else {
    connect(connection, {.timeout = kPatience})->has_table({.table = "anydelta_positions"});
  }
}

}  // namespace

void check_project(const Project& project, const Names& feeds, const std::function<void(const Finding&)>& report) {
  const auto attempt = [&](const std::string& kind, const std::string& name, const std::function<void(Names&)>& work) {
    Finding finding{.kind = kind, .name = name};
    try {
      work(finding.notes);
    } catch (const std::exception& error) {
      finding.error = redact(error.what());
      finding.exit_status = static_cast<int>(kind == "target" ? Exit::target : exit_of(error));
    }
    report(finding);
    return finding.error.empty();
  };
  attempt("store", project.store.directory, [&](Names&) {
    require_writable(project.store.directory);
    project.store.open_catalog();
  });
  // A server that does not answer is waited for once, and not again for each of its feeds.
  std::set<std::string> down;
  for (const ConnectionSettings& connection : feeds.empty() ? project.connections : std::vector<ConnectionSettings>()) {
    if (!attempt("connection", connection.name, [&](Names& notes) { check_connection(connection, notes); }))
      down.insert(connection.name);
  }
  const auto is_down = [&](const std::optional<ConnectionSettings>& connection) {
    return connection && down.contains(connection->name);
  };
  const auto failed_pattern = [&](const api::Outcome& outcome) {
    report({.kind = "feed", .name = outcome.feed, .error = outcome.error, .exit_status = outcome.exit_status});
  };
  for (const FeedSettings& feed : select_feeds(project, feeds, failed_pattern)) {
    Schema columns;
    if (!is_down(feed.source.connection))
      attempt("feed", feed.name, [&](Names& notes) { check_feed(feed, notes, columns); });
    for (const TargetSettings& target : project.targets_of(feed.name)) {
      if (!is_down(target.connection))
        attempt("target", target.name, [&](Names& notes) { check_target(project, target, columns, notes); });
    }
  }
}

}  // namespace anydelta
