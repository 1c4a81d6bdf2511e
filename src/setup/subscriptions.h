#pragma once

#include "anydelta/setup.h"
#include "config/project.h"

namespace anydelta {

using api::Subscription;

/// `name` is a feed or a connection; empty for all feeds that use the method odata.
std::vector<Subscription> list_subscriptions(const Project& project, const std::string& name);
/// Ends a feed's subscription. Its image stays, and its next run compares in full.
void drop_feed_subscription(const Project& project, const std::string& feed);
/// Ends a subscription in SAP Analytics Cloud, whoever follows it.
void drop_subscription(const Project& project, const std::string& name, const std::string& id);

}  // namespace anydelta
