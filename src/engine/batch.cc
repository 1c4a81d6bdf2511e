#include "engine/batch.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace anydelta {
namespace {

std::string connection_of(const FeedSettings& feed) {
  return feed.source.connection ? feed.source.connection->name : "";
}

/// A split read takes all of its connection's sessions for its packages.
int64_t sessions_of(const FeedSettings& feed) {
  if (!feed.source.connection) return 0;
  return feed.source.split_by.empty() ? 1 : feed.source.connection->max_parallel;
}

}  // namespace

bool SessionCount::has_room(const FeedSettings& feed) const {
  const auto held = held_.find(connection_of(feed));
  return !feed.source.connection || held == held_.end() ||
         held->second + sessions_of(feed) <= feed.source.connection->max_parallel;
}

void SessionCount::take(const FeedSettings& feed) { held_[connection_of(feed)] += sessions_of(feed); }
void SessionCount::release(const FeedSettings& feed) { held_[connection_of(feed)] -= sessions_of(feed); }

std::vector<FeedSettings> select_feeds(const Project& project, const Names& names, const OutcomeReport& report) {
  if (project.feeds.empty()) throw_usage("the project file has no feed. Add one as [feeds.NAME]");
  std::vector<FeedSettings> selected;
  Names known;
  Names unmatched = names;
  const auto take = [&](const std::function<bool(const std::string&)>& means) {
    std::erase_if(unmatched, means);
    return names.empty() || std::ranges::any_of(names, means);
  };
  for (const FeedSettings& stanza : project.feeds) {
    std::vector<FeedSettings> feeds{stanza};
    if (stanza.is_pattern()) {
      const auto may_mean = [&](const std::string& name) {
        const bool written_out =
            name != stanza.name && std::ranges::count(project.feeds, name, &FeedSettings::name) > 0;
        return !written_out && (stanza.covers(name) || selects_feed(name, stanza.name));
      };
      if (!names.empty() && std::ranges::none_of(names, may_mean)) continue;
      try {
        with_retries(stanza.source.retries, [&] { feeds = project.expand(stanza); }, [](const std::string&) {});
      } catch (const std::exception& error) {
        take(may_mean);
        report(report_of(failed_outcome(stanza.name, error)));
        continue;
      }
    }
    for (FeedSettings& feed : feeds) {
      if (std::ranges::count(known, feed.name) > 0)
        throw_usage("two stanzas both make the feed ", shown(feed.name), ". Name them apart");
      known.push_back(feed.name);
      if (take([&](const std::string& name) { return name == stanza.name || selects_feed(name, feed.name); }))
        selected.push_back(std::move(feed));
    }
  }
  if (!unmatched.empty()) {
    throw_usage("there is no feed ", shown(unmatched.front()),
                known.empty() ? "" : ". The nearest is " + shown(nearest(unmatched.front(), known)));
  }
  return selected;
}

std::vector<FeedSettings> require_feeds(const Project& project, const Names& names) {
  return select_feeds(project, names, [](const api::Outcome& failure) {
    throw Error(static_cast<Exit>(failure.exit_status), failure.error);
  });
}

void for_each_feed(const std::vector<FeedSettings>& feeds, unsigned jobs, const FeedWork& work,
                   const OutcomeReport& report) {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<bool> started(feeds.size());
  std::vector<std::optional<api::Outcome>> outcomes(feeds.size());
  SessionCount sessions;
  size_t reported = 0;
  std::exception_ptr failure;
  const auto can_start = [&](size_t i) { return !started[i] && sessions.has_room(feeds[i]); };
  const auto work_on = [&](size_t i, std::unique_lock<std::mutex>& lock) {
    started[i] = true;
    sessions.take(feeds[i]);
    lock.unlock();
    api::Outcome outcome = work(feeds[i]);
    lock.lock();
    sessions.release(feeds[i]);
    outcomes[i] = std::move(outcome);
    for (; !failure && reported < feeds.size() && outcomes[reported]; ++reported)
      report(outcomes[reported].value_or(api::Outcome()));
  };
  const auto worker = [&] {
    std::unique_lock lock(mutex);
    while (!failure && std::ranges::count(started, false) > 0) {
      size_t i = 0;
      while (i < feeds.size() && !can_start(i)) ++i;
      if (i == feeds.size()) {
        changed.wait(lock);
        continue;
      }
      try {
        work_on(i, lock);
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        if (!failure) failure = std::current_exception();
      }
      changed.notify_all();
    }
  };
  on_threads(std::min<size_t>(jobs, feeds.size()), worker);
  if (failure) std::rethrow_exception(failure);
}

void on_threads(size_t count, const std::function<void()>& work) {
  std::vector<std::jthread> helpers;
  for (size_t i = 1; i < count; ++i) helpers.emplace_back(work);
  work();
}

}  // namespace anydelta
