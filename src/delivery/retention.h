#pragma once

#include "store/feed_store.h"

// A target's `keep` and the dates of its rows, under a clock that may step either way.
namespace anydelta {

/// Notes that rows of a request that `started` then are about to be written.
void note_lateness(TargetRecord& record, const FeedView& view, Micros keep, Micros started, Micros now);

/// The time up to which rows go. `now` is the time by which `keep` counts, and `clock` is what the clock shows.
/// Sets `record.expired` to the last request whose rows go.
Micros find_expired(TargetRecord& record, const FeedView& view, Micros keep, Micros now, Micros clock);

/// Whether the requests just before this one are dated far ahead of it, and it goes on from those before them.
bool clock_came_back(const FeedView& view, const Request& previous, const Request& request);

/// Whether a request before `previous` is dated far ahead of both, so that the clock came back before them.
bool clock_came_back_earlier(const FeedView& view, const Request& previous, const Request& request);

}  // namespace anydelta
