#include "server/odata/pages.h"

#include <utility>

namespace anydelta {
namespace {

constexpr size_t kODataPageBytes = 8 << 20;

}  // namespace

bool EntityPage::is_full() const { return entities_ >= most_entities_ || json_.size() >= kODataPageBytes; }

void EntityPage::add_entity(Cells cells, uint64_t copies) {
  json_ += entities_++ > 0 ? ",{" : "{";
  model_.append_members(json_, cells, copies);
  json_ += '}';
}

std::pair<uint64_t, RowId> EntityPage::copies_of(Cells cells, bool only_first) {
  const Layout& layout = state_.layout;
  std::string identity;
  layout.append_identity(identity, cells);
  std::pair<uint64_t, RowId> found{0, kNoRow};
  Row row;
  std::string theirs;
  state_.image.find(hash_identity(identity), 0, [&](RowId id) {
    unpack_row(state_.image.row(id, cursor_), layout.columns, row);
    theirs.clear();
    layout.append_identity(theirs, row.cells());
    if (theirs != identity) return false;
    if (found.first++ == 0) found.second = id;
    return only_first;
  });
  return found;
}

RowId EntityPage::add_rows(RowId from) {
  const Image& image = state_.image;
  const bool keyed = state_.layout.keyed();
  Segment::Cursor cursor;
  Row row;
  for (RowId id = from; id < image.end(); ++id) {
    if (image.dead()[id]) continue;
    unpack_row(image.row(id, cursor), state_.layout.columns, row);
    if (!keyed && copies_of(row.cells(), true).second != id) continue;
    if (is_full()) return id;
    add_entity(row.cells(), keyed ? 1 : copies_of(row.cells()).first);
  }
  return image.end();
}

uint64_t EntityPage::count_all() {
  if (state_.layout.keyed()) return state_.image.live_rows();
  uint64_t count = 0;
  RowId id = 0;
  state_.image.scan(state_.layout.columns, [&](Cells cells) {
    while (state_.image.dead()[id]) ++id;
    count += copies_of(cells, true).second == id++ ? 1 : 0;
    return true;
  });
  return count;
}

void EntityPage::add_change(const Change& change) {
  uint64_t copies = change.operation == Operation::remove ? 0 : 1;
  if (!state_.layout.keyed()) {
    // The log says that a copy came or went, and the pinned state how many there are in the end.
    if (!sent_.insert(model_.entity_id(change.latest())).second) return;
    copies = copies_of(change.latest()).first;
  } else if (change.operation == Operation::update && !model_.differ_in_selection(change.before, change.after)) {
    return;
  }
  if (copies > 0) {
    add_entity(change.latest(), copies);
    return;
  }
  json_ += cat(entities_++ > 0 ? "," : "", R"({"@odata.context":"#)", model_.set(), R"(/$deletedEntity","id":")",
               model_.entity_id(change.latest()), R"(","reason":"deleted"})");
}

std::optional<EntityPage::LogPlace> EntityPage::add_changes(const FeedView& view, LogPlace from) {
  std::optional<LogPlace> next;
  view.scan_requests(from.after, [&](const Request& request) {
    if (request.number > state_.request) return false;
    LogReader log(view.data_folder(), request.log, state_.layout.columns);
    log.seek(std::exchange(from.in_next, {}));
    for (LogReader::Place place = log.place(); const Change* change = log.next(); place = log.place()) {
      if (is_full() && (state_.layout.keyed() || !sent_.contains(model_.entity_id(change->latest())))) {
        next = {.after = request.number - 1, .in_next = place};
        return false;
      }
      add_change(*change);
    }
    return true;
  });
  return next;
}

}  // namespace anydelta
