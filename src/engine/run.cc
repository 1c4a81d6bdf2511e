#include "engine/run.h"

#include <algorithm>

#include "base/planted_bug.h"
#include "compare/restore.h"
#include "engine/activation.h"
#include "engine/column_advice.h"
#include "engine/erasure.h"
#include "engine/extraction.h"
#include "engine/guard.h"
#include "engine/held_outcomes.h"
#include "engine/history.h"
#include "engine/housekeeping.h"
#include "methods/registry.h"
#include "net/run_share.h"
#include "store/attempts.h"

namespace anydelta {
namespace {

using Status = Request::Status;

/// A feed held for writing, and what has happened to it so far.
class FeedRun {
 public:
  FeedRun(const Project& project, const FeedSettings& settings, RunOptions options, FeedOutcome& outcome)
      : project_(project),
        settings_(settings),
        options_(std::move(options)),
        outcome_(outcome),
        writer_(project.store, settings.name) {
    if (writer_.feed().retired) throw_retired(settings.name);
  }

  FeedWriter& writer() { return writer_; }

  std::vector<Request> staged() const {
    std::vector<Request> requests = writer_.requests(writer_.feed().active_request);
    std::erase_if(requests, [](const Request& request) { return request.status != Status::staged; });
    return requests;
  }

  /// A read as of the run's moment must not undo what another run has read since.
  void require_not_overtaken() const {
    if (!settings_.source.consistent || !settings_.share) return;
    const Micros read = writer_.request(writer_.feed().active_request).value_or(Request()).started;
    if (read <= settings_.share->began() || read > project_.store.clock()) return;
    throw Error(Exit::busy, "another run has read the feed as of a later moment than this run's, so it is left alone");
  }

  /// A request that cannot be activated stays staged, since its rows may be nowhere else.
  bool activate_staged() {
    for (Request& request : staged()) {
      try {
        Activation activation(settings_, writer_.feed(), writer_.data_folder(), writer_.data_folder(), options_);
        commit(activation.of_spool(request, options_.resources), request);
      } catch (const std::exception& error) {
        if (writer_.request(request.number).value().status == Status::green) throw;
        mark_red(request, stays_staged(error));
        note_on_staged(request);
      }
      if (!report(request)) return false;
      merge_segments(writer_, options_.resources);
    }
    return true;
  }

  /// All or none: a later request that stayed would move the pointer past the rows of one that was dropped.
  void discard_staged() {
    std::vector<Request> requests = staged();
    FeedRecord feed = writer_.feed();
    std::string unresolved;
    for (Request& request : requests) {
      const bool had_failed = !request.error.empty();
      if (had_failed) require_full_read_again(request, feed.state, "the last full read could not be activated");
      mark_red(request, Error(Exit::done, "discarded"));
      if (had_failed)
        unresolved = cat("request ", request.number, " could not be activated, and was discarded. Run the feed again");
      request.unresolved = unresolved;
    }
    writer_.commit(feed, requests);
    for (const Request& request : requests) report(request);
  }

  /// Makes one request out of `work`, which returns the feed's next state, or nothing to leave the request staged.
  bool attempt(const std::function<std::optional<FeedRecord>(Request&)>& work) {
    Request request = writer_.begin();
    if (!options_.where.empty()) request.kind = Request::Kind::repair;
    try {
      if (const auto next = work(request)) {
        commit(*next, request);
      } else {
        request.status = Status::staged;
        request.finished = project_.store.clock();
        writer_.save(request);
      }
    } catch (const std::exception& error) {
      // A commit that reported a failure may have happened all the same, and must then stand.
      const auto stored = writer_.request(request.number);
      if (stored && stored->status == Status::green) throw;
      const bool is_staged = stored && stored->status == Status::staged;
      mark_red(request, is_staged ? stays_staged(error) : Error(exit_of(error), error.what()));
      request.finished = project_.store.clock();
      is_staged ? note_on_staged(request) : save_failed(request);
    }
    return report(request);
  }

  /// One request for each of the method's batches, until one fails.
  void extract() {
    leave_former_method();
    if (FeedRecord feed = writer_.feed(); settings_.method->note_before_install(settings_.outline(), feed.state))
      writer_.commit(feed, {});
    Batches batches;
    std::optional<Batch> batch;
    const auto fetch = [&] {
      if (!batches) batches = batches_of(settings_, base().state, options_, outcome_.warnings);
      batch = batches();
    };
    for (bool first = true; try_or_fail_request(fetch); first = false) {
      if (!batch && first && staged().empty()) attempt([&](Request& request) { return nothing_new(request); });
      if (batch && !first) merge_segments(writer_, options_.resources);
      if (!batch || !extract(*batch)) return;
    }
  }

  void roll_back(int64_t number) {
    if (!staged().empty())
      throw_usage("there are staged requests. Activate them, or drop them with `anydelta activate --discard`");
    if (writer_.feed().has_unfinished_erasure())
      throw_usage("it could bring back what is being erased. `anydelta erase ", settings_.name,
                  " --list` says what that waits for");
    const Inbound undo = undo_since(writer_, number);
    // The erased rows would be missing, and the changes that are then read again would build on nothing.
    if (const int64_t erased = writer_.feed().erased_through; number < erased && !settings_.method->can_read_all()) {
      throw_usage("an erasure has changed the past up to request ", erased,
                  ", and a source of changes cannot give those rows again. Use --to ", erased, " or later");
    }
    require_same_withheld(writer_.feed(), writer_.request(number).value(), settings_.rules);
    attempt([&](Request& request) {
      request.kind = Request::Kind::rollback;
      request.reason = cat("to request ", number);
      request.state = settings_.method->after_rollback(writer_.feed().state, writer_.state_after(number));
      request.state.settings.types = writer_.feed().state.settings.types;
      request.state.require_full_read(cat("the feed was rolled back to request ", number));
      return apply_undo(writer_, undo, request, writer_.data_folder(), options_.resources);
    });
  }

 private:
  void leave_former_method() try {
    FeedRecord feed = writer_.feed();
    Names done;
    if (remove_left_behind(*settings_.method, settings_.outline(), feed, done)) writer_.commit(feed, {});
  } catch (const Error& error) {
    outcome_.warnings.push_back(
        redact(cat("what the feed's former `delta` has installed in the source is still there: ", error.what())));
  }

  /// A request that is staged behind others starts from the state that they will leave.
  FeedRecord base() const {
    FeedRecord feed = writer_.feed();
    for (const Request& request : writer_.requests(feed.active_request)) {
      if (request.status == Status::staged) {
        feed.layout = request.layout;
        feed.state = request.state;
      } else {
        settings_.method->after_failed(request, feed.state);
      }
    }
    return feed;
  }

  Error stays_staged(const std::exception& error) const {
    return {exit_of(error), cat(error.what(), ". The request stays staged; `anydelta activate ", settings_.name,
                                " --discard` drops it, and the next run reads the source again")};
  }

  /// Leaves the cause of a failed activation where `status` and the monitor find it.
  void note_on_staged(const Request& failed) {
    auto stored = writer_.request(failed.number);
    if (!stored || stored->status != Status::staged) return;
    stored->error = failed.error;
    stored->stop = failed.stop;
    writer_.save(*stored);
  }

  /// A delta read would not find again the deletes at which the guard has stopped a full one, and would end green.
  bool require_full_read_again(const Request& stopped, FeedState& state, const char* reason) const {
    if (!stopped.scope.is_everywhere() || !settings_.method->reads_partly() || state.full_read_due) return false;
    state.require_full_read(reason);
    return true;
  }

  void save_failed(const Request& request) {
    FeedRecord feed = writer_.feed();
    if (request.exit == Exit::guard &&
        require_full_read_again(request, feed.state, "the guard stopped the last full read"))
      return writer_.commit(feed, {request});
    writer_.save(request);
  }

  FeedRecord nothing_new(Request& request) const {
    request.kind = Request::Kind::delta;
    request.reason = "there is no new file";
    request.layout = writer_.feed().layout;
    request.state = writer_.feed().state;
    return writer_.feed().after(request);
  }

  /// A fault in a step that comes before a request is recorded as a red one.
  bool try_or_fail_request(const std::function<void()>& step) {
    try {
      with_retries(settings_.source.retries, step, [](const std::string&) {});
      return true;
    } catch (const std::exception&) {
      return attempt([](Request&) -> std::optional<FeedRecord> { throw; });
    }
  }

  bool extract(const Batch& batch) {
    const ExtractionJob job{.settings = settings_,
                            .feed = base(),
                            .batch = batch,
                            .options = options_,
                            .stored = writer_.data_folder(),
                            .out = writer_.data_folder(),
                            .behind_staged = !staged().empty(),
                            .journal = [&](const Request& so_far) { writer_.save(so_far); }};
    std::unique_ptr<Extraction> extraction;
    if (!attempt([&](Request& request) { return extract_with_retries(job, extraction, request); })) return false;
    try {
      if (options_.activate) extraction->acknowledge(outcome_.requests.back());
    } catch (const std::exception& error) {
      Request& request = outcome_.requests.back();
      request.unresolved =
          redact(cat("request ", request.number, " is active, but tidying up in the source failed: ", error.what()));
      request.notes.push_back("warning: " + request.unresolved);
      writer_.save(request);
    }
    return true;
  }

  std::optional<FeedRecord> extract_with_retries(const ExtractionJob& job, std::unique_ptr<Extraction>& extraction,
                                                 Request& request) {
    std::optional<FeedRecord> next;
    Request fresh = request;
    fresh.notes = job.batch.notes;
    for (const TargetSettings& target :
         options_.baseline ? project_.targets_of(settings_.name) : std::vector<TargetSettings>())
      fresh.adopted_targets.push_back(target.name);
    // Standard input cannot be read again.
    with_retries(
        job.batch.source.file == "-" ? 0 : settings_.source.retries,
        [&] {
          request = fresh;
          extraction.reset();
          extraction = start_extraction(job);
          next = extraction->extract(request);
        },
        [&](const std::string& note) { fresh.notes.push_back(note); });
    // Both may quote what the source has said.
    request.reason = redact(request.reason);
    for (std::string& note : request.notes) note = redact(note);
    if (next && is_planted("pointer moves before commit")) {
      FeedRecord early = writer_.feed();
      early.state = request.state;
      writer_.commit(early, {});
    }
    return next;
  }

  void commit(const FeedRecord& next, Request& request) {
    request.status = Status::green;
    if (options_.approved && request.number > options_.approved->number)
      note_what_approval_lacked(*options_.approved, request);
    request.error.clear();
    request.stop = {};
    request.finished = project_.store.clock();
    writer_.commit(next, {request});
  }

  bool report(const Request& request) {
    if (options_.approved && request.number >= options_.approved->number) options_.approved.reset();
    outcome_.requests.push_back(request);
    outcome_.exit = combine(outcome_.exit, request.exit);
    return request.status != Status::red;
  }

  const Project& project_;
  const FeedSettings& settings_;
  RunOptions options_;
  FeedOutcome& outcome_;
  FeedWriter writer_;
};

/// Holds the feed while `work` runs, and tidies up afterwards.
void with_feed(const Project& project, const FeedSettings& settings, const RunOptions& options, FeedOutcome& outcome,
               const std::function<void(FeedRun&)>& work) try {
  FeedRun run(project, settings, options, outcome);
  work(run);
  try {
    tidy(project, settings, run.writer(), options.resources, false);
  } catch (const std::exception& error) {
    outcome.warnings.push_back(redact(cat("housekeeping failed, and the next run will try again: ", error.what())));
  }
} catch (const std::exception& error) {
  const FeedOutcome failure = failed_outcome(settings.name, error);
  outcome.requests.push_back(failure.requests.front());
  outcome.exit = combine(outcome.exit, failure.exit);
}

/// Does `work` as an attempt, which the store knows of even if the process is killed or no request can be recorded.
FeedOutcome as_attempt(const Project& project, const FeedSettings& settings,
                       const std::function<void(FeedOutcome&, Attempt&)>& work) try {
  Attempt attempt(project.store, settings.name);
  FeedOutcome outcome{.feed = settings.name};
  work(outcome, attempt);
  // A busy feed is being run by someone else, and a refused command is no fault of the feed.
  for (const Request& request : outcome.requests) {
    if (request.number == 0 && request.exit != Exit::busy && request.exit != Exit::usage) attempt.fail(request.error);
  }
  return outcome;
} catch (const std::exception& error) {
  return failed_outcome(settings.name, error);
}

}  // namespace

void throw_retired(const std::string& feed) {
  throw_usage("the feed ", shown(feed), " is retired. `anydelta retire ", printable(feed),
              " --undo` takes it up again");
}

void deliver_feed(const Project& project, FeedOutcome& outcome, const std::shared_ptr<RunShare>& share) {
  bool erasing = false;
  for (TargetSettings& target : project.targets_of(outcome.feed)) {
    if (target.connection) target.connection->share = share;
    try {
      Delivery delivery(project.store, target);
      erasing = erasing || delivery.feed().has_unfinished_erasure();
      outcome.deliveries.push_back(delivery.catch_up_or_wait());
      if (!delivery.awaited().empty()) outcome.waiting.push_back(outcome.deliveries.size() - 1);
    } catch (const std::exception& error) {
      outcome.deliveries.push_back({.target = target.name, .error = redact(error.what())});
    }
    if (!outcome.deliveries.back().error.empty()) outcome.exit = combine(outcome.exit, Exit::target);
  }
  try {
    if (erasing) advance_erasures(project, outcome.feed);
  } catch (const std::exception& error) {
    outcome.warnings.push_back(redact(cat("an erasure failed, and the next run will try again: ", error.what())));
  }
}

FeedOutcome run_feed(const Project& project, const FeedSettings& settings, const RunOptions& options, bool deliver) {
  FeedOutcome outcome = as_attempt(project, settings, [&](FeedOutcome& so_far, Attempt& attempt) {
    so_far.warnings = settings.warnings;
    with_feed(project, settings, options, so_far, [&](FeedRun& run) {
      run.require_not_overtaken();
      if (!options.activate || run.activate_staged()) run.extract();
      // From here on the requests tell how the feed stands. A repair makes up for no run.
      if (options.where.empty()) attempt.supersede_earlier();
    });
    // With the feed released, a slow target holds up no extraction. A red request is no reason to leave one behind.
    if (deliver && so_far.exit != Exit::busy) deliver_feed(project, so_far, settings.share);
    if (options.held == nullptr) end_waiting_deliveries(project, so_far);
  });
  outcome.waiting.empty() ? run_hook(project, settings, outcome) : options.held->hold(outcome);
  return outcome;
}

FeedOutcome activate_feed(const Project& project, const FeedSettings& settings, const RunOptions& options,
                          bool discard) {
  return as_attempt(project, settings, [&](FeedOutcome& outcome, Attempt&) {
    with_feed(project, settings, options, outcome,
              [&](FeedRun& run) { discard ? run.discard_staged() : void(run.activate_staged()); });
  });
}

FeedOutcome rollback_feed(const Project& project, const FeedSettings& settings, int64_t number,
                          const Resources& resources) {
  const RunOptions options{.allow_mass_delete = true, .resources = resources};
  // Only a refusal can come before the request, and that is no failed attempt.
  FeedOutcome outcome{.feed = settings.name};
  const Attempt attempt(project.store, settings.name);
  with_feed(project, settings, options, outcome, [&](FeedRun& run) { run.roll_back(number); });
  return outcome;
}

}  // namespace anydelta
