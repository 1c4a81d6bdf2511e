#pragma once

#include "config/project.h"

namespace anydelta {

/// One place in an OData service's record of changes.
struct Subscription {
  std::string connection;
  std::string model;
  std::string entity;
  std::string id;
  /// When it was made or last used, as the service spells it.
  std::string used;
  /// The feed of this project that follows it, if any.
  std::string feed;
};

/// `name` is a feed or a connection; empty for all feeds that use the method odata.
std::vector<Subscription> list_subscriptions(const Project& project, const std::string& name);
/// Ends a feed's subscription. Its image stays, and its next run compares in full.
void drop_feed_subscription(const Project& project, const std::string& feed);
/// Ends a subscription in SAP Analytics Cloud, whoever follows it.
void drop_subscription(const Project& project, const std::string& name, const std::string& id);

}  // namespace anydelta
