#pragma once

#include "anydelta/setup.h"
#include "config/project.h"

namespace anydelta {

using api::TriggerStatus;

/// Each of these refuses a feed that needs no triggers.
TriggerStatus trigger_status(const FeedSettings& feed);
/// Leaves triggers that are in place alone, with their entries.
void install_triggers(const FeedSettings& feed);
void remove_triggers(const FeedSettings& feed);
/// A script for a DBA. `product` is empty for the source's own, or else one such as "hana".
std::string trigger_script(const FeedSettings& feed, const std::string& product);

}  // namespace anydelta
