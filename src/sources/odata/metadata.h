#pragma once

#include <map>

#include "rows/schema.h"

namespace anydelta {

struct Property {
  Column column;
  /// Such as "Guid", without "Edm."; empty for an enumeration, a structure or a list.
  std::string edm_type;
  bool filterable = true;
};

struct EntitySet {
  std::string name;
  /// Without ODP's two control properties.
  std::vector<Property> properties;
  Names key;
  /// The names of ODP's control properties, if the set has them.
  std::string change_mode;
  std::string entity_counter;
  /// It is annotated as supporting change tracking. Many sets that do are not.
  bool tracks_changes = false;

  bool is_odp() const { return !change_mode.empty(); }
  Schema columns() const;
};

/// What `$metadata` says of a service.
struct Metadata {
  bool v2 = false;
  std::vector<EntitySet> sets;
  Names functions;

  /// Throws, naming `origin`, unless the text is an EDMX document.
  static Metadata parse(const std::string& xml, const std::string& origin);
  /// As spelled, or else in any letter case; null if there is none.
  const EntitySet* find(std::string_view name) const;
};

}  // namespace anydelta
