#include "engine/guard.h"

#include <algorithm>

namespace anydelta {
namespace {

/// A percentage says little about a handful of rows.
constexpr uint64_t kFewestGuardedDeletes = 11;

/// Empty if the deletes are not suspicious.
std::string why_suspicious(const DeleteLimit& limit, uint64_t stored, const Request& request) {
  const Counts& counts = request.counts;
  if (request.scope.is_everywhere() && counts.read == 0 && stored > 0 && counts.deleted == stored)
    return cat("the source has no rows, and the image has ", with_commas(stored));
  const bool too_many = limit.share
                            ? counts.deleted >= kFewestGuardedDeletes && counts.deleted * 10'000 > stored * *limit.share
                            : counts.deleted > limit.rows;
  if (!too_many) return {};
  return cat("it would delete ", with_commas(counts.deleted), " of ", counted(stored, "row"), ", and `max_delete` is ",
             limit.text);
}

/// A hash of each deleted row's identity, sorted.
std::vector<uint64_t> deleted_identities(const Log& log, const Layout& layout, const DataFolder& folder) {
  std::vector<uint64_t> hashes;
  std::string identity;
  LogReader(folder, log, layout.columns).play([&](const Change& change) {
    if (change.operation != Operation::remove) return true;
    identity.clear();
    layout.append_identity(identity, change.before);
    hashes.push_back(hash64(identity));
    return true;
  });
  std::ranges::sort(hashes);
  return hashes;
}

}  // namespace

bool deletes_only_what_was_stopped(const Request& request, const Request& stopped, const DataFolder& folder) {
  return std::ranges::includes(deleted_identities(stopped.stop.log, stopped.layout, folder),
                               deleted_identities(request.log, request.layout, folder));
}

void guard_deletes(const DeleteLimit& limit, const RunOptions& options, const FeedRecord& feed, Request& request,
                   const std::function<bool(const Request& approved)>& are_among) {
  std::string cause = why_suspicious(limit, feed.rows, request);
  if (cause.empty() || options.allow_mass_delete) return;
  if (options.approved && are_among(*options.approved)) {
    request.notes.push_back(cat("its deletes were approved as those of request ", options.approved->number));
    return;
  }
  request.stop.log = request.log;
  request.stop.counts = request.counts;
  request.stop.asked_for_full = options.full;
  request.stop.under_approval = options.approved.has_value();
  if (options.approved)
    cause += cat(", and they are not the rows of request ", options.approved->number, ", which was approved");
  throw Error(Exit::guard, cat("stopped, because ", cause, ". Nothing was changed. ",
                               options.previews ? "A run would stop here, and keep the rows for `anydelta approve`"
                                                : cat("See the rows with `anydelta changes ", feed.name, " --request ",
                                                      request.number, "`; if they should go, run `anydelta approve ",
                                                      feed.name, " --request ", request.number, '`'),
                               ". --allow-mass-delete allows any deletes"));
}

std::optional<Request> stopped_request(const FeedView& view) {
  std::optional<Request> stopped;
  view.scan_requests(view.feed().active_request, [&](const Request& request) {
    if (request.stop.is_kept()) stopped = request;
    // No later request can be activated before one that is staged.
    return !stopped || stopped->status != Request::Status::staged;
  });
  return stopped;
}

void note_what_approval_lacked(const Request& approved, Request& request) {
  if (!approved.in_sequence || request.counts.deleted >= approved.stop.counts.deleted) return;
  request.notes.push_back(cat("warning: the source did not give all the changes of request ", approved.number,
                              " again, and only what it gave was applied. If the others are still due, send them "
                              "again; `anydelta changes` shows them with --request ",
                              approved.number));
}

void approve(const FeedView& view, int64_t number, RunOptions& options) {
  const std::string& feed = view.feed().name;
  const std::optional<Request> stopped = number == 0 ? stopped_request(view) : view.request(number);
  if (!stopped && number == 0)
    throw_usage("no stopped request of ", shown(feed),
                " is waiting, so there is nothing to approve. If deletes are due, run the feed first");
  if (!stopped) throw_usage("there is no request ", number, ". See `anydelta requests ", feed, '`');
  if (number == 0 && stopped->stop.under_approval) {
    throw_usage("request ", stopped->number,
                " would delete other rows than were approved last. See them with `anydelta changes ", feed,
                " --request ", stopped->number, "`, and name it with --request to approve them");
  }
  number = stopped->number;
  if (stopped->stop.counts.deleted == 0) throw_usage("the guard did not stop request ", number);
  if (number < view.feed().active_request) throw_usage("a later request is green, so there is nothing left to approve");
  if (!stopped->stop.is_kept()) {
    throw_usage("the rows of request ", number, " are not kept. Run the feed, and approve the request that then stops");
  }
  if (stopped->kind == Request::Kind::baseline)
    throw_usage("request ", number, " was a baseline. Repeat it with --allow-mass-delete");
  options.full = stopped->stop.asked_for_full;
  if (stopped->kind == Request::Kind::repair && stopped->status != Request::Status::staged)
    options.where = stopped->scope.where;
  options.approved = stopped;
}

}  // namespace anydelta
