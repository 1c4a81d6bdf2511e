#pragma once

#include "config/project.h"
#include "engine/run_options.h"

namespace anydelta {

/// Throws if the request, which starts from `stored` rows, would delete suspiciously many of them, unless they are
/// among those of `options.approved`. The request then has its `stop`. `are_among` tells whether they are.
void guard_deletes(const DeleteLimit& limit, const RunOptions& options, const FeedRecord& feed, Request& request,
                   const std::function<bool(const Request& approved)>& are_among);

/// Whether each row that `request` deletes is one that the stopped request would have deleted.
bool deletes_only_what_was_stopped(const Request& request, const Request& stopped, const DataFolder& folder);

/// The request that the guard stopped and that the feed waits on, if any.
std::optional<Request> stopped_request(const FeedView& view);

/// Warns if a list of changes has been replaced since the guard stopped it, so that what was approved did not happen.
void note_what_approval_lacked(const Request& approved, Request& request);

/// Makes `options` those of a run that repeats a stopped request, with its deletes allowed. `number` is 0 for the one
/// that the feed waits on. Throws a usage error if there is nothing to approve.
void approve(const FeedView& view, int64_t number, RunOptions& options);

}  // namespace anydelta
