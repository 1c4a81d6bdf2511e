#include "compare/binder.h"

#include <algorithm>

#include "base/error.h"

namespace anydelta {
namespace {

size_t require_source_column(const Header& header, std::string_view name, std::string_view setting) {
  if (const auto index = find_column(header.columns, name)) return *index;
  throw_fault(
      header.origin, ": `", setting, "` names the column ", shown(name),
      ", which the source does not have. The nearest is ", shown(nearest(name, column_names(header.columns))),
      header.unit == "line" && !header.open_ended ? ". If a title stands above the header, set `skip_rows`" : "");
}

std::vector<size_t> indices_of(const Names& names, const Schema& columns) {
  std::vector<size_t> indices;
  for (const std::string& name : names) {
    const auto index = find_column(columns, name);
    if (index && !contains(indices, *index)) indices.push_back(*index);
  }
  return indices;
}

/// Fingerprints may be reused only while the same bytes would give the same stored row.
uint64_t seed_of(const Binder::Binding& binding, const RowRules& rules) {
  const Header& header = *binding.header;
  Layout meaning{.columns = binding.typed, .key = binding.source_of};
  meaning.columns.insert(meaning.columns.end(), header.columns.begin(), header.columns.end());
  for (size_t i = 0; i < binding.used.size(); ++i) {
    if (!binding.used[i]) meaning.ignored.push_back(i);
  }
  // An ignored column that `where` tests is hashed, but its stored value may be old. Any spare list will do for those.
  for (const size_t i : indices_of(rules.ignore, header.columns)) {
    if (binding.used[i]) meaning.dropped.push_back(i);
  }
  const NumberFormat& number = header.format.number;
  return hash64(pack_strings({meaning.serialize(), header.spelling, header.format.date_pattern,
                              cat(number.decimal, number.thousands), rules.where}));
}

}  // namespace

Schema RowRules::typed(const Header& header) const {
  Schema result = header.columns;
  const auto give = [&](std::string_view name, const Type& type) {
    const auto index = find_column(result, name);
    if (!index) return;
    Column& column = result[*index];
    const bool zoned = type.zoned || (column.type.zoned && type.kind == Kind::timestamp);
    column.type = type;
    column.type.zoned = zoned;
    column.blank_is_text = header.columns[*index].blank_is_text && type.kind == Kind::text;
  };
  for (const Column& column : borrowed_types) give(column.name, column.type);
  for (const auto& [name, type] : types) give(name, type);
  return result;
}

Binder::Binder(RowRules rules, Layout stored, bool types_edited)
    : rules_(std::move(rules)),
      where_(Predicate::parse(rules_.where)),
      stored_(std::move(stored)),
      types_edited_(types_edited),
      layout_(std::make_shared<Layout>(stored_)) {}

void Binder::note_change(const std::string& change) {
  if (stored_.columns.empty()) return;
  if (!rules_.evolve && !types_edited_) {
    throw_fault(change, R"(, and `on_schema_change` is "fail". Set it to "evolve" to take the change)");
  }
  notes_.push_back(change);
}

std::vector<bool> Binder::kept_columns(const Header& header) const {
  std::vector<bool> kept(header.columns.size(), rules_.columns.empty());
  for (const size_t i : indices_of(rules_.columns, header.columns)) kept[i] = true;
  for (const size_t i : indices_of(rules_.exclude, header.columns)) kept[i] = false;
  for (const size_t i : indices_of(inspection_.control_columns, header.columns)) kept[i] = false;
  for (const std::string& name : rules_.key) {
    if (!kept[require_source_column(header, name, "key")]) {
      throw_usage("the key column ", shown(name), " is left out by `columns` or `exclude`. Keep it");
    }
  }
  if (std::ranges::count(kept, true) == 0) throw_usage(header.origin, ": `columns` and `exclude` leave no column");
  return kept;
}

size_t Binder::place_column(Layout& layout, const Column& column, const Header& header) {
  const auto index = find_column(layout.columns, column.name);
  if (!index) {
    note_change(cat("the column ", shown(column.name), " is new"));
    gained_columns_ = true;
    layout.columns.push_back(column);
    return layout.columns.size() - 1;
  }
  Column& known = layout.columns[*index];
  if (std::erase(layout.dropped, *index) > 0) {
    note_change(cat("the column ", shown(known.name), " is back"));
    gained_columns_ = true;
  }
  const auto wide = widest(known.type, column.type);
  if (wide == known.type) return *index;
  const std::string change = cat("the column ", shown(known.name), " changed from ", type_name(known.type), " to ",
                                 type_name(wide.value_or(column.type)));
  if (!wide && !(types_edited_ && !binding_)) {
    throw_fault(header.origin, ": ", change, ". Say in `types` which type it shall have");
  }
  note_change(change);
  known.type = wide.value_or(column.type);
  if (!wide) known.blank_is_text = column.blank_is_text;
  return *index;
}

void Binder::assign_roles(Layout& layout, const Header& header) {
  layout.key = indices_of(rules_.key, layout.columns);
  layout.ignored = indices_of(rules_.ignore, layout.columns);
  layout.measures = indices_of(rules_.measures, layout.columns);
  for (const size_t i : layout.measures) {
    if (!layout.columns[i].type.is_number()) {
      throw_usage(header.origin, ": the measure ", shown(layout.columns[i].name), " is of type ",
                  type_name(layout.columns[i].type), ". Give it a number type in `types`, such as decimal(15,2)");
    }
  }
  for (const size_t i : layout.key) {
    if (contains(layout.ignored, i) || contains(layout.measures, i)) {
      throw_usage("the key column ", shown(layout.columns[i].name), " cannot be in `ignore` or `measures`");
    }
  }
  if (stored_.columns.empty()) return;
  if (std::ranges::is_permutation(layout.key, stored_.key)) {
    layout.key = stored_.key;
  } else if (!binding_) {
    notes_.emplace_back("the key changed; targets that match rows by key need `anydelta resend`");
  }
}

void Binder::adopt(const HeaderPtr& header) {
  auto binding = std::make_shared<Binding>(
      Binding{.header = header, .typed = rules_.typed(*header), .partial = inspection_.partial});
  const std::vector<bool> kept = kept_columns(*header);
  Layout layout = *layout_;
  const auto is_known = [&](const Column& column) { return find_column(layout.columns, column.name).has_value(); };
  if (layout.columns.size() > 1 && !types_edited_ && !header->open_ended &&
      std::ranges::none_of(header->columns, is_known)) {
    throw_fault(header->origin, ": its columns ", shown(join(column_names(header->columns))),
                " share no name with the earlier ", shown(join(column_names(layout.columns))),
                ". If a title stands above the header, set `skip_rows`; if all were renamed, list them in `columns`");
  }
  for (size_t i = 0; i < kept.size(); ++i) {
    if (!kept[i]) continue;
    const size_t index = place_column(layout, binding->typed[i], *header);
    binding->source_of.resize(layout.columns.size(), Binding::kAbsent);
    binding->source_of[index] = i;
    present_.resize(layout.columns.size());
    present_[index] = true;
  }
  check_column_count(layout.columns.size(), cat("with the columns that it had before, ", header->origin));
  check_distinct_names(layout.columns, header->origin);
  assign_roles(layout, *header);

  Names consulted = inspection_.columns;
  where_.collect_columns(consulted);
  std::vector<bool> needed = kept;
  binding->used = kept;
  for (const size_t i : indices_of(rules_.ignore, header->columns)) binding->used[i] = false;
  for (size_t n = 0; n < consulted.size(); ++n) {
    const bool in_where = n >= inspection_.columns.size();
    const size_t i = require_source_column(*header, consulted[n], in_where ? "where" : "delta");
    needed[i] = true;
    if (!in_where) continue;
    binding->used[i] = true;
    binding->where_columns.push_back(i);
    binding->where_tests_a_measure |= kept[i] && lists_column(rules_.measures, consulted[n]);
  }
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i] && binding->typed[i].type != header->columns[i].type) binding->converted.push_back(i);
  }
  binding->where = where_.bind(binding->typed);
  binding->layout = layout_ = std::make_shared<Layout>(std::move(layout));
  binding->seed = seed_of(*binding, rules_);
  binding_ = std::move(binding);
}

void Binder::open(const HeaderPtr& header, Inspection inspection) {
  inspection_ = std::move(inspection);
  if (!header->columns.empty()) adopt(header);
}

std::unique_ptr<InboundChunk> Binder::bind(std::unique_ptr<Chunk> chunk) {
  if (!binding_ || binding_->header != chunk->header()) adopt(chunk->header());
  auto inspector = inspection_.start ? inspection_.start(*chunk, binding_->typed) : nullptr;
  return make_bound_chunk(binding_, std::move(chunk), std::move(inspector));
}

Inbound Binder::stream(Reader& reader) {
  return [this, &reader] {
    auto chunk = reader.next();
    return chunk ? bind(std::move(chunk)) : nullptr;
  };
}

void Binder::close(bool full_read) {
  if (!binding_) return;
  const Header& header = *binding_->header;
  Layout layout = *layout_;
  // A name that was never a column is a typing mistake; one that the source has dropped is not.
  const auto require_known = [&](std::string_view name, std::string_view setting) {
    if (lists_column(rules_.optional_settings, setting) || lists_column(rules_.source_columns, name)) return;
    if (!find_column(layout.columns, name)) require_source_column(header, name, setting);
  };
  for (const std::string& name : rules_.columns) require_known(name, "columns");
  for (const std::string& name : rules_.ignore) require_known(name, "ignore");
  for (const std::string& name : rules_.measures) require_known(name, "measures");
  for (const auto& [name, type] : rules_.types) require_known(name, "types");
  for (const std::string& name : rules_.exclude) {
    if (stored_.columns.empty() || types_edited_) require_known(name, "exclude");
  }
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (present_[i] || contains(layout.dropped, i) || (header.open_ended && !full_read)) continue;
    note_change(cat("the column ", shown(layout.columns[i].name), " is gone"));
    layout.dropped.push_back(i);
  }
  layout_ = std::make_shared<Layout>(std::move(layout));
}

}  // namespace anydelta
