#include "targets/cluster/cluster_sql.h"
#include "targets/registry.h"
#include "targets/table/table_writer.h"

namespace anydelta {
namespace {

/// One row per key. A deleted key stays, marked `D`.
class UpsertMode final : public Mode {
 public:
  UpsertMode()
      : Mode({.name = "upsert",
              .stored_number = 1,
              .keeps_past = true,
              .repeats = true,
              .takes_net_change = true,
              .current = {"_change_type", "= 'A'"},
              .past_is_blank = true}) {}

  TableDesign design(const TargetSettings& /*settings*/, const Layout& layout) const override {
    return keyed_design(layout, {{.name = "_change_type"}, request_column()});
  }

  void rows(const TargetSettings& /*settings*/, const Shipment& shipment, const EmitRow& emit) const override {
    const std::string request = cat(shipment.position.request);
    keyed_rows(shipment, {"A", request}, {"D", request}, emit);
  }

  void apply(TableWriter& writer, const Shipment& changes) const override {
    writer.stage(changes);
    writer.merge();
  }

  std::string expired(const Dialect& dialect, const TargetSettings& settings, int64_t last,
                      Micros time) const override {
    return cat(Mode::expired(dialect, settings, last, time), " and ", dialect.quote(settings.renamed("_change_type")),
               " = 'D'");
  }

  std::string cluster_rows(const ClusterSql& sql) const override {
    const Names values = sql.each_column(
        [&](size_t i) { return contains(sql.layout.key, i) ? ClusterSql::latest(i) : cat("if(op <> 'D', a", i, ')'); });
    return sql.select(values, {"if(op = 'D', 'D', 'A')", sql.request}, sql.changes + " c");
  }

  Names cluster_script(const ClusterSql& sql) const override {
    return {cat(sql.merge(), " when matched", sql.then_update(), " when not matched", sql.then_insert())};
  }
};

}  // namespace

std::shared_ptr<const Mode> upsert_mode() { return std::make_shared<UpsertMode>(); }

}  // namespace anydelta
