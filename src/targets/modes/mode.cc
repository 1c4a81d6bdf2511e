#include "targets/modes/mode.h"

#include "targets/table/table_writer.h"

namespace anydelta {

void Mode::load(TableWriter& writer, const Shipment& image) const {
  writer.append(image);
  writer.table.index_if_new();
}

void Mode::repeat(TableWriter& writer, const Shipment& changes) const {
  Shipment as_updates = changes;
  as_updates.play = [&](const auto& emit) {
    changes.play([&](Change change) {
      if (change.operation == Operation::insert) change.operation = Operation::update;
      emit(change);
    });
  };
  apply(writer, as_updates);
}

std::string Mode::expired(const Dialect& dialect, const TargetSettings& settings, int64_t last, Micros /*time*/) const {
  return cat(dialect.quote(settings.renamed("_request")), " <= ", last);
}

TableDesign Mode::keyed_design(const Layout& layout, const Schema& added) {
  if (!layout.keyed())
    throw_usage("this mode keeps a row per key, and the feed has no `key`. Use mirror, history or additive");
  TableDesign table{.columns = layout.columns, .matched = layout.key};
  table.columns.insert(table.columns.end(), added.begin(), added.end());
  check_added_columns(table.columns);
  return table;
}

void Mode::keyed_rows(const Shipment& shipment, const std::vector<Cell>& added, const std::vector<Cell>& if_deleted,
                      const EmitRow& emit) {
  std::vector<Cell> row;
  shipment.play([&](const Change& change) {
    const bool deleted = change.operation == Operation::remove;
    row.assign(change.latest().begin(), change.latest().end());
    for (size_t i = 0; deleted && i < row.size(); ++i) {
      if (!contains(shipment.position.layout.key, i)) row[i].reset();
    }
    for (const Cell& cell : deleted ? if_deleted : added) row.push_back(cell);
    emit(row, change.operation);
  });
}

}  // namespace anydelta
