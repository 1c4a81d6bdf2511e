#include "sources/odata/entities.h"

#include <algorithm>

#include "rows/layout.h"
#include "sources/source.h"

namespace anydelta {

EntityDecoder::EntityDecoder(const EntitySet& set, std::vector<Property> properties, bool delta, bool v2)
    : set_(set), properties_(std::move(properties)), delta_(delta), v2_(v2) {
  Header header{.spelling = "odata", .origin = printable(set.name), .unit = "entity", .ordered = false};
  for (const Property& property : properties_) {
    columns_.emplace(property.column.name, header.columns.size());
    header.columns.push_back(property.column);
  }
  if (delta) header.columns.push_back({.name = std::string(kChangeColumn)});
  header.partial_rows = delta;
  for (const std::string& name : set.key) {
    if (columns_.contains(name)) key_.push_back(columns_.at(name));
  }
  if (key_.size() != set.key.size() || set.is_odp()) key_.clear();
  row_.resize(header.columns.size());
  header_ = std::make_shared<Header>(std::move(header));
  clear_entity();
}

void EntityDecoder::complete_rows_with(const Names& deciding, const Names& ignored, Completer completer) {
  ignored_ = indices_of(ignored, header_->columns);
  deciding_ = indices_of(deciding, header_->columns);
  std::erase_if(deciding_, [&](size_t column) { return contains(key_, column); });
  completer_ = std::move(completer);
}

PackedRows EntityDecoder::decode(Page& page) {
  PackedRows rows;
  page.for_each_entity([&](std::string_view name, Cell value) { take_member(name, value); },
                       [&] {
                         delta_ ? end_change(rows) : end_current(rows);
                         ++position_;
                         clear_entity();
                       });
  if (!page_keys_.empty()) {
    earlier_keys_.swap(page_keys_);
    page_keys_.clear();
  }
  return rows;
}

void EntityDecoder::clear_entity() {
  for (size_t i = 0; i < row_.size(); ++i) row_[i] = delta_ ? Cell(kAbsent) : Cell();
  likely_ = 0;
  removed_ = is_link_ = false;
  for (std::string* text : {&id_, &mode_, &counter_}) text->clear();
}

void EntityDecoder::take_member(std::string_view name, Cell value) {
  if (likely_ >= properties_.size() || properties_[likely_].column.name != name) {
    const auto found = columns_.find(name);
    if (found == columns_.end()) {
      if (delta_) take_control(name, value.value_or(""));
      return;
    }
    likely_ = found->second;
  }
  const size_t column = likely_++;
  // In version 4.0 a deleted entity's "id" and "reason" look like properties, and its context may come after them.
  if (delta_ && value && (name == "id" || name == "reason")) {
    if (name == "id" && id_.empty()) id_ = *value;
    row_.copy(column, *value);
  } else if (value) {
    set_value(column, *value);
  } else {
    row_[column].reset();
  }
}

void EntityDecoder::take_control(std::string_view name, std::string_view value) {
  const std::string annotation = annotation_of(name);
  if (annotation == "id" || (name == "id" && id_.empty())) id_ = value;
  if (annotation == "removed" || (annotation == "context" && value.ends_with("$deletedEntity"))) removed_ = true;
  if (annotation == "context") is_link_ = value.ends_with("$link") || value.ends_with("$deletedLink");
  if (name == set_.change_mode) mode_ = trim(value);
  if (name == set_.entity_counter && !append_number(counter_, trim(value))) counter_.clear();
}

void EntityDecoder::set_value(size_t column, std::string_view text) {
  if (read_odata_value(text, properties_[column], row_, column)) return;
  const Column& declared = properties_[column].column;
  throw_fault(header_->place(position_ + 1), ", column ", shown(declared.name), ": ", shown(text),
              " does not fit the type that $metadata declares, ", type_name(declared.type),
              ". Give it a wider one in `types`, or `exclude` it");
}

void EntityDecoder::end_current(PackedRows& rows) {
  if (!key_.empty()) {
    key_bytes_.clear();
    for (const size_t i : key_) append_cell(key_bytes_, row_[i]);
    const Fingerprint key = hash128(key_bytes_);
    page_keys_.insert(key);
    // An insert before the page's start has pushed this row across the border.
    if (earlier_keys_.contains(key)) return;
  }
  rows.add(row_.cells(), position_ + 1);
}

bool EntityDecoder::take_key(const EntityKey& key) {
  for (size_t i = 0; i < key.size(); ++i) {
    const bool by_place = key[i].name.empty() && key.size() == set_.key.size();
    const auto found = columns_.find(by_place ? set_.key[i] : key[i].name);
    if (found == columns_.end()) continue;
    row_[found->second].reset();
    const auto& value = key[i].value;
    if (value && !read_odata_value(*value, properties_[found->second], row_, found->second)) return false;
  }
  return true;
}

EntityChange EntityDecoder::odp_change() const {
  if (mode_ == "D") return EntityChange::deleted;
  if (mode_ != "C" && mode_ != "U" && !mode_.empty()) {
    throw_fault(header_->place(position_ + 1), ": the change mode ", shown(mode_),
                " is none of C, U and D, so its effect is unknown. Load anew with `anydelta run --full`");
  }
  if (counter_.starts_with('-')) return EntityChange::before_image;
  return mode_ == "U" && counter_ == "0" ? EntityChange::addition : EntityChange::whole;
}

void EntityDecoder::complete() {
  Names parts;
  for (const size_t i : key_) {
    const std::string literal = odata_literal(row_[i].value_or(""), properties_[i], v2_);
    if (literal.empty()) throw NeedsFullRead("a partial row has a key by which it cannot be fetched whole");
    parts.push_back(key_.size() == 1 ? literal : cat(properties_[i].column.name, '=', literal));
  }

  completer_(cat('(', join(parts, ","), ')'), [&](std::string_view name, Cell value) {
    const auto column = columns_.find(name);
    if (column == columns_.end()) return;
    row_[column->second].reset();
    if (value) set_value(column->second, *value);
  });
}

void EntityDecoder::end_change(PackedRows& rows) {
  if (is_link_) return;
  const auto is_given = [&](size_t column) { return row_[column] != kAbsent; };
  for (const char* name : {"id", "reason"}) {
    if (!columns_.contains(name)) continue;
    const size_t column = columns_.at(name);
    const Cell cell = row_[column];
    if (!cell || !is_given(column)) continue;
    const bool is_entity_id = cell == id_ && cell->find(set_.name) != std::string_view::npos &&
                              !parse_entity_id(id_, set_.name, set_.key.size()).empty();
    if (removed_ && (is_entity_id || !contains(key_, column))) {
      row_[column] = kAbsent;
    } else {
      set_value(column, std::string(*cell));
    }
  }
  std::vector<EntityKey> readings;
  if (!id_.empty() && (key_.empty() ? removed_ : !std::ranges::all_of(key_, is_given))) {
    readings = parse_entity_id(id_, set_.name, set_.key.size());
    std::erase_if(readings, [&](const EntityKey& reading) { return !take_key(reading); });
    if (readings.empty()) throw NeedsFullRead(cat("the delta has an entity id that is no key: ", shown(id_)));
    take_key(readings.front());
  }
  EntityChange change = removed_ ? EntityChange::deleted : EntityChange::whole;
  if (set_.is_odp()) change = odp_change();
  const auto is_whole = [&] { return std::ranges::count(row_.cells().first(properties_.size()), kAbsent) == 0; };
  if (change == EntityChange::whole && !is_whole()) {
    const bool is_needed = std::ranges::any_of(deciding_, is_given) || !std::ranges::all_of(ignored_, is_given);
    if (is_needed && !key_.empty() && std::ranges::all_of(key_, is_given)) complete();
    if (!is_whole()) change = EntityChange::partial;
  }
  if (readings.size() > 1) {
    take_key(readings.back());
    emit(EntityChange::other_reading, rows);
    take_key(readings.front());
  }
  emit(change, rows);
}

void EntityDecoder::emit(EntityChange change, PackedRows& rows) {
  row_.copy(properties_.size(), std::string(1, static_cast<char>(change)));
  rows.add(row_.cells(), position_ + 1);
}

}  // namespace anydelta
