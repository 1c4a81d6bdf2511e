#include "compare/schema_evolution.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "rows/predicate.h"

namespace anydelta {

SchemaEvolution::SchemaEvolution(const RowRules& rules, Layout stored, bool types_edited)
    : rules_(rules),
      stored_(std::move(stored)),
      types_edited_(types_edited),
      layout_(std::make_shared<Layout>(stored_)) {}

std::vector<size_t> SchemaEvolution::adopt(const Header& header, const std::vector<bool>& kept) {
  Layout layout = *layout_;
  follow_renames(layout, header, kept);
  require_a_known_column(layout, header);
  const Schema typed = rules_.typed(header);
  std::vector<size_t> source_of;
  for (size_t i = 0; i < kept.size(); ++i) {
    if (!kept[i]) continue;
    const size_t index = place_column(layout, rules_.masked(typed[i]), header);
    source_of.resize(layout.columns.size(), kNoColumn);
    source_of[index] = i;
  }
  if (header.open_ended && is_first_header()) type_members_to_come(layout, header);
  check_column_count(layout.columns.size(), cat("with the columns that it had before, ", header.origin));
  check_distinct_names(layout.columns, header.origin);
  assign_roles(layout, header);

  for (const Column& column : header.columns) {
    if (is_first_header() || !find_column(seen_, column.name)) seen_.push_back(column);
  }
  present_.resize(source_of.size());
  for (size_t i = 0; i < source_of.size(); ++i) present_[i] = present_[i] || source_of[i] != kNoColumn;
  layout_ = std::make_shared<Layout>(std::move(layout));
  return source_of;
}

void SchemaEvolution::close(const Header& header, bool full_read) {
  require_named_columns(header);
  Layout layout = *layout_;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (present_[i] || contains(layout.dropped, i) || (header.open_ended && !full_read)) continue;
    note_change(cat("the column ", shown(layout.columns[i].name), " is gone"));
    layout.dropped.push_back(i);
  }
  layout_ = std::make_shared<Layout>(std::move(layout));
}

/// A declared rename is no change that `on_schema_change` would stop.
void SchemaEvolution::follow_renames(Layout& layout, const Header& header, const std::vector<bool>& kept) {
  Names source;
  for (size_t i = 0; i < kept.size(); ++i) {
    if (kept[i]) source.push_back(header.columns[i].name);
  }
  rules_.renamed.follow(layout, source);
  if (stored_.columns.empty()) return;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (!layout.is_renamed_since(*layout_, i)) continue;
    notes_.push_back(
        cat("the column ", shown(layout_->columns[i].name), " was renamed to ", shown(layout.columns[i].name)));
  }
  for (const auto& [from, to] : rules_.renamed.steps()) {
    if (lists_column(source, from) && lists_column(source, to) && !find_column(layout.columns, to))
      notes_.push_back(cat("warning: the source has both ", shown(from), " and ", shown(to), ", so that is no rename"));
  }
}

/// For a stop at a new column: the setting that would make it the first column that the header has lost.
std::string SchemaEvolution::rename_step(const Layout& layout, const Column& column, const Header& header) const {
  for (size_t i = 0; !rules_.evolve && i < layout.columns.size(); ++i) {
    const std::string& name = layout.columns[i].name;
    if (!contains(layout.dropped, i) && !find_column(header.columns, name))
      return cat(", or if it is ", shown(name), " under a new name, set ", renamed_setting(name, column.name));
  }
  return {};
}

void SchemaEvolution::require_a_known_column(const Layout& layout, const Header& header) const {
  const Schema& earlier = layout.columns;
  const auto is_known = [&](const Column& column) { return find_column(earlier, column.name).has_value(); };
  if (earlier.size() <= 1 || types_edited_ || header.open_ended || std::ranges::any_of(header.columns, is_known))
    return;
  throw_fault(header.origin, ": its columns ", shown(join(column_names(header.columns))),
              " share no name with the earlier ", shown(join(column_names(earlier))),
              ". If a title stands above the header, set `skip_rows`; if all were renamed, list them in `renamed`, or "
              "in `columns`");
}

/// A name that was never a column is a typing mistake; one that the source has dropped is not.
void SchemaEvolution::require_named_columns(const Header& header) const {
  Header whole = header;
  whole.columns = seen_;
  const auto require_known = [&](std::string_view name, std::string_view setting) {
    if (lists_column(rules_.optional_settings, setting) || lists_column(rules_.source_columns, name)) return;
    if (!find_column(layout_->columns, name)) require_source_column(whole, name, setting);
  };
  for (const std::string& name : rules_.columns) require_known(name, "columns");
  for (const std::string& name : rules_.ignore) require_known(name, "ignore");
  for (const std::string& name : rules_.measures) require_known(name, "measures");
  for (const auto& [name, type] : rules_.types) require_known(name, "types");
  for (const std::string& name : rules_.exclude) {
    if (stored_.columns.empty() || types_edited_) require_known(name, "exclude");
  }
  // A member that `where` tests may be missing for a while. But beside a new one, it may have been renamed.
  Names tested;
  Predicate::parse(rules_.where).collect_columns(tested);
  for (const std::string& name : tested) {
    if (!find_column(stored_.columns, name) || layout_->columns.size() > stored_.columns.size() ||
        !find_column(layout_->columns, name))
      require_source_column(whole, name, "where");
  }
}

size_t SchemaEvolution::place_column(Layout& layout, const Column& column, const Header& header) {
  const auto index = find_column(layout.columns, column.name);
  if (!index) {
    note_change(cat("the column ", shown(column.name), " is new"), rename_step(layout, column, header));
    gained_columns_ = true;
    layout.columns.push_back(column);
    return layout.columns.size() - 1;
  }
  Column& known = layout.columns[*index];
  if (contains(layout.dropped, *index)) {
    note_change(cat("the column ", shown(known.name), " is back"), rename_step(layout, column, header));
    std::erase(layout.dropped, *index);
    gained_columns_ = true;
  }
  if (known.mask != column.mask) change_mask(known, column);
  change_type(known, column, header);
  return *index;
}

void SchemaEvolution::change_type(Column& known, const Column& column, const Header& header) {
  if (column.untyped) return;
  const auto wide = std::exchange(known.untyped, false) ? column.type : widest(known.type, column.type);
  if (wide == known.type) return;
  const std::string change = cat("the column ", shown(known.name), " changed from ", type_name(known.type), " to ",
                                 type_name(wide.value_or(column.type)));
  // The column may have been away when `types` was edited.
  const auto is_declared = [&](const auto& entry) { return fold_name(entry.first) == fold_name(column.name); };
  if (!wide && !(is_first_header() && (types_edited_ || std::ranges::any_of(rules_.types, is_declared))))
    throw_fault(header.origin, ": ", change, ". Say in `types` which type it shall have");
  note_change(change);
  known.type = wide.value_or(column.type);
  if (!wide) known.blank_is_text = column.blank_is_text;
}

/// Stored rows are converted before any row flows, so that cannot wait for a member's first line. All members are text.
void SchemaEvolution::type_members_to_come(Layout& layout, const Header& header) {
  Header to_come;
  for (const Column& column : layout.columns) {
    if (!find_column(header.columns, column.name)) to_come.columns.push_back({.name = column.name});
  }
  for (const Column& typed : rules_.typed(to_come)) {
    const Column member = rules_.masked(typed);
    const size_t at = find_column(layout.columns, member.name).value();
    const bool is_declared = typed.type.kind != Kind::text || !member.mask.empty();
    if (is_declared || (types_edited_ && !contains(layout.dropped, at)))
      change_type(layout.columns[at], member, header);
  }
}

void SchemaEvolution::change_mask(Column& known, const Column& column) {
  if (lists_column(rules_.ignore, known.name)) {
    throw_usage("the mask of the column ", shown(known.name),
                " has changed, and under `ignore` its stored values would stay as they are. Take it out of `ignore` "
                "for one run");
  }
  known.mask = column.mask;
  changed_masks_ = true;
}

void SchemaEvolution::assign_roles(Layout& layout, const Header& header) {
  rules_.require_unmasked(rules_.measures, "a measure must keep its number. Take it out of `measures`");
  for (const std::string& name : rules_.key) {
    if (rules_.mask_of(name) == Mask::null)
      throw_usage("the key column ", shown(name), R"( cannot have the mask "null". Use "hash", or another `key`)");
  }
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
  } else if (is_first_header()) {
    notes_.emplace_back("the key changed; targets that match rows by key need `anydelta resend`");
  }
}

void SchemaEvolution::note_change(const std::string& change, const std::string& other_step) {
  if (stored_.columns.empty()) return;
  if (!rules_.evolve && !types_edited_) {
    throw_fault(change, R"(, and `on_schema_change` is "fail". Set it to "evolve" to take the change)", other_step);
  }
  notes_.push_back(change);
}

}  // namespace anydelta
