#pragma once

#include "config/project.h"
#include "delivery/delivery.h"
#include "engine/run_options.h"

namespace anydelta {

/// What happened to one feed. A fault is reported here and not thrown, so that it stops no other feed.
struct FeedOutcome {
  std::string feed;
  /// Usually one. A fault before any request could start, such as a busy feed, is a red request numbered 0.
  std::vector<Request> requests;
  std::vector<DeliveryReport> deliveries;
  /// Of a dry run: the SQL, if any.
  std::string statement;
  Names warnings;
  Exit exit = Exit::done;

  /// Of a request, or else of a target; empty if there was no fault.
  std::string first_error() const;
};

/// A feed's outcome when `error` stopped it before its first request.
FeedOutcome failed_outcome(const std::string& feed, const std::exception& error);

[[noreturn]] void throw_retired(const std::string& feed);

/// Brings the targets of the outcome's feed up to date, and adds their reports to it.
void deliver_feed(const Project& project, FeedOutcome& outcome);
/// Extracts and activates, then with `deliver` brings the feed's targets up to date, and runs its hooks.
FeedOutcome run_feed(const Project& project, const FeedSettings& settings, const RunOptions& options, bool deliver);
/// The same read and comparison in a scratch directory. Nothing changes anywhere.
FeedOutcome preview_feed(const Project& project, const FeedSettings& settings, RunOptions options);
/// Activates the staged requests, or with `discard` marks them red.
FeedOutcome activate_feed(const Project& project, const FeedSettings& settings, const RunOptions& options,
                          bool discard);
/// Adds a request whose changes restore the image as it was after request `number`.
FeedOutcome rollback_feed(const Project& project, const FeedSettings& settings, int64_t number,
                          const Resources& resources);

}  // namespace anydelta
