#include <arrow/c/helpers.h>

#include "api/boundary.h"
#include "engine/change_set.h"
#include "sources/arrow_stream.h"

namespace anydelta::api {
namespace {

RowRules rules_of(const DiffOptions& options) {
  RowRules rules{.key = options.key,
                 .columns = options.columns,
                 .exclude = options.exclude,
                 .ignore = options.ignore,
                 .measures = options.measures,
                 .where = options.where};
  for (const auto& [column, type] : options.types) rules.types.emplace_back(column, parse_type(type));
  if (options.on_duplicate == "first") {
    rules.on_duplicate = OnDuplicate::first;
  } else if (options.on_duplicate == "last") {
    rules.on_duplicate = OnDuplicate::last;
  } else if (options.on_duplicate != "fail") {
    throw_usage("`on_duplicate` is ", shown(options.on_duplicate), ", but takes fail, first or last");
  }
  return rules;
}

Changes compare(const SourceSettings& old_source, const SourceSettings& new_source, const DiffOptions& options) {
  return Changes(std::make_shared<ChangeSet>(
      ChangeSet::between(old_source, new_source, rules_of(options), resources_of(options.limits, "diff"))));
}

std::span<const Value> spell(Cells cells, const Schema& columns, Row& out) {
  if (cells.empty()) return {};
  out.assign(cells);
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    if (cell && columns[i].type.kind != Kind::text)
      out.build(i, [&](std::string& text) { append_value(text, *cell, columns[i].type); });
  }
  return out.cells();
}

}  // namespace

std::vector<Column> Changes::columns() const {
  std::vector<Column> columns;
  for (const anydelta::Column& column : set_->layout.columns)
    columns.push_back({.name = column.name, .type = type_name(column.type)});
  return columns;
}

Counts Changes::counts() const { return counts_of(set_->counts()); }

void Changes::for_each(const std::function<bool(const Change&)>& visit) const {
  guarded([&] {
    Row before;
    Row after;
    bool wanted = true;
    for (auto request = set_->requests.begin(); wanted && request != set_->requests.end(); ++request) {
      set_->play(*request, [&](const anydelta::Change& change) {
        return wanted = visit({.kind = static_cast<Change::Kind>(change.operation),
                               .request = request->number,
                               .before = spell(change.before, set_->layout.columns, before),
                               .after = spell(change.after, set_->layout.columns, after)});
      });
    }
  });
}

void Changes::write(const std::function<void(std::string_view)>& sink, const std::string& format,
                    const std::string& shape) const {
  guarded([&] {
    FileOptions options;
    options.set("format", format);
    set_->write(sink, options.format.value(), parse_shape(shape), false);
  });
}

Changes diff(ArrowArrayStream* old_rows, ArrowArrayStream* new_rows, const DiffOptions& options) {
  const std::unique_ptr<ArrowArrayStream, void (*)(ArrowArrayStream*)> unless_taken(new_rows, ArrowArrayStreamRelease);
  return guarded([&] {
    const SourceSettings old_source = arrow_stream_source(old_rows, "the old stream");
    return compare(old_source, arrow_stream_source(new_rows, "the new stream"), options);
  });
}

Changes diff(const std::string& old_source, const std::string& new_source, const DiffOptions& options) {
  return guarded([&] {
    if (old_source == "-" && new_source == "-") throw_usage("only one side can be standard input");
    FileOptions spelling;
    for (const auto& [name, value] : options.file_options) spelling.set(name, value);
    return compare(parse_source(old_source, spelling), parse_source(new_source, spelling), options);
  });
}

}  // namespace anydelta::api
