#include "targets/erasure.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "output/debezium.h"
#include "rows/json.h"

namespace anydelta {
namespace {

constexpr size_t kBeforeColumn = 0;
constexpr size_t kAfterColumn = 1;
constexpr size_t kEnvelopeCodeColumn = 3;
constexpr size_t kConnectKeyColumn = 0;
constexpr size_t kConnectPayloadColumn = 2;
/// `_rows`, `_request` and `_seq` end an additive row.
constexpr size_t kAdditiveTail = 3;

const char* insert_code(Shape shape) { return std::array{"I", "A", "N", "A"}.at(static_cast<size_t>(shape)); }

bool is_given(const Cell& cell) { return cell && !cell->empty(); }

}  // namespace

std::string HistoryErasure::identity_in(std::string_view object) {
  const Layout& layout = erasure_.keys.layout();
  thread_local JsonParser parser;
  Row row;
  row.resize(layout.columns.size());
  size_t found = 0;
  parser.read_object(object, [&](std::string_view name, Cell value, bool) {
    for (const size_t i : layout.key) {
      const Column& column = layout_.columns[i];
      if (name != column.name && std::ranges::count(column.former_names, name) == 0) continue;
      if (value) row.copy(i, *value);
      ++found;
    }
  });
  const auto identity = erasure_.keys.identity_of(row.cells(), Schema(row.size()), {});
  if (found != layout.key.size() || !identity)
    settings_.throw_needs_resend("some of its rows do not have the feed's present key, so they cannot be told apart");
  return *identity;
}

void HistoryErasure::note(const Place& place, Cells cells, const Schema& columns) {
  Sighting row{.place = place, .width = cells.size()};
  std::optional<std::string> identity;
  const auto require_column_at = [&](size_t at, const char* name) {
    if (columns.size() <= at || columns[at].name != settings_.renamed(name))
      settings_.throw_needs_resend("its rows are wrapped so that their keys cannot be found");
  };
  if (settings_.shape == Shape::debezium_connect) {
    require_column_at(kConnectPayloadColumn, "payload");
    const Cell& key = cells[kConnectKeyColumn];
    identity = identity_in(is_given(key) ? plain_key_of(key.value_or("")) : "{}");
    if (!erasure_.keys.identities().contains(*identity)) return;
    const std::string_view payload = cells[kConnectPayloadColumn].value_or("{}");
    row.is_removal = is_payload_of_delete(payload);
    row.new_payload = payload_as_insert(payload);
    row.tells_of_past = row.new_payload.has_value();
  } else if (is_envelope(settings_.shape)) {
    require_column_at(kEnvelopeCodeColumn, "op");
    identity = identity_in(cells[is_given(cells[kAfterColumn]) ? kAfterColumn : kBeforeColumn].value_or("{}"));
    row.is_removal = !is_given(cells[kAfterColumn]);
    row.tells_of_past = is_given(cells[kBeforeColumn]);
  } else {
    const bool additive = settings_.shape == Shape::additive;
    const size_t tail = additive ? kAdditiveTail : kAdditiveTail - 1;
    if (cells.size() > std::ranges::max(erasure_.keys.layout().key) + 1 + tail)
      identity = erasure_.keys.identity_of(cells, columns, format_, 1);
    if (!identity)
      settings_.throw_needs_resend("some of its rows do not have the feed's present key, so they cannot be told apart");
    const Cell& code = cells[additive ? cells.size() - tail : 0];
    row.is_removal = code == "D" || code == "R" || code == "X" || code == "-1";
    row.tells_of_past = code != (additive ? "1" : insert_code(settings_.shape));
  }
  if (erasure_.keys.identities().contains(*identity)) rows_[*identity].push_back(row);
}

HistoryErasure::Verdict HistoryErasure::as_insert(const Sighting& row, const std::string& current) const {
  if (settings_.shape == Shape::debezium_connect) {
    if (!row.new_payload) return {};
    return {.edits = {{.column = kConnectPayloadColumn, .value = row.new_payload, .type = {.kind = Kind::json}}}};
  }
  if (is_envelope(settings_.shape))
    return {.edits = {{.column = kBeforeColumn}, {.column = kEnvelopeCodeColumn, .value = "c"}}};
  Verdict verdict{.edits = {{.column = 0, .value = insert_code(settings_.shape)}}};
  if (settings_.shape != Shape::additive || !row.tells_of_past) return verdict;
  // It holds the measures' differences.
  Row cells;
  unpack_row(current, layout_.columns, cells);
  const size_t count = row.width - kAdditiveTail;
  for (const size_t i : layout_.measures) {
    if (i + 1 < count && cells[i])
      verdict.edits.push_back({i + 1, std::string(cells[i].value_or("")), layout_.columns[i].type});
  }
  verdict.edits.push_back({count, "1", {.kind = Kind::integer}});
  return verdict;
}

std::map<HistoryErasure::Place, HistoryErasure::Verdict> HistoryErasure::verdicts() const {
  StringMap current;
  if (!rows_.empty()) {
    erasure_.current_rows(
        [&](Cells cells) { append_cells(current[erasure_.keys.find(cells, layout_.columns).value()], cells); });
  }
  std::map<Place, Verdict> found;
  for (const auto& [identity, rows] : rows_) {
    // Under an earlier key, or none, a key's rows may end with a version that has gone, or with the removal of one.
    const Sighting* kept = nullptr;
    if (current.contains(identity)) {
      kept = &*std::ranges::max_element(
          rows, {}, [](const Sighting& row) { return std::tuple(row.place.first, !row.is_removal, row.place.second); });
      if (kept->is_removal) settings_.throw_needs_resend("it ends with the removal of a row that the feed has");
      if (rows.size() == 1 && !kept->tells_of_past) continue;
    }
    for (const Sighting& row : rows)
      found[row.place] = &row == kept ? as_insert(row, current[identity]) : Verdict{.drops = true};
  }
  return found;
}

}  // namespace anydelta
