#include "sources/odata/metadata.h"

#include <algorithm>
#include <pugixml.hpp>

#include "base/error.h"

namespace anydelta {
namespace {

constexpr int kMostBaseTypes = 32;

/// Services choose their own namespace prefixes.
std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent) {
    if (local_name(child.name()) == name) found.push_back(child);
  }
  return found;
}

std::string attribute(pugi::xml_node node, std::string_view name) {
  for (const pugi::xml_attribute candidate : node.attributes()) {
    if (local_name(candidate.name()) == name) return candidate.value();
  }
  return {};
}

Type type_of(const std::string& edm, pugi::xml_node facets) {
  const auto precision = parse_integer(attribute(facets, "Precision"));
  const auto scale = parse_integer(attribute(facets, "Scale"));
  const int fraction = static_cast<int>(std::clamp<int64_t>(precision.value_or(0), 6, 9));
  if (edm.starts_with("Int") || edm == "Byte" || edm == "SByte") return {.kind = Kind::integer};
  if (edm == "Double" || edm == "Single") return {.kind = Kind::real};
  if (edm == "Boolean") return {.kind = Kind::boolean};
  if (edm == "Binary") return {.kind = Kind::binary};
  if (edm == "Date" || (edm == "DateTime" && attribute(facets, "display-format") == "Date"))
    return {.kind = Kind::date};
  if (edm == "Time" || edm == "TimeOfDay") return {.kind = Kind::time, .scale = fraction};
  if (edm.starts_with("DateTime")) return {.kind = Kind::timestamp, .scale = fraction, .zoned = edm != "DateTime"};
  if (edm.starts_with("Geo")) return {.kind = Kind::json};
  if (edm != "Decimal") return {};
  // The standard's default scale is 0, but services that leave it out send fractions all the same.
  if (!precision || !scale || *precision < 1 || *precision > kMaxPrecision || *scale < 0 || *scale > *precision)
    return {.kind = Kind::decimal};
  return {.kind = Kind::decimal, .precision = static_cast<int>(*precision), .scale = static_cast<int>(*scale)};
}

/// The declarations of all schemas, by qualified name.
class Declarations {
 public:
  void add_schema(pugi::xml_node schema) {
    for (const pugi::xml_node declaration : schema) {
      for (const char* qualifier : {"Namespace", "Alias"})
        nodes_[cat(attribute(schema, qualifier), '.', attribute(declaration, "Name"))] = declaration;
    }
  }

  EntitySet describe(pugi::xml_node set) const {
    EntitySet result{.name = attribute(set, "Name")};
    for (const pugi::xml_node annotation : children(set, "Annotation")) {
      if (!attribute(annotation, "Term").ends_with(".ChangeTracking")) continue;
      const pugi::xml_node supported = annotation.first_child().find_child_by_attribute("Property", "Supported");
      result.tracks_changes = attribute(supported, "Bool") != "false";
    }
    std::vector<pugi::xml_node> lineage;
    for (pugi::xml_node type = find(attribute(set, "EntityType")); !type.empty() && lineage.size() < kMostBaseTypes;
         type = find(attribute(type, "BaseType"))) {
      lineage.insert(lineage.begin(), type);
    }
    for (const pugi::xml_node type : lineage) {
      for (const pugi::xml_node key : children(type, "Key")) {
        for (const pugi::xml_node part : children(key, "PropertyRef")) result.key.push_back(attribute(part, "Name"));
      }
      for (const pugi::xml_node property : children(type, "Property")) add_property(property, result);
    }
    return result;
  }

 private:
  pugi::xml_node find(const std::string& name) const {
    return nodes_.contains(name) ? nodes_.at(name) : pugi::xml_node();
  }

  void add_property(pugi::xml_node node, EntitySet& set) const {
    Property property;
    const std::string& name = property.column.name = attribute(node, "Name");
    property.filterable = attribute(node, "filterable") != "false";
    const std::string semantics = attribute(node, "semantics");
    if (semantics == "change-mode" || name == "ODQ_CHANGEMODE") set.change_mode = name;
    if (semantics == "entity-counter" || name == "ODQ_ENTITYCNTR") set.entity_counter = name;
    std::string type = attribute(node, "Type");
    if (name == set.change_mode || name == set.entity_counter || type == "Edm.Stream") return;
    const pugi::xml_node declared = find(type);
    if (local_name(declared.name()) == "TypeDefinition") {
      type = attribute(declared, "UnderlyingType");
      node = declared;
    }
    if (type.starts_with("Edm.")) {
      property.edm_type = type.substr(4);
      property.column.type = type_of(property.edm_type, node);
    } else if (type.starts_with("Collection(") || local_name(declared.name()) == "ComplexType") {
      property.column.type.kind = Kind::json;
    }
    set.properties.push_back(std::move(property));
  }

  std::map<std::string, pugi::xml_node> nodes_;
};

}  // namespace

Schema EntitySet::columns() const {
  Schema schema;
  for (const Property& property : properties) schema.push_back(property.column);
  return schema;
}

Metadata Metadata::parse(const std::string& xml, const std::string& origin) {
  pugi::xml_document document;
  const bool parsed = document.load_buffer(xml.data(), xml.size());
  const pugi::xml_node root = document.document_element();
  if (!parsed || local_name(root.name()) != "Edmx") {
    throw_fault(
        origin,
        " is no whole EDMX document. Check that `url` is the service's root, and that no logon page is in the way");
  }
  std::vector<pugi::xml_node> containers;
  Declarations declarations;
  for (const pugi::xml_node services : children(root, "DataServices")) {
    for (const pugi::xml_node schema : children(services, "Schema")) {
      declarations.add_schema(schema);
      std::ranges::copy(children(schema, "EntityContainer"), std::back_inserter(containers));
    }
  }
  Metadata metadata{.v2 = !attribute(root, "Version").starts_with('4')};
  for (const pugi::xml_node container : containers) {
    for (const pugi::xml_node set : children(container, "EntitySet"))
      metadata.sets.push_back(declarations.describe(set));
    for (const pugi::xml_node function : children(container, "FunctionImport"))
      metadata.functions.push_back(attribute(function, "Name"));
  }
  return metadata;
}

const EntitySet* Metadata::find(std::string_view name) const {
  auto found = std::ranges::find(sets, name, &EntitySet::name);
  if (found == sets.end())
    found = std::ranges::find_if(sets, [&](const EntitySet& set) { return fold_name(set.name) == fold_name(name); });
  return found == sets.end() ? nullptr : &*found;
}

}  // namespace anydelta
