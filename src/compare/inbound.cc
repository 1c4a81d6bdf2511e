#include "compare/inbound.h"

#include "base/error.h"

namespace anydelta {

void PackedInbound::add(RowMode mode, std::string_view packed, Fingerprint fingerprint, uint64_t position) {
  rows_.add_packed(packed, position);
  modes_.push_back(mode);
  fingerprints_.push_back(fingerprint);
}

RowMode PackedInbound::read(size_t row, Row& out) {
  if (modes_[row] != RowMode::skip) unpack_row(rows_[row], layout().columns, out);
  return modes_[row];
}

void for_each_chunk(const Inbound& inbound, unsigned threads,
                    const std::function<void(InboundChunk&, Pipeline::Turn&)>& work) {
  Pipeline::run(threads, [&]() -> Pipeline::Task {
    const std::shared_ptr<InboundChunk> chunk = inbound();
    if (!chunk) return {};
    return [&work, chunk](Pipeline::Turn& turn) { work(*chunk, turn); };
  });
}

void fill_absent(Row& row, Cells stored, const Schema& columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (row[i] == kAbsent) row[i] = stored.empty() ? blank_of(columns[i]) : stored[i];
  }
}

void add_measures(Row& row, Cells stored, const Layout& layout) {
  for (const size_t i : layout.measures) {
    const Cell& sum = stored[i];
    if (!sum) continue;
    const Column& column = layout.columns[i];
    const std::string_view addition = row[i].value_or("0");
    if (column.type.kind == Kind::real) {
      std::string total;
      append_real(total, to_double(*sum) + to_double(addition));
      row.copy(i, total);
      continue;
    }
    row.copy(i, add_numbers(*sum, addition));
    if (!fits(row.buffer(i), column.type)) {
      throw_fault("the sum for ", layout.describe_identity(row.cells()), ", column ", shown(column.name), ": ",
                  explain_misfit(row.buffer(i), column.type, {}));
    }
  }
}

}  // namespace anydelta
