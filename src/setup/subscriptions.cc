#include "setup/subscriptions.h"

#include <algorithm>

#include "methods/odata/link_state.h"
#include "sources/odata/odata_source.h"
#include "sources/odata/odp.h"
#include "sources/odata/sac.h"

namespace anydelta {
namespace {

bool subscribes(const FeedSettings& feed) { return follows_delta_links(*feed.method); }

const FeedSettings* find_feed(const Project& project, const std::string& name) {
  const auto found = std::ranges::find(project.feeds, name, &FeedSettings::name);
  if (found != project.feeds.end() && !subscribes(*found))
    throw_usage("the feed ", shown(name), " does not use the method odata");
  return found == project.feeds.end() ? nullptr : &*found;
}

const ConnectionSettings& odata_connection(const Project& project, const std::string& name) {
  const ConnectionSettings& connection = project.connection(name);
  if (!connection.problem.empty()) throw_usage(connection.problem);
  if (!connection.is_odata()) throw_usage("the connection ", shown(name), " is no OData service");
  return connection;
}

/// The id in the link that a feed will follow next.
std::string followed_id(const Project& project, const std::string& feed) {
  const FeedView view(project.store, feed);
  FeedState state = view.feed().state;
  for (const Request& request : view.requests(view.feed().active_request)) {
    if (request.status == Request::Status::staged) state = request.state;
  }
  return load_state<LinkState>(state).subscription();
}

void add_from_sac(const Project& project, const std::string& connection, Service& service,
                  std::vector<Subscription>& out) {
  std::map<std::string, std::string> follower;
  for (const FeedSettings& feed : project.feeds) {
    if (subscribes(feed)) follower[followed_id(project, feed.name)] = feed.name;
  }
  const std::vector<SacSubscription> found = list_sac_subscriptions(service);
  for (const SacSubscription& entry : found) {
    if (!entry.chain.empty() && follower.contains(entry.id)) follower[entry.chain] = follower[entry.id];
  }
  follower.erase("");
  for (const SacSubscription& entry : found) {
    if (std::ranges::count(out, entry.id, &Subscription::id) > 0) continue;
    out.push_back({.connection = connection,
                   .model = entry.model.id,
                   .entity = entry.entity_set,
                   .id = entry.id,
                   .used = entry.last_accessed,
                   .feed = follower.contains(entry.id) ? follower[entry.id] : follower[entry.chain]});
  }
}

void add_from_feed(const Project& project, const FeedSettings& feed, std::vector<Subscription>& out) {
  ODataSource source(feed.source);
  const std::string& connection = feed.source.connection.value().name;
  if (source.service().sac_root()) return add_from_sac(project, connection, source.service(), out);
  const std::string followed = followed_id(project, feed.name);
  std::vector<OdpToken> own;
  if (!followed.empty()) own.push_back({.token = followed});
  for (const OdpToken& token : list_odp_tokens(source.service(), source.entity_set()).value_or(own)) {
    out.push_back({.connection = connection,
                   .entity = source.entity_set().name,
                   .id = token.token,
                   .used = token.created,
                   .feed = token.token == followed ? feed.name : ""});
  }
}

}  // namespace

std::vector<Subscription> list_subscriptions(const Project& project, const std::string& name) {
  std::vector<Subscription> found;
  if (const FeedSettings* feed = find_feed(project, name)) {
    add_from_feed(project, *feed, found);
    return found;
  }
  if (!name.empty()) {
    Service service(odata_connection(project, name), "", std::nullopt);
    if (service.sac_root()) {
      add_from_sac(project, name, service, found);
      return found;
    }
  }
  for (const FeedSettings& feed : project.feeds) {
    if (subscribes(feed) && (name.empty() || feed.source.connection.value().name == name))
      add_from_feed(project, feed, found);
  }
  return found;
}

void drop_feed_subscription(const Project& project, const std::string& feed) {
  const FeedSettings* settings = find_feed(project, feed);
  if (settings == nullptr)
    throw_usage("there is no feed ", shown(feed), ". With a connection, name the subscription's id too");
  FeedWriter writer(project.store, feed);
  FeedRecord record = writer.feed();
  if (std::ranges::count(writer.requests(record.active_request), Request::Status::staged, &Request::status) > 0)
    throw_usage("there are staged requests. Activate them first");
  const std::string id = followed_id(project, feed);
  ODataSource source(settings->source);
  if (id.empty() || load_state<LinkState>(record.state).service != source.identity())
    throw_usage("the feed ", shown(feed), " has no subscription to this service");
  // First, so that a link is never followed after it may have been voided.
  record.state.require_full_read("the subscription was dropped");
  writer.commit(record, {});
  Names done;
  settings->method->uninstall(settings->outline(), record, false, done);
  writer.commit(record, {});
}

void drop_subscription(const Project& project, const std::string& name, const std::string& id) {
  if (trim(id).empty()) throw_usage("the id is empty, which would mean every subscription of the model. Name one");
  const FeedSettings* feed = find_feed(project, name);
  Service service(feed != nullptr ? feed->source.connection.value() : odata_connection(project, name), "",
                  std::nullopt);
  if (!service.sac_root()) throw_usage("only SAP Analytics Cloud drops a subscription by its id. Name the feed alone");
  for (const SacSubscription& entry : list_sac_subscriptions(service)) {
    if (entry.id == id) return drop_sac_subscription(service, entry.model, id);
  }
  throw_fault("there is no subscription ", shown(id), ". See `anydelta subscriptions list ", name, '`');
}

}  // namespace anydelta
