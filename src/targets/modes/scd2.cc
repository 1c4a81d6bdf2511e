#include "rows/calendar.h"
#include "targets/cluster/cluster_sql.h"
#include "targets/registry.h"
#include "targets/table/table_writer.h"

namespace anydelta {
namespace {

constexpr Type kInstant{.kind = Kind::timestamp, .scale = 6, .zoned = true};

/// Every version of each key, with the span in which it was current.
class Scd2Mode final : public Mode {
 public:
  Scd2Mode() : Mode({.name = "scd2", .stored_number = 4, .keeps_past = true, .current = {"_valid_to", "is null"}}) {}

  TableDesign design(const TargetSettings& /*settings*/, const Layout& layout) const override {
    TableDesign table = keyed_design(layout, {{"_valid_from", kInstant}, {"_valid_to", kInstant}});
    table.versioned = true;
    return table;
  }

  void rows(const TargetSettings& /*settings*/, const Shipment& shipment, const EmitRow& emit) const override {
    const std::string from = timestamp_text(shipment.time);
    keyed_rows(shipment, {from, Cell()}, {from, Cell()}, emit);
  }

  void apply(TableWriter& writer, const Shipment& changes) const override {
    writer.stage(changes);
    // A clock that went back must not end a version before it began.
    const std::string from = writer.table.added("_valid_from");
    const std::string end = cat("case when s.", from, " < t.", from, " then t.", from, " else s.", from, " end");
    writer.update_matched(cat("t.", writer.table.added("_valid_to"), " is null"),
                          {{writer.table.columns().back().name, end}});
    writer.insert_staged(writer.marked("<>", Operation::remove));
  }

  std::string expired(const Dialect& dialect, const TargetSettings& settings, int64_t /*last*/,
                      Micros time) const override {
    return cat(dialect.quote(settings.renamed("_valid_to")), " < ",
               dialect.literal(timestamp_text(time), dialect.types.enforced ? kInstant : Type()));
  }

  std::string cluster_rows(const ClusterSql& sql) const override {
    const std::string from = sql.table.dialect().literal(timestamp_text(sql.time), kInstant);
    return sql.select(sql.each_column(ClusterSql::latest), {from, "null", sql.request}, sql.changes + " c");
  }

  Names cluster_script(const ClusterSql& sql) const override {
    const std::string from = sql.table.added("_valid_from");
    const std::string to = sql.table.added("_valid_to");
    return {sql.table.delete_request(sql.request),
            cat(sql.merge(), " and t.", to, " is null when matched then update set ", to, " = greatest(t.", from,
                ", s.", from, ')'),
            sql.insert() + " s where _anydelta_op <> 'D'"};
  }
};

}  // namespace

std::shared_ptr<const Mode> scd2_mode() { return std::make_shared<Scd2Mode>(); }

}  // namespace anydelta
