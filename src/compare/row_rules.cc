#include "compare/row_rules.h"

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
    column.type.zoned = zoned;
    column.blank_is_text = header.columns[*index].blank_is_text && type.kind == Kind::text;
  };
  for (const Column& column : borrowed_types) give(column.name, column.type);
  for (const auto& [name, type] : types) give(name, type);
  return result;
}

size_t require_source_column(const Header& header, std::string_view name, std::string_view setting) {
  if (const auto index = find_column(header.columns, name)) return *index;
  throw_fault(
      header.origin, ": `", setting, "` names the column ", shown(name),
      ", which the source does not have. The nearest is ", shown(nearest(name, column_names(header.columns))),
      header.unit == "line" && !header.open_ended ? ". If a title stands above the header, set `skip_rows`" : "");
}

std::vector<size_t> indices_of(const Names& names, const Schema& columns) {
  std::vector<size_t> indices;
  for (const std::string& name : names) {
    const auto index = find_column(columns, name);
    if (index && !contains(indices, *index)) indices.push_back(*index);
  }
  return indices;
}

}  // namespace anydelta
