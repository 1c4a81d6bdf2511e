#include "sources/odata/sac.h"

namespace anydelta {
namespace {

Url administration(const Service& service, const std::string& resource) {
  Url url = service.sac_root().value();
  url.path += "/administration/" + resource;
  return url;
}

std::string literal(const std::string& text) { return percent_encode(enclose(text, '\''), "':"); }

std::string key_of(const SacModel& model) {
  return cat("NamespaceID=", literal(model.space), ",ProviderID=", literal(model.id));
}

}  // namespace

std::vector<SacModel> list_sac_models(Service& service,
                                      const std::function<void(const std::string&, const std::string&)>& on_namespace) {
  std::vector<SacModel> models;
  for (Service::Record& space : service.list(administration(service, "Namespaces"))) {
    const std::string& id = space["NamespaceID"];
    on_namespace(id, space["Description"]);
    const Url providers = administration(service, cat("Namespaces(NamespaceID=", literal(id), ")/Providers"));
    for (Service::Record& model : service.list(providers))
      models.push_back({.space = id, .id = model["ProviderID"], .name = model["ProviderName"]});
  }
  return models;
}

std::optional<SacModel> sac_model_of(const Service& service) {
  const Names parts = split(service.root().path.substr(service.sac_root().value().path.size()), '/');
  if (parts.size() != 4 || parts[1] != "providers") return std::nullopt;
  return SacModel{.space = parts[2], .id = percent_decode(parts[3]).value_or(parts[3])};
}

std::vector<SacSubscription> list_sac_subscriptions(Service& service) {
  const auto model = sac_model_of(service);
  const std::string owner = model ? cat("Providers(", key_of(*model), ")/") : "";
  std::vector<SacSubscription> found;
  for (Service::Record& record : service.list(administration(service, owner + "Subscriptions"))) {
    for (auto& [name, value] : record) {
      if (value == "null") value.clear();
    }
    found.push_back({.model = {.space = record["NamespaceID"], .id = record["ProviderID"]},
                     .id = record["SubscriptionID"],
                     .chain = record["ChainID"],
                     .entity_set = record["EntitySetName"],
                     .last_accessed = record["LastAccessed"]});
  }
  return found;
}

void drop_sac_subscription(Service& service, const SacModel& model, const std::string& id) {
  if (trim(id).empty()) throw_usage("an empty id would drop every subscription of the model. Name one");
  Url url = administration(service, cat("Subscriptions(", key_of(model), ",SubscriptionID=", literal(id), ')'));
  service.remove(url.add_option("deleteChain", "true"));
}

}  // namespace anydelta
