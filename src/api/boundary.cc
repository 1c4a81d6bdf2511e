#include "api/boundary.h"

#include "rows/values.h"

namespace anydelta::api {

void within(const Limits& limits, const std::string& label, const std::function<void(const Resources&)>& work) {
  std::exception_ptr thrown;
  Resources resources = Resources::within(limits.memory, limits.threads);
  const auto progress = [&](uint64_t rows, double share) {
    try {
      limits.progress(label, rows, share);
    } catch (...) {
      thrown = std::current_exception();
      throw_fault("the program's progress callback stopped the work");
    }
  };
  if (limits.progress) resources.progress = progress;
  try {
    work(resources);
  } catch (...) {
    if (!thrown) throw;
  }
  if (thrown) std::rethrow_exception(thrown);
}

Rows plain_rows(const std::function<void(const RowSet::Start&, const std::function<bool(Cells)>&)>& scan) {
  return wrap<Rows>(RowSet{.scan = [scan](const RowSet::Start& start, const RowSet::Visit& visit) {
    scan(start, [&](Cells cells) { return visit(cells, nullptr, 0); });
  }});
}

Change Speller::operator()(const anydelta::Change& change, int64_t request) {
  return {.kind = static_cast<Change::Kind>(change.operation),
          .request = request,
          .before = spell(change.before, before_),
          .after = spell(change.after, after_)};
}

Values Speller::spell(Cells cells, Row& out) const {
  if (cells.empty()) return {};
  out.assign(cells.first(columns_.size()));
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Cell& cell = cells[i];
    if (cell && columns_[i].type.kind != Kind::text)
      out.build(i, [&](std::string& text) { append_value(text, *cell, columns_[i].type); });
  }
  return out.cells();
}

Row unspell(Values values, const Schema& columns) {
  if (values.size() != columns.size())
    throw_usage("the row has ", counted(values.size(), "value"), ", and the feed ", counted(columns.size(), "column"));
  Row row;
  row.assign(values);
  for (size_t i = 0; i < columns.size(); ++i) {
    const Value& value = values[i];
    const Type& type = columns[i].type;
    if (!value) continue;
    if (type.kind == Kind::decimal)
      row.build(i, [&](std::string& text) {
        if (!append_number(text, *value)) text = *value;
      });
    if (type.kind == Kind::binary) row.copy(i, from_hex(*value).value_or(std::string(*value)));
    if (type.zoned && value->ends_with('Z')) row[i] = value->substr(0, value->size() - 1);
  }
  return row;
}

}  // namespace anydelta::api
