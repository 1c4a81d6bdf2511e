#include "sources/odata/odp.h"

#include <algorithm>

#include "sources/odata/literals.h"
#include "sources/source.h"

namespace anydelta {
namespace {

/// Calls a function import whose reply holds one flag, however deeply it is wrapped.
bool call_for_flag(Service& service, const std::string& function) {
  std::string reply = service.get(service.url_of(function)).body;
  std::erase_if(reply, [](char c) { return c == '"' || c <= ' '; });
  return reply.find("Flag:false") == std::string::npos;
}

}  // namespace

std::optional<std::vector<OdpToken>> list_odp_tokens(Service& service, const EntitySet& set) {
  const std::string name = "DeltaLinksOf" + set.name;
  if (service.metadata().find(name) == nullptr) return std::nullopt;
  std::vector<OdpToken> tokens;
  Row created;
  created.resize(1);
  const Property stamp{.column = {.type = {.kind = Kind::timestamp, .scale = 9}}};
  for (Service::Record& record : service.list(service.url_of(name))) {
    const bool dated = read_odata_value(record["CreatedAt"], stamp, created, 0);
    tokens.push_back({.token = record["DeltaToken"],
                      .created = std::string(dated ? created[0].value_or("") : ""),
                      .initial_load = record["IsInitialLoad"] == "true"});
  }
  std::ranges::sort(tokens, {}, [](const OdpToken& entry) { return std::tie(entry.created, entry.token); });
  return tokens;
}

std::string odp_token_of(const Url& link) {
  const Names parts = split(link.option("!deltatoken").value_or(percent_decode(link.path).value_or("")), '\'');
  return parts.size() == 3 ? parts[1] : link.option("!deltatoken").value_or("");
}

bool is_odp_delta_link(const Url& link) {
  return link.option("!deltatoken") && !link.option("$skiptoken") && !link.option("!skiptoken") &&
         !link.option("$skip");
}

void end_odp_subscription(Service& service, const EntitySet& set) {
  if (!call_for_flag(service, "TerminateDeltasFor" + set.name))
    throw_fault("the service did not end the subscription to ", set.name,
                ". This user may have none; see transaction ODQMON");
}

OdpQueue::OdpQueue(Service& service, const EntitySet& set, const std::string& link)
    : service_(service), set_(set), initial_load_(link.empty()) {
  const auto tokens = list_odp_tokens(service, set);
  if (tokens) before_ = *tokens;
  if (initial_load_) return;
  // The tokens of an ended subscription stay in the list for a while.
  const std::string subscribed = "SubscribedTo" + set.name;
  if (lists_column(service.metadata().functions, subscribed) && !call_for_flag(service, subscribed))
    throw NeedsFullRead("the ODP subscription has been ended");
  if (!tokens) return;
  const auto ours = std::ranges::find(before_, odp_token_of(Url::parse(link)), &OdpToken::token);
  if (ours == before_.end()) throw NeedsFullRead("ODP no longer lists the delta token");
  if (std::any_of(ours + 1, before_.end(), [](const OdpToken& later) { return later.initial_load; }))
    throw NeedsFullRead("another initial load under this logon has replaced the ODP subscription");
}

std::optional<Url> OdpQueue::new_link() {
  std::vector<OdpToken> added = list_odp_tokens(service_, set_).value_or(std::vector<OdpToken>());
  std::erase_if(added, [&](const OdpToken& entry) {
    return entry.initial_load != initial_load_ || std::ranges::count(before_, entry.token, &OdpToken::token) > 0;
  });
  // Of two, one is another reader's.
  if (added.size() != 1) return std::nullopt;
  return service_.url_of(cat("DeltaLinksOf", set_.name, '(', enclose(added.front().token, '\''), ")/ChangesAfter"));
}

}  // namespace anydelta
