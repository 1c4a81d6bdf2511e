#include "targets/delta/erased_rows.h"

#include <algorithm>

namespace anydelta {
namespace {

/// The feed's columns start at `first`.
FoundRows find_erased_keys(const ErasedKeys& keys, size_t first, TableEdit& edit) {
  Schema columns;
  for (const size_t i : keys.layout().key) columns.push_back(edit.columns().at(first + i));
  KeySearch search(columns, false);
  Row key;
  for (const std::string& identity : keys.identities()) {
    unpack_row(identity, columns, key);
    search.add(key.cells());
  }
  return edit.find(search);
}

FoundRows find_up_to(const Column& column, std::string highest, TableEdit& edit) {
  LimitSearch search(column, std::move(highest));
  return edit.find(search);
}

uint64_t remove_closed_versions(const Erasure& erasure, size_t end, TableEdit& edit) {
  const FoundRows found = erasure.all_keys ? find_up_to(edit.columns()[end], "9999-12-31T23:59:59", edit)
                                           : find_erased_keys(erasure.keys, 0, edit);
  return edit.remove_if(found, [&](const Row& row) { return row[end].has_value(); });
}

uint64_t remove_earlier_history(const TargetSettings& settings, const Layout& layout, const Erasure& erasure,
                                TableEdit& edit) {
  const Schema& columns = edit.columns();
  // An envelope hides its key in JSON, and has no `_seq`.
  const bool is_wrapped = settings.shape == Shape::debezium;
  const size_t request = columns.size() - (is_wrapped ? 1 : 2);
  // A column stays text when the feed's gets a type, and its older rows keep their spelling.
  const Layout& given = erasure.keys.layout();
  const auto has_one_spelling = [&](size_t i) {
    return columns.at(1 + i).type.kind != Kind::text || given.columns[i].type.kind == Kind::text;
  };
  const FoundRows found = !is_wrapped && std::ranges::all_of(given.key, has_one_spelling)
                              ? find_erased_keys(erasure.keys, 1, edit)
                              : find_up_to(columns[request], cat(INT64_MAX), edit);
  int64_t seen = 0;
  const auto place_of = [&](const Row& row) -> HistoryErasure::Place {
    const auto number = [&](size_t i) { return parse_integer(row[i].value_or("")).value_or(0); };
    return {number(request), is_wrapped ? seen++ : number(request + 1)};
  };
  HistoryErasure judge(settings, erasure, layout);
  edit.remove_if(found, [&](const Row& row) {
    judge.note(place_of(row), row.cells(), columns);
    return false;
  });

  const auto verdicts = judge.verdicts();
  uint64_t dropped = seen = 0;
  edit.remove_if(found, [&](Row& row) {
    const auto verdict = verdicts.find(place_of(row));
    if (verdict == verdicts.end()) return false;
    for (const auto& change : verdict->second.edits) row[change.column] = change.value;
    verdict->second.drops ? void(++dropped) : edit.add(row.cells());
    return true;
  });
  return dropped;
}

}  // namespace

uint64_t remove_erased_rows(const TargetSettings& settings, const Layout& layout, const Erasure& erasure,
                            TableEdit& edit) {
  const Mode& mode = *settings.mode;
  if (!mode.keeps_past || (!erasure.all_keys && erasure.keys.identities().empty())) return 0;
  if (mode.is_log) return remove_earlier_history(settings, layout, erasure, edit);
  const std::string end = settings.renamed(std::string(mode.current.first));
  return remove_closed_versions(erasure, require_column(edit.columns(), end, "the mode"), edit);
}

}  // namespace anydelta
