#pragma once

#include "sources/odata/service.h"

// The administration part of SAP Analytics Cloud's Data Export Service. Each function needs `Service::sac_root`.
namespace anydelta {

struct SacModel {
  std::string space;
  std::string id;
  std::string name;
};

/// The models of every namespace. `on_namespace` gets the id and description of each.
std::vector<SacModel> list_sac_models(Service& service,
                                      const std::function<void(const std::string&, const std::string&)>& on_namespace);
/// The model that the service's root belongs to, without its name; unset for the root of the whole service.
std::optional<SacModel> sac_model_of(const Service& service);

struct SacSubscription {
  SacModel model;
  std::string id;
  std::string chain;
  std::string entity_set;
  std::string last_accessed;
};

/// Those of the service's own model, or of all.
std::vector<SacSubscription> list_sac_subscriptions(Service& service);
/// Drops the subscription with all earlier and later links of its chain. Refuses an empty id, which to the service
/// means every subscription of the model.
void drop_sac_subscription(Service& service, const SacModel& model, const std::string& id);

}  // namespace anydelta
