#include "server/odata/pages.h"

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

std::optional<uint64_t> EntityPage::add_rows(uint64_t from) {
  return model_.image().scan(from, [&](Cells cells, uint64_t copies) {
    if (is_full()) return false;
    add_entity(cells, copies);
    return true;
  });
}

bool EntityPage::add_change(const api::Change& change) {
  const Cells latest = change.after.empty() ? change.before : change.after;
  const std::string id = model_.keyed() ? "" : model_.image().id_of(latest);
  if (sent_.contains(id)) return true;
  if (is_full()) return false;
  uint64_t copies = change.after.empty() ? 0 : 1;
  if (!model_.keyed()) {
    // The log says that a copy came or went, and the pinned state how many there are in the end.
    sent_.insert(id);
    if (!model_.image().find(id, [&](Cells, uint64_t found) { copies = found; })) copies = 0;
  } else if (change.kind == api::Change::Kind::update && !model_.differ_in_selection(change.before, change.after)) {
    return true;
  }
  if (copies > 0) {
    add_entity(latest, copies);
  } else {
    json_ += cat(entities_++ > 0 ? "," : "", R"({"@odata.context":"#)", model_.set(), R"(/$deletedEntity","id":")",
                 model_.entity_id(latest), R"(","reason":"deleted"})");
  }
  return true;
}

std::optional<api::LogPlace> EntityPage::add_changes(const api::View& view, const api::LogPlace& from) {
  return view.read_log(from, model_.image().request().number, [&](const auto& change) { return add_change(change); });
}

}  // namespace anydelta
