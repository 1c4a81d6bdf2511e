#include "compare/row_rules.h"

#include <algorithm>

#include "base/error.h"
#include "rows/layout.h"

namespace anydelta {

Schema RowRules::typed(const Header& header) const {
  Schema result = header.columns;
  const auto give = [&](std::string_view name, const Type& type) {
    const auto index = find_column(result, name);
    if (!index) return;
    Column& column = result[*index];
    const bool zoned = type.zoned || (column.type.zoned && type.kind == Kind::timestamp);
    column.type = type;
    column.untyped = false;
    column.type.zoned = zoned;
    column.blank_is_text = header.columns[*index].blank_is_text && type.kind == Kind::text;
  };
  for (const Column& column : borrowed_types) give(column.name, column.type);
  for (const auto& [name, type] : types) give(name, type);
  for (const size_t i : indices_of(blank_texts, result)) result[i].blank_is_text = result[i].type.kind == Kind::text;
  return result;
}

RowRules RowRules::spelled_for(const Names& source, const Layout& layout) const {
  RowRules spelled = *this;
  Renames ever = renamed;
  ever.add(Renames::of(layout.columns));
  if (ever.steps().empty()) return spelled;
  const Names stored = column_names(layout.columns);
  const auto respell = [&](std::string& name) { name = ever.among(ever.among(name, stored), source); };
  const auto respell_if_lost = [&](std::string& name) {
    if (!lists_column(source, name)) respell(name);
  };
  for (Names* names : {&spelled.key, &spelled.columns, &spelled.ignore, &spelled.measures})
    std::ranges::for_each(*names, respell_if_lost);
  for (auto& [name, type] : spelled.types) respell_if_lost(name);
  // While a source has a column under both its names, both are masked or left out.
  for (const auto& [name, mask] : masks) {
    for (const std::string& other : mask == Mask::none ? Names() : ever.linked(name))
      spelled.masks.emplace_back(other, mask);
  }
  spelled.exclude.clear();
  for (const std::string& name : exclude) {
    Names linked = renamed.linked(name);
    std::erase_if(linked, [&](const std::string& other) { return !lists_column(source, other); });
    if (linked.empty()) linked = {name};
    spelled.exclude.insert(spelled.exclude.end(), linked.begin(), linked.end());
  }
  return spelled;
}

Mask RowRules::mask_of(std::string_view column) const {
  for (const auto& [name, mask] : masks) {
    if (fold_name(name) == fold_name(column)) return mask;
  }
  return Mask::none;
}

Names RowRules::masked_names() const {
  Names names;
  for (const auto& [name, mask] : masks) {
    if (mask != Mask::none) names.push_back(name);
  }
  return names;
}

Column RowRules::masked(Column column) const {
  const Mask mask = mask_of(column.name);
  if (mask == Mask::hash) return {.name = column.name, .blank_is_text = column.blank_is_text, .mask = mask_key.id()};
  if (mask == Mask::null) return {.name = column.name, .type = column.type, .untyped = column.untyped, .mask = "null"};
  return column;
}

Names RowRules::kept_with(Mask mask, const Schema& source) const {
  Names names = column_names(source);
  std::erase_if(names, [&](const std::string& name) {
    return mask_of(name) != mask || lists_column(exclude, name) || (!columns.empty() && !lists_column(columns, name));
  });
  return names;
}

void RowRules::require_unmasked(const Names& names, std::string_view conflict) const {
  for (const std::string& name : names) {
    if (mask_of(name) != Mask::none) throw_usage("the column ", shown(name), " is masked, and ", conflict);
  }
}

size_t require_source_column(const Header& header, std::string_view name, std::string_view setting) {
  if (const auto index = find_column(header.columns, name)) return *index;
  throw_fault(header.origin, ": `", setting, "` names the column ", shown(name),
              ", which the source does not have. The nearest is ", shown(nearest(name, column_names(header.columns))),
              setting == "key" ? ". If it was renamed, say so in `renamed`" : "", header.advice.empty() ? "" : ". ",
              header.advice);
}

}  // namespace anydelta
