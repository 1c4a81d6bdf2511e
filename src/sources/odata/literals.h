#pragma once

#include "rows/row.h"
#include "sources/odata/metadata.h"

// How OData spells values: in JSON, in a URL, and in an entity's id.
namespace anydelta {

/// Sets `row[column]` to what a JSON value or a key literal means in either version. False if it is no such value.
bool read_odata_value(std::string_view text, const Property& property, Row& row, size_t column);
/// A canonical value for `$filter` or a key, not yet percent-encoded; empty if the type has no literal.
std::string odata_literal(std::string_view value, const Property& property, bool v2);

struct KeyPart {
  /// Empty for the only part of `Parts(8)`.
  std::string name;
  /// Without quotes and type prefix; unset for `null`.
  std::optional<std::string> value;

  bool operator==(const KeyPart&) const = default;
};
using EntityKey = std::vector<KeyPart>;

/// Reads an id such as `Facts(Version='a', Date='203102')`, `https://host/s/Parts(8)` or `Parts/8`. Services may or may
/// not percent-encode ids, so there can be two readings, the likelier first. None if the id is malformed.
std::vector<EntityKey> parse_entity_id(std::string_view id, std::string_view set, size_t key_size);

}  // namespace anydelta
