#pragma once

#include "anydelta/reports.h"
#include "engine/run.h"

namespace anydelta {

// What the public API is told of the engine's settings and records.

api::Counts report_of(const Counts& counts);
std::vector<api::Column> report_of(const Schema& columns);
api::Stored report_of(const FeedRecord& feed);
api::Request report_of(const Request& request);
std::vector<api::Request> report_of(const std::vector<Request>& requests);
api::Outcome report_of(const FeedOutcome& outcome);
api::FeedInfo report_of(const FeedSettings& feed);
api::TargetInfo report_of(const TargetSettings& target);

}  // namespace anydelta
