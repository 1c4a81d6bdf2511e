#include <algorithm>

#include "api/boundary.h"
#include "engine/change_set.h"
#include "engine/health.h"
#include "engine/scheduler.h"

namespace anydelta::api {
namespace {

/// `--from` names a target of the feed, a table or a file.
SourceSettings baseline_source(const anydelta::Project& project, const FeedSettings& feed, const std::string& from) {
  for (const TargetSettings& target : project.targets_of(feed.name)) {
    if (target.name != from && target.name != cat(from, '/', feed.name)) continue;
    if (target.mode != TargetMode::mirror || !target.rename.empty()) {
      throw_usage(
          "--from can read only a mirror target with no `rename`, since others do not hold the feed's rows. Name a "
          "view of it as URL#view");
    }
    return {.options = target.options, .connection = target.connection, .table = target.table};
  }
  FileOptions options = feed.source.options;
  if (format_of_name(from) != format_of_name(feed.source.file)) options.format.reset();
  return parse_source(from, options);
}

Outcome outcome_of(const FeedOutcome& done) {
  Outcome outcome{.feed = done.feed,
                  .exit_status = static_cast<int>(done.exit),
                  .error = done.first_error(),
                  .detail = std::make_shared<FeedOutcome>(done)};
  anydelta::Counts total;
  for (const Request& request : done.requests) {
    outcome.request = request.number;
    total += request.counts;
  }
  outcome.counts = counts_of(total);
  return outcome;
}

Scheduler::Work runner(const anydelta::Project& project, const RunOptions& flags, std::optional<Project::Time> as_of,
                       unsigned jobs) {
  Predicate::parse(flags.where);
  if (!flags.where.empty() && (flags.full || flags.baseline))
    throw_usage("a repair goes with neither `full` nor `baseline`");
  if (!flags.from.empty() && !flags.baseline) throw_usage("`from` goes with `baseline`");
  if (!flags.activate && (flags.dry_run || flags.baseline))
    throw_usage("neither a dry run nor a baseline can be staged");
  return [&project, &flags, as_of, jobs](const FeedSettings& feed) {
    anydelta::RunOptions options{.full = flags.full,
                                 .where = std::string(trim(flags.where)),
                                 .allow_mass_delete = flags.allow_mass_delete,
                                 .allow_repeats = flags.allow_repeats,
                                 .activate = flags.activate,
                                 .baseline = flags.baseline,
                                 .resources = resources_of(flags.limits, feed.name)};
    if (as_of) options.as_of = as_of->time_since_epoch().count();
    options.resources.memory_limit /= jobs;
    try {
      if (!flags.from.empty()) options.from = baseline_source(project, feed, flags.from);
    } catch (const std::exception& error) {
      return failed_outcome(feed.name, error);
    }
    if (flags.dry_run) return preview_feed(project, feed, options);
    return run_feed(project, feed, options, flags.deliver && flags.activate);
  };
}

}  // namespace

Project::Project(const std::string& path, std::optional<Time> as_of) : as_of_(as_of) {
  auto project = std::make_shared<anydelta::Project>(guarded([&] { return anydelta::Project::load(path); }));
  if (as_of) project->store.clock = [time = as_of->time_since_epoch().count()] { return time; };
  project_ = std::move(project);
}

Outcome Project::run(const std::string& feed, const RunOptions& options) const {
  return guarded([&] {
    const std::vector<FeedSettings> feeds = require_feeds(*project_, {feed});
    if (feeds.size() != 1) throw_usage(shown(feed), " means ", counted(feeds.size(), "feed"), ". Use run_all");
    return outcome_of(runner(*project_, options, as_of_, 1)(feeds.front()));
  });
}

void Project::run_all(const std::vector<std::string>& feeds, const RunOptions& options, const Report& report) const {
  guarded([&] {
    const auto pass_on = [&](const FeedOutcome& outcome) { report(outcome_of(outcome)); };
    std::vector<FeedSettings> selected = select_feeds(*project_, feeds, pass_on);
    if (options.only_failed)
      std::erase_if(selected, [&](const FeedSettings& feed) { return !has_failed(*project_, feed.name); });
    const unsigned jobs = std::max<size_t>(std::min<size_t>(selected.size(), options.jobs), 1);
    for_each_feed(selected, jobs, runner(*project_, options, as_of_, jobs), pass_on);
  });
}

void Project::watch(const std::vector<std::string>& feeds, const RunOptions& options, const Report& report,
                    const std::stop_token& stop) const {
  guarded([&] {
    if (as_of_) throw_usage("--watch goes by the real clock. Leave out --as-of");
    const unsigned jobs = std::max(options.jobs, 1U);
    Scheduler scheduler(*project_, {.names = feeds, .jobs = jobs, .default_every = 5 * kMinute},
                        runner(*project_, options, {}, jobs),
                        [&](const FeedOutcome& outcome) { report(outcome_of(outcome)); });
    const std::stop_callback on_stop(stop, [&] { scheduler.stop(); });
    scheduler.run();
  });
}

Changes Project::changes(const std::string& feed, std::optional<int64_t> request) const {
  return guarded([&] { return Changes(std::make_shared<ChangeSet>(ChangeSet::of_request(*project_, feed, request))); });
}

Changes Project::changes_since(const std::string& feed, int64_t request) const {
  return guarded([&] { return Changes(std::make_shared<ChangeSet>(ChangeSet::since(*project_, feed, request))); });
}

}  // namespace anydelta::api
