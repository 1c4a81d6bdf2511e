#include "targets/cluster/cluster_sql.h"

namespace anydelta {
namespace {

TableDesign cluster_design(const TargetSettings& settings, const Layout& layout) {
  TableDesign design = settings.mode->design(settings, layout);
  // By this column a mode that cannot take a request twice sees what a first try has left.
  if (!settings.mode->repeats) design.columns.push_back(request_column());
  if (design.keyless) design.matched = layout.identity_columns();
  return design;
}

}  // namespace

ClusterSql::ClusterSql(Database& database, const TargetSettings& settings, const Shipment& shipment)
    : table(database, settings, cluster_design(settings, shipment.position.layout)),
      layout(shipment.position.layout),
      changes(shipment.relation),
      request(cat(shipment.position.request)),
      time(shipment.time) {}

std::string ClusterSql::repeated(std::string_view count) const {
  // One sequence has at most 10,000 members.
  return cat("(select r.* from ", changes, " r cross join unnest(sequence(0, (r.", count, " - 1) / 10000)) x (i)",
             " cross join unnest(sequence(1, least(10000, greatest(r.", count, " - i * 10000, 1)))) y (j) where r.",
             count, " > 0)");
}

Names ClusterSql::each_column(const std::function<std::string(size_t)>& value) const {
  Names values(layout.columns.size());
  for (size_t i = 0; i < values.size(); ++i) values[i] = value(i);
  return values;
}

std::string ClusterSql::select(Names values, const Names& added, const std::string& from,
                               std::string_view operation) const {
  values.insert(values.end(), added.begin(), added.end());
  for (size_t i = 0; i < values.size(); ++i) {
    const Column& column = table.columns().at(i);
    values[i] = cat("cast(", values[i], " as ", table.dialect().declare(column.type, false), ") ", table.quoted(i));
  }
  return cat("select ", join(values), ", ", operation, " _anydelta_op from ", from);
}

std::string ClusterSql::match(std::string_view prefix) const {
  Schema matched;
  for (const size_t i : table.design().matched) matched.push_back({table.columns()[i].name, table.columns()[i].type});
  return matched.empty() ? "''" : table.dialect().row_text(matched, prefix);
}

std::string ClusterSql::then_update() const {
  Names set;
  for (size_t i = 0; i < table.columns().size(); ++i) {
    const std::string name = table.quoted(i);
    const bool adds = table.is_sum(i) && name != table.added("_request");
    set.push_back(cat(name, " = ", adds ? cat("t.", name, " + ") : "", "s.", name));
  }
  return " then update set " + join(set);
}

}  // namespace anydelta
