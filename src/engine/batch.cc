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
