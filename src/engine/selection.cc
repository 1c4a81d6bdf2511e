#include "engine/selection.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "engine/health.h"
#include "engine/shared_names.h"
#include "sources/file/file_system.h"
#include "store/attempts.h"

namespace anydelta {
namespace {

/// The names of a command line. Under `--failed` there is one for each feed, so a plain name is never searched for.
class WantedFeeds {
 public:
  explicit WantedFeeds(const Names& names) : names_(names.begin(), names.end()), unmatched_(names_) {
    std::ranges::copy_if(names, std::back_inserter(patterns_), [](const std::string& name) { return is_glob(name); });
  }

  bool names(const std::string& feed) const { return names_.contains(feed); }
  /// Whether the feed is meant. The names that mean it count as matched.
  bool take(const FeedSettings& stanza, const std::string& feed) {
    bool meant = names_.empty();
    for (const Names& candidates : {Names{feed, stanza.name}, patterns_}) {
      for (const std::string& name : candidates) {
        if (!names(name) || !(name == stanza.name || selects_feed(name, feed))) continue;
        unmatched_.erase(name);
        meant = true;
      }
    }
    return meant;
  }
  std::set<std::string>& unmatched() { return unmatched_; }

 private:
  std::set<std::string> names_;
  Names patterns_;
  std::set<std::string> unmatched_;
};

/// Whether the name may mean the stanza's feed, or one that its pattern makes.
bool may_mean(const Project& project, const FeedSettings& stanza, const std::string& name) {
  const bool written_out = name != stanza.name && std::ranges::count(project.feeds, name, &FeedSettings::name) > 0;
  return !written_out && (stanza.covers(name) || selects_feed(name, stanza.name));
}

bool is_looked_up(const Project& project, const FeedSettings& stanza, const Names& names) {
  const auto may_mean_it = [&](const std::string& name) { return may_mean(project, stanza, name); };
  return stanza.is_pattern() && (names.empty() || std::ranges::any_of(names, may_mean_it));
}

class FeedSearch {
 public:
  FeedSearch(const Project& project, const Names& names, const OutcomeReport& report)
      : project_(project), names_(names), report_(report), wanted_(names) {}

  std::vector<FeedSettings> find() {
    if (project_.feeds.empty()) throw_usage("the project file has no feed. Add one as [feeds.NAME]");
    for (const FeedSettings& stanza : project_.feeds) {
      if (!stanza.is_pattern()) add(stanza, stanza);
      if (is_looked_up(project_, stanza, names_)) look_up(stanza);
    }
    const std::vector<FeedRecord> records = stored_feeds();
    for (const FeedRecord& stored : records) stored.retired ? pass_over(stored.name) : report_if_gone(stored);
    std::erase_if(selected_, [&](const FeedSettings& feed) { return passed_over_.contains(feed.name); });
    for (const FeedRecord& stored : records) stored.retired ? warn_if_back(stored) : warn_if_abandoned(stored);
    if (!wanted_.unmatched().empty()) {
      const std::string& name = *wanted_.unmatched().begin();
      if (left_out_.contains(name)) throw_left_out(name);
      throw_usage(
          "there is no feed ", shown(name),
          found_.empty() ? "" : ". The nearest is " + shown(nearest(name, Names(found_.begin(), found_.end()))));
    }
    report_unmatched_names(project_, records, all_, selected_);
    return std::move(selected_);
  }

  /// The stored feeds whose table is in `except`, and is not in their record yet, each with that table.
  const std::vector<FeedRecord>& unrecorded_tables() const { return unrecorded_; }

 private:
  [[noreturn]] static void throw_left_out(const std::string& feed) {
    throw_usage("the table of the feed ", shown(feed), " is listed in `except`. Take it out there to run the feed");
  }

  /// A store that cannot be read is a fault of each feed, and is told when that feed is worked on.
  std::vector<FeedRecord> stored_feeds() const try { return project_.store.feeds(); } catch (const Error&) {
    return {};
  }

  void add(const FeedSettings& stanza, FeedSettings feed) {
    if (!found_.insert(feed.name).second) {
      passed_over_.insert(feed.name);
      if (wanted_.take(stanza, feed.name) || std::ranges::count(selected_, feed.name, &FeedSettings::name) > 0) {
        fail(feed.name, Error(Exit::usage, cat("two stanzas both make the feed ", shown(feed.name),
                                               ". Name them apart, or list one of the tables in `except`")));
      }
      return;
    }
    all_.push_back(feed);
    if (wanted_.take(stanza, feed.name)) selected_.push_back(std::move(feed));
  }

  void fail(const std::string& feed, const std::exception& error) const {
    report_(report_of(failed_outcome(feed, error)));
  }

  void look_up(const FeedSettings& pattern) {
    Expansion expansion;
    try {
      with_retries(pattern.source.retries, [&] { expansion = project_.expand(pattern); }, [](const std::string&) {});
    } catch (const std::exception& error) {
      std::erase_if(wanted_.unmatched(), [&](const std::string& name) { return may_mean(project_, pattern, name); });
      unreachable_.push_back(&pattern);
      fail(pattern.name, error);
      return;
    }
    looked_up_.insert(&pattern);
    left_out_.merge(expansion.left_out);
    for (FeedSettings& feed : expansion.feeds) add(pattern, std::move(feed));
    for (const auto& [feed, words] : expansion.clashes) {
      found_.insert(feed);
      if (wanted_.take(pattern, feed)) fail(feed, Error(Exit::usage, words));
    }
  }

  void pass_over(const std::string& retired) {
    const FeedSettings* stanza = project_.stanza_of(retired);
    if (stanza == nullptr) return;
    wanted_.take(*stanza, retired);
    if (!wanted_.names(retired)) {
      passed_over_.insert(retired);
    } else if (!found_.contains(retired)) {
      throw_retired(retired);
    }
  }

  void warn_if_back(const FeedRecord& retired) {
    if (!retired.retired_as_gone || !found_.contains(retired.name) || selected_.empty()) return;
    selected_.front().warnings.push_back(cat("the table of the retired feed ", shown(retired.name),
                                             " is back, and is not read. Run `anydelta retire ",
                                             printable(retired.name), " --undo`, or list the table in `except`"));
  }

  /// Only a feed of the same method can tell what one that has left the project file still costs its source.
  void warn_if_abandoned(const FeedRecord& stored) {
    if (project_.stanza_of(stored.name) != nullptr) return;
    const auto knows = [&](const FeedSettings& feed) { return feed.method->retained_log(stored.state).has_value(); };
    const auto witness = std::ranges::find_if(selected_, knows);
    if (witness == selected_.end()) return;
    witness->warnings.push_back(
        cat("the feed ", shown(stored.name), " has left the project file, and its source still ",
            "keeps its log for it. Put it back, and end it with `anydelta retire ", printable(stored.name), '`'));
  }

  void report_if_gone(FeedRecord feed) {
    const FeedSettings* stanza = project_.stanza_of(feed.name);
    const auto may_make_it = [&](const FeedSettings* pattern) { return pattern->covers(feed.name); };
    if (found_.contains(feed.name) || !looked_up_.contains(stanza) || std::ranges::any_of(unreachable_, may_make_it))
      return;
    if (feed.table.empty() && left_out_.contains(feed.name)) {
      feed.table = left_out_[feed.name];
      unrecorded_.push_back(feed);
    }
    if (!wanted_.take(*stanza, feed.name)) return;
    const std::string retire = cat("end the feed with `anydelta retire ", printable(feed.name), '`');
    if (!stanza->leaves_out(feed)) {
      fail(feed.name, Error(Exit::fault,
                            "its table is gone, may not be read, or does not match `tables` any more. "
                            "Bring it back, or " +
                                retire));
    } else if (stanza->method->uses_triggers()) {
      fail(feed.name, Error(Exit::fault,
                            "its table is in `except`, so nothing clears what its triggers log. Take it "
                            "out there, or " +
                                retire));
    } else if (stanza->method->retained_log(feed.state)) {
      fail(feed.name,
           Error(
               Exit::fault,
               "its table is in `except`, and the source still keeps its log for it. Take it out there, or " + retire));
    } else if (wanted_.names(feed.name)) {
      throw_left_out(feed.name);
    }
  }

  const Project& project_;
  const Names& names_;
  const OutcomeReport& report_;
  WantedFeeds wanted_;
  std::set<std::string> found_;
  std::set<std::string> passed_over_;
  StringMap left_out_;
  std::vector<FeedRecord> unrecorded_;
  std::set<const FeedSettings*> looked_up_;
  std::vector<const FeedSettings*> unreachable_;
  std::vector<FeedSettings> all_;
  std::vector<FeedSettings> selected_;
};

void enrol_if_possible(const Store& store, const std::vector<FeedRecord>& found) try {
  if (!found.empty()) store.enrol(found);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): each feed's own writer meets the fault, and tells it
}

}  // namespace

void enrol_feeds(const Project& project, const std::vector<FeedSettings>& feeds) {
  std::vector<FeedRecord> found;
  for (const FeedSettings& feed : feeds) {
    const bool of_pattern = !feed.pattern.empty();
    if (of_pattern || feeds.size() > 1)
      found.push_back({.name = feed.name, .table = of_pattern ? feed.source.table : "", .pattern = feed.pattern});
  }
  enrol_if_possible(project.store, found);
}

std::vector<FeedSettings> select_feeds(const Project& project, const Names& names, const OutcomeReport& report) {
  return FeedSearch(project, names, report).find();
}

std::vector<FeedSettings> select_for_schedule(const Project& project, const Names& names, const OutcomeReport& report) {
  std::map<std::string, Attempt> look_ups;
  for (const FeedSettings& stanza : project.feeds) {
    if (is_looked_up(project, stanza, names)) look_ups.try_emplace(stanza.name, project.store, stanza.name);
  }
  const OutcomeReport record = [&](const api::Outcome& failure) {
    const auto look_up = look_ups.find(failure.feed);
    look_up != look_ups.end() ? look_up->second.fail(failure.error)
                              : record_failure(project.store, failure.feed, failure.error);
    FeedSettings settings = *project.stanza_of(failure.feed);
    settings.name = failure.feed;
    FeedOutcome outcome = failed_outcome(failure.feed, Error(static_cast<Exit>(failure.exit_status), failure.error));
    run_hook(project, settings, outcome);
    report(report_of(outcome));
  };
  FeedSearch search(project, names, record);
  std::vector<FeedSettings> feeds = search.find();
  enrol_if_possible(project.store, search.unrecorded_tables());
  for (auto& [name, look_up] : look_ups) look_up.supersede_earlier();
  return feeds;
}

std::vector<FeedSettings> select_for_run(const Project& project, const Names& names, const OutcomeReport& report) {
  WantedFeeds wanted(names);
  std::vector<FeedSettings> feeds = select_for_schedule(project, names, [&](const api::Outcome& failure) {
    const FeedSettings& stanza = *project.stanza_of(failure.feed);
    for (const std::string& feed : failure.feed == stanza.name ? project.known_feeds() : Names()) {
      if (project.stanza_of(feed) == &stanza && wanted.take(stanza, feed))
        record_failure(project.store, feed, failure.error);
    }
    report(failure);
  });
  enrol_feeds(project, feeds);
  return feeds;
}

std::vector<FeedSettings> require_feeds(const Project& project, const Names& names) {
  return select_feeds(project, names, [&](const api::Outcome& failure) {
    if (project.stanza_of(failure.feed)->name == failure.feed || std::ranges::count(names, failure.feed) > 0)
      throw Error(static_cast<Exit>(failure.exit_status), failure.error);
  });
}

Names failing_feeds(const Project& project, const Names& names) {
  Names candidates = project.known_feeds();
  for (const FeedSettings& stanza : project.feeds) {
    if (stanza.is_pattern()) candidates.push_back(stanza.name);
  }
  Names failing;
  WantedFeeds wanted(names);
  for (const std::string& name : candidates) {
    FeedSettings feed = *project.stanza_of(name);
    if (!wanted.take(feed, name)) continue;
    feed.name = name;
    if (feed_status(project, feed).health == "failing") failing.push_back(name);
  }
  // This throws for a name that is a typing mistake.
  if (const auto& unknown = wanted.unmatched(); !unknown.empty())
    require_feeds(project, Names(unknown.begin(), unknown.end()));
  return failing;
}

}  // namespace anydelta
