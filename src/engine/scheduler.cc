#include "engine/scheduler.h"

#include <algorithm>
#include <set>
#include <utility>

#include "net/run_share.h"
#include "store/attempts.h"

namespace anydelta {

namespace {

/// How often the clock and the store are looked at while nothing is due.
constexpr Micros kReviewEvery = 2 * kSecond;
/// Feeds with a continuous schedule are asked for news at each multiple of this, and so together.
constexpr Micros kPulse = kSecond / 5;
/// With no news they still run this often.
constexpr Micros kLongestQuiet = 5 * kMinute;

bool is_retired(const Store& store, const std::string& feed) try {
  return FeedView(store, feed).feed().retired;
} catch (const Error&) {
  return false;
}

}  // namespace

Scheduler::Scheduler(const Project& project, api::ScheduleOptions options, FeedWork work, OutcomeReport report)
    : project_(project), options_(std::move(options)), work_(std::move(work)), report_(std::move(report)) {
  lasting_ = std::make_shared<RunShare>(project_.store.clock());
  find_feeds();
}

void Scheduler::report(const api::Outcome& outcome) try {
  const std::scoped_lock lock(report_mutex_);
  report_(outcome);
} catch (...) {
  stop(std::current_exception());
}

/// A restart neither repeats a run that is not due nor passes over one that was missed.
std::optional<Micros> Scheduler::first_due(const FeedSettings& feed) const {
  const Micros now = system_time();
  if (options_.default_every || feed.schedule.is_continuous) return now;
  if (!feed.schedule.is_set()) return std::nullopt;
  const auto catalog = project_.store.open_catalog();
  auto last = catalog ? catalog->last_request(feed.name) : std::nullopt;
  if (last && !last->is_run()) last = FeedView(project_.store, feed.name).newest_request(&Request::is_run);
  if (!last) return feed.schedule.cron ? feed.schedule.due_after(now, 0) : now;
  if (last->status == Request::Status::running) return now;
  return feed.schedule.due_after(std::min(last->started, now), 0);
}

void Scheduler::find_feeds() {
  bool complete = true;
  bool all_is_well = true;
  std::vector<FeedSettings> feeds = select_for_schedule(project_, options_.feeds, [&](const api::Outcome& failure) {
    if (project_.stanza_of(failure.feed)->name == failure.feed) complete = false;
    all_is_well = false;
    report(failure);
  });
  const std::scoped_lock lock(mutex_);
  std::set<std::string> found;
  for (FeedSettings& feed : feeds) {
    if (!feed.schedule.is_set() && feed.method->is_continuous())
      feed.schedule = {.every = kLongestQuiet, .is_continuous = true};
    if (!feed.schedule.is_set()) feed.schedule.every = options_.default_every;
    found.insert(feed.name);
    if (!entries_.contains(feed.name)) entries_[feed.name] = {.standing = {.due = first_due(feed)}};
    Entry& entry = entries_[feed.name];
    if (entry.standing.busy) continue;
    entry.company = feed.source.consistent ? cat(connection_of(feed), '\n', feed.schedule.describe()) : "";
    entry.settings = std::move(feed);
  }
  std::erase_if(entries_, [&](const auto& entry) {
    return complete && !entry.second.standing.busy && !found.contains(entry.first);
  });
  find_at_ = complete ? next_look_up(all_is_well) : system_time() + kMinute;
  changed_.notify_all();
}

/// A later look finds new tables, and feeds that were taken up again. It comes just before a pattern is due.
Micros Scheduler::next_look_up(bool all_is_well) const {
  const Micros now = system_time();
  Micros next = now + (10 * kMinute);
  for (const FeedSettings& stanza : project_.feeds) {
    if (stanza.is_pattern() && stanza.schedule.is_set())
      next = std::min(next, stanza.schedule.due_after(now + kReviewEvery, 0) - (2 * kReviewEvery));
  }
  // Each look tells its faults again.
  return std::max(next, now + (all_is_well ? kReviewEvery : kMinute));
}

/// When the clock goes back, what was due soon by the old time would otherwise wait until that comes again.
void Scheduler::follow_the_clock() {
  const Micros now = system_time();
  if (std::exchange(last_time_, now) <= now) return;
  find_at_ = std::min(find_at_, now + kMinute);
  for (auto& [name, entry] : entries_) {
    std::optional<Micros>& due = entry.standing.due;
    if (entry.ask_at != INT64_MAX) entry.ask_at = now;
    if (due) due = std::min(*due, entry.settings.schedule.due_after(now, entry.standing.failures));
  }
}

/// A feed that someone else has run to a green end is back on its usual schedule.
void Scheduler::notice_mended_feeds() try {
  if (steady_time() < review_at_) return;
  review_at_ = steady_time() + kReviewEvery;
  std::unique_ptr<Catalog> catalog;
  for (auto& [name, entry] : entries_) {
    if (entry.standing.failures == 0 || entry.standing.busy) continue;
    if (!catalog) catalog = project_.store.open_catalog();
    const auto last = catalog ? catalog->last_request(name) : std::nullopt;
    if (!last || last->status != Request::Status::green || !last->is_run()) continue;
    if (!attempts_on(project_.store, name).failure.empty()) continue;
    entry.standing = {.due = entry.settings.schedule.due_after(std::min(last->started, system_time()), 0)};
    if (entry.settings.schedule.is_continuous) entry.ask_at = system_time();
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the feed's next run tells of a store that cannot be read
}

/// Whether it has had its turn in a round in which others of its company have not.
bool Scheduler::awaits_company(const Entry& entry) const {
  if (entry.company.empty() || entry.round || entry.submitted) return false;
  const auto round = rounds_by_company_.find(entry.company);
  return round != rounds_by_company_.end() && !round->second.expired();
}

/// Takes along the feed's company, or if it has none, the others of its connection that are due. Returns those to
/// enrol.
std::vector<FeedSettings> Scheduler::start_round(const Entry& first) {
  const Micros now = system_time();
  const auto round = std::make_shared<Round>(
      Round{std::make_shared<RunShare>(project_.store.clock(), lasting_, first.settings.schedule.is_continuous)});
  rounds_by_company_[first.company] = round;
  std::vector<FeedSettings> feeds;
  for (auto& [name, entry] : entries_) {
    if (entry.round || entry.company != first.company || !entry.standing.due) continue;
    const bool is_due = !entry.standing.busy && entry.next_turn() <= now &&
                        connection_of(entry.settings) == connection_of(first.settings);
    if (&entry != &first && first.company.empty() && !is_due) continue;
    entry.round = round;
    entry.settings.method->join_run(entry.settings.sharing(round->share).outline());
    // One that is only asked for news has run before.
    if (entry.ask_at == INT64_MAX) feeds.push_back(entry.settings);
  }
  return feeds;
}

/// The feed that has waited longest. Lowers `wake_at` to when the next one is due.
Scheduler::Entry* Scheduler::next_ready(Micros& wake_at) {
  Entry* ready = nullptr;
  const Micros now = system_time();
  Micros earliest = now;
  for (auto& [name, entry] : entries_) {
    const Micros due = entry.submitted ? 0 : std::min(entry.next_turn(), entry.round ? now : INT64_MAX);
    if (entry.standing.busy || (due > earliest && due >= wake_at) || (ready != nullptr && due == earliest)) continue;
    if (!sessions_.has_room(entry.settings) || awaits_company(entry)) continue;
    wake_at = std::min(wake_at, due);
    if (due > earliest) continue;
    ready = &entry;
    earliest = due;
  }
  return ready;
}

void Scheduler::work_on(Entry& entry, std::unique_lock<std::mutex>& lock) {
  const FeedWork submitted = std::exchange(entry.submitted, nullptr);
  api::Standing& standing = entry.standing;
  const std::vector<FeedSettings> newly_due =
      submitted || entry.round ? std::vector<FeedSettings>() : start_round(entry);
  const std::shared_ptr<RunShare> share =
      submitted ? std::make_shared<RunShare>(project_.store.clock(), lasting_) : entry.round->share;
  const bool only_asks = !submitted && entry.ask_at != INT64_MAX && standing.due > system_time();
  standing.busy = true;
  sessions_.take(entry.settings);
  lock.unlock();
  enrol_feeds(project_, newly_due);
  const Micros started = system_time();
  api::Outcome outcome;
  const FeedSettings feed = entry.settings.sharing(share);
  const bool is_quiet = only_asks && !feed.method->has_news(feed.outline());
  const bool passed_over = is_quiet || (!submitted && is_retired(project_.store, feed.name));
  try {
    if (!passed_over) outcome = (submitted ? submitted : work_)(feed);
  } catch (const std::exception& error) {
    if (!submitted) throw;
    outcome = report_of(failed_outcome(entry.settings.name, error));
  }
  if (!passed_over) report(outcome);
  lock.lock();
  sessions_.release(entry.settings);
  standing.busy = false;
  if (!submitted) entry.round.reset();
  // A target that is down is no reason to read the source less often.
  const auto exit = static_cast<Exit>(outcome.exit_status);
  const bool failed = exit != Exit::done && exit != Exit::target && exit != Exit::busy;
  const bool has_run = std::ranges::any_of(outcome.requests, [](const api::Request& request) {
    return request.kind != "rollback" && request.kind != "repair";
  });
  if (standing.due && !is_quiet && (!submitted || (standing.failures > 0 && has_run))) {
    standing.failures = failed ? standing.failures + 1 : 0;
    standing.due = entry.settings.schedule.due_after(failed ? system_time() : started, standing.failures);
  }
  const bool listens =
      feed.schedule.is_continuous && standing.failures == 0 && exit != Exit::busy && (is_quiet || !passed_over);
  if (feed.schedule.is_continuous && exit == Exit::busy) standing.due = system_time() + kReviewEvery;
  entry.ask_at = listens ? ((system_time() / kPulse) + 1) * kPulse : INT64_MAX;
  changed_.notify_all();
}

void Scheduler::serve() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    follow_the_clock();
    notice_mended_feeds();
    Micros wake_at = std::min(find_at_, system_time() + kReviewEvery);
    if (find_at_ <= system_time()) {
      find_at_ = system_time() + kMinute;
      lock.unlock();
      try {
        find_feeds();
      } catch (const std::exception& error) {
        report(report_of(failed_outcome("feeds", error)));
      }
      lock.lock();
    } else if (Entry* entry = next_ready(wake_at)) {
      work_on(*entry, lock);
    } else {
      changed_.wait_for(lock, std::chrono::microseconds(wake_at - system_time()));
    }
  }
}

void Scheduler::run(const std::stop_token& token) {
  const std::stop_callback on_stop(token, [this] { stop(); });
  on_threads(options_.jobs, [this] {
    try {
      serve();
    } catch (...) {
      stop(std::current_exception());
    }
  });
  const std::scoped_lock lock(mutex_);
  for (auto& [name, entry] : entries_) entry.round.reset();
  lasting_.reset();
  if (failure_) std::rethrow_exception(failure_);
}

void Scheduler::stop(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  if (failure && !failure_) failure_ = std::move(failure);
  stopping_ = true;
  changed_.notify_all();
}

bool Scheduler::submit(const std::string& feed, FeedWork work) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(feed);
  if (found == entries_.end() || found->second.submitted || stopping_) return false;
  found->second.submitted = std::move(work);
  changed_.notify_all();
  return true;
}

std::optional<FeedSettings> Scheduler::settings(const std::string& feed) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(feed);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.settings);
}

std::map<std::string, api::Standing> Scheduler::standings() const {
  const std::scoped_lock lock(mutex_);
  std::map<std::string, api::Standing> all;
  for (const auto& [name, entry] : entries_) {
    all[name] = entry.standing;
    if (entry.submitted) all[name].busy = true;
  }
  return all;
}

}  // namespace anydelta
