#include "targets/delta/columns.h"

#include <algorithm>
#include <array>

#include "net/url.h"
#include "rows/values.h"
#include "targets/presentation.h"

namespace anydelta {
namespace {

constexpr int kMostDecimalDigits = 38;
constexpr int kUsualScale = 18;
constexpr int kLongDigits = 19;
constexpr size_t kLongestStamp = std::string_view("2025-03-01T08:30:00.123456").size();
constexpr size_t kLongestFolderName = 255;
constexpr std::string_view kNullFolder = "__HIVE_DEFAULT_PARTITION__";

/// We write the first name of each type.
constexpr std::array<std::pair<std::string_view, Type>, 12> kDeltaTypes{
    {{"string", {Kind::text}},
     {"long", {Kind::integer}},
     {"double", {Kind::real}},
     {"boolean", {Kind::boolean}},
     {"date", {Kind::date}},
     {"binary", {Kind::binary}},
     {"timestamp", {.kind = Kind::timestamp, .scale = 6, .zoned = true}},
     {"timestamp_ntz", {.kind = Kind::timestamp, .scale = 6}},
     {"integer", {Kind::integer}},
     {"short", {Kind::integer}},
     {"byte", {Kind::integer}},
     {"float", {Kind::real}}}};

std::string delta_type_name(const Type& type) {
  if (type.kind == Kind::decimal) return type_name(type);
  return std::string(std::ranges::find(kDeltaTypes, type, [](const auto& entry) { return entry.second; })->first);
}

Type type_of_field(const SchemaField& field) {
  if (field.type.starts_with("decimal(")) return parse_type(field.type);
  for (const auto& [name, type] : kDeltaTypes) {
    if (name == field.type) return type;
  }
  throw_fault("the table's column ", shown(field.name), " has the type ", shown(field.type),
              ", which anydelta does not write. Give the target a new `directory`");
}

/// A decimal that no Delta type holds all values of.
bool is_open_decimal(const Type& type) {
  return type.kind == Kind::decimal && (type.precision == 0 || type.precision > kMostDecimalDigits);
}

Type nearest_delta_type(const Type& type) {
  if (type.kind == Kind::time || type.kind == Kind::json) return {};
  if (type.kind == Kind::timestamp) return {.kind = Kind::timestamp, .scale = 6, .zoned = type.zoned};
  return type.kind == Kind::decimal ? type : Type{type.kind};
}

/// Before and after the point.
struct DigitsNeeded {
  int whole = 0;
  int fraction = 0;

  void add(std::string_view number) {
    if (!is_digit(number.back())) return;
    const size_t point = std::min(number.find('.'), number.size());
    const auto before = static_cast<int>(point - std::min(number.find_first_not_of("-0"), point));
    const auto after = static_cast<int>(number.size() - std::min(point + 1, number.size()));
    // One value that no decimal holds must not spoil the choice for the others.
    if (before + after > kMostDecimalDigits) return;
    whole = std::max(whole, before);
    fraction = std::max(fraction, after);
  }
};

/// Gives each open decimal the widest type, with its point where `held` and the shipment's values leave most room.
void place_points(Schema& columns, const std::map<size_t, Type>& held, const TargetSettings& settings,
                  const Shipment& shipment) {
  std::map<size_t, DigitsNeeded> needed;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (is_open_decimal(columns[i].type)) needed[i];
  }
  if (needed.empty()) return;
  settings.mode->rows(settings, shipment, [&](Cells cells, Operation) {
    for (auto& [i, digits] : needed) {
      if (const Cell& cell = cells[i]) digits.add(*cell);
    }
  });
  for (const auto& [i, digits] : needed) {
    Type& type = columns[i].type;
    const Type old = held.contains(i) ? held.at(i) : Type{Kind::decimal};
    const int old_whole = old.kind == Kind::integer ? kLongDigits : old.precision - old.scale;
    const int usual = type.precision > 0 ? std::min(type.scale, kUsualScale) : kUsualScale;
    const int scale =
        std::min(std::max(usual, digits.fraction), kMostDecimalDigits - std::max(digits.whole, old_whole));
    type = {.kind = Kind::decimal, .precision = kMostDecimalDigits, .scale = std::max(scale, old.scale)};
  }
}

/// The type that holds the table's values and the feed's; it may be an open decimal.
std::optional<Type> type_for_both(const Type& held, const Type& wanted) {
  if (held.kind == Kind::timestamp && wanted.kind == Kind::timestamp) return held;
  const auto wide = widest(held, wanted);
  if (wide && is_open_decimal(*wide) && is_open_decimal(wanted) && held.precision == kMostDecimalDigits) return held;
  return wide;
}

StoredColumns wanted_columns(const TargetSettings& settings, const DeltaOptions& options, const Layout& layout) {
  const TableDesign design = settings.mode->design(settings, layout);
  StoredColumns stored{.columns = Presentation(settings, design.columns).columns()};
  if (!design.keyless) stored.sought = design.matched;
  for (size_t i = 0; i < stored.columns.size(); ++i) {
    stored.columns[i].type = nearest_delta_type(stored.columns[i].type);
    stored.columns[i].blank_is_text = false;
    if (!find_column(layout.columns, design.columns[i].name)) stored.sought.push_back(i);
  }
  for (const std::string& name : options.partition_by) {
    const size_t i = require_column(stored.columns, settings.renamed(name), "`partition_by`");
    const Type& type = stored.columns[i].type;
    if (type.kind == Kind::real || type.kind == Kind::binary)
      throw_usage("`partition_by` names the column ", shown(name), ", which is ", type_name(type), ". Choose another");
    if (!contains(stored.partitions, i)) stored.partitions.push_back(i);
  }
  if (stored.partitions.size() == stored.columns.size())
    throw_usage("`partition_by` names every column, and a file needs one. Leave one out");
  return stored;
}

TableMetadata with_columns(TableMetadata metadata, const StoredColumns& stored, std::vector<SchemaField> fields) {
  metadata.partition_by.clear();
  for (const size_t i : stored.partitions) metadata.partition_by.push_back(stored.columns[i].name);
  for (size_t i = 0; i < fields.size(); ++i) {
    fields[i].name = stored.columns[i].name;
    fields[i].type = delta_type_name(stored.columns[i].type);
  }
  if (!std::ranges::is_permutation(fields, metadata.fields)) metadata.fields = std::move(fields);
  return metadata;
}

/// The earlier form of each column of the later design, unless it is new.
std::vector<std::optional<Column>> earlier_columns(const TargetSettings& settings, const Layout& earlier,
                                                   const Layout& later) {
  const TableDesign then = settings.mode->design(settings, earlier);
  const TableDesign now = settings.mode->design(settings, later);
  if (then.keyless != now.keyless || (!now.keyless && then.matched != now.matched))
    settings.throw_needs_resend("the feed's key has changed");
  const Schema then_respelled = settings.mode->design(settings, earlier.named_as(later)).columns;
  std::vector<std::optional<Column>> found;
  for (const Column& column : now.columns) {
    const auto at = find_column(then_respelled, column.name);
    found.push_back(at ? std::optional(then.columns[*at]) : std::nullopt);
  }
  return found;
}

std::string unheld_by_delta(std::string_view value, const Type& type, std::string_view step) {
  return cat("Delta's type ", delta_type_name(type), " cannot hold ", shown(value), ". ", step);
}

ValueCheck delta_value_check(const TargetSettings& settings, const Type& given, const Type& type) {
  constexpr std::string_view as_text = "Make the column text in `types`";
  if (type.kind == Kind::decimal) {
    const std::string step = settings.resend_step("choose the decimal anew");
    return [=, is_bounded = widest(given, type) == type](std::string_view value) {
      if (!is_digit(value.back())) return unheld_by_delta(value, type, as_text);
      return is_bounded || fits(value, type) ? "" : unheld_by_delta(value, type, cat(as_text, ". Or else: ", step));
    };
  }
  if (type.kind != Kind::date && type.kind != Kind::timestamp) return nullptr;
  return [=](std::string_view value) {
    const bool has_plain_year = value.find('-') == 4 && !value.starts_with("0000");
    return has_plain_year && value.size() <= kLongestStamp ? "" : unheld_by_delta(value, type, as_text);
  };
}

}  // namespace

Schema held_columns(const TableMetadata& metadata) {
  Schema columns;
  for (const SchemaField& field : metadata.fields)
    columns.push_back({.name = field.name, .type = type_of_field(field)});
  return columns;
}

ColumnPlan plan_new_columns(const TargetSettings& settings, const DeltaOptions& options, const TableMetadata& held,
                            const Shipment& image) {
  StoredColumns stored = wanted_columns(settings, options, image.position.layout);
  place_points(stored.columns, {}, settings, image);
  std::vector<SchemaField> fields(stored.columns.size());
  for (const SchemaField& field : held.fields) {
    const auto i = find_column(stored.columns, field.name);
    if (!i) continue;
    fields[*i] = field;
    if (!field.nullable) stored.required.push_back(*i);
  }
  return {.stored = stored, .metadata = with_columns(held, stored, std::move(fields))};
}

ColumnPlan plan_later_columns(const TargetSettings& settings, const DeltaOptions& options, const TableMetadata& held,
                              const Layout& earlier, const Shipment& changes) {
  const Layout& layout = changes.position.layout;
  const Schema design = settings.mode->design(settings, layout).columns;
  const auto origins = earlier_columns(settings, earlier, layout);
  const Schema in_table = held_columns(held);
  StoredColumns stored = wanted_columns(settings, options, layout);
  Schema in_files = stored.columns;
  std::vector<SchemaField> fields(design.size());
  std::map<size_t, Type> held_types;
  std::vector<bool> is_used(in_table.size());
  bool rewrites = false;
  for (size_t i = 0; i < design.size(); ++i) {
    Column& column = stored.columns[i];
    const std::optional<Column>& origin = origins[i];
    if (!origin) {
      // No file has a column of such a name. Readers fill in NULL, but not empty text.
      in_files[i].name = kAbsent;
      rewrites |= in_files[i].blank_is_text = design[i].blank_is_text;
      // The owner may have added it beforehand, with another type or with values.
      if (const auto added = find_column(in_table, column.name)) is_used[*added] = rewrites = true;
      continue;
    }
    const auto at = find_column(in_table, settings.renamed(*origin));
    if (!at) settings.throw_needs_resend(cat("the table has no column ", shown(settings.renamed(*origin))));
    const Column& old = in_table[*at];
    is_used[*at] = true;
    if (origin->untyped && origin->type != design[i].type) {
      // The files hold only NULL in it, but under another type.
      in_files[i].name = kAbsent;
      rewrites = true;
      continue;
    }
    const bool stays_text = settings.mode->is_log && old.type.kind == Kind::text && column.type.kind != Kind::binary;
    if (!stays_text && widest(origin->type, design[i].type) != design[i].type) {
      settings.throw_needs_resend(cat("the column ", shown(column.name), " changed from ", type_name(origin->type),
                                      " to ", type_name(design[i].type)));
    }
    const auto both = stays_text ? old.type : type_for_both(old.type, column.type);
    if (!both) {
      throw_fault("the table's column ", shown(old.name), " is ", type_name(old.type), ", and the feed's is ",
                  type_name(design[i].type), ". Give the feed's that type in `types`, or the target a new `directory`");
    }
    column.type = *both;
    if (fold_name(column.name) == fold_name(old.name)) column.name = old.name;
    in_files[i].name = old.name;
    held_types[i] = old.type;
    fields[i] = held.fields[*at];
    if (!fields[i].nullable) stored.required.push_back(i);
  }
  if (const auto stray = std::ranges::find(is_used, false); stray != is_used.end()) {
    settings.throw_needs_resend(cat("the table has a column ", shown(in_table[stray - is_used.begin()].name),
                                    " that the feed lacks. Drop it if you can"));
  }
  place_points(stored.columns, held_types, settings, changes);
  for (const auto& [i, type] : held_types) {
    in_files[i].type = stored.columns[i].type;
    rewrites |= fields[i].name != stored.columns[i].name || fields[i].type != delta_type_name(in_files[i].type);
  }
  ColumnPlan plan{.stored = stored, .metadata = with_columns(held, stored, std::move(fields))};
  if (rewrites || plan.metadata.partition_by != held.partition_by) plan.rewrite_from = std::move(in_files);
  return plan;
}

ValueChecks delta_value_checks(const TargetSettings& settings, const Layout& layout, const Schema& stored,
                               const Names& partition_by) {
  ValueChecks checks;
  // An envelope spells each value as JSON.
  if (is_envelope(settings.shape)) return checks;
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    const auto at = find_column(stored, settings.renamed(layout.columns[i]));
    if (!at) continue;
    const Column& column = stored[*at];
    if (column.type.kind == Kind::text && lists_column(partition_by, column.name)) {
      checks.emplace_back(i, [name = column.name](std::string_view value) { return partition_misfit(name, value); });
    } else if (ValueCheck check = delta_value_check(settings, layout.columns[i].type, column.type)) {
      checks.emplace_back(i, std::move(check));
    }
  }
  return checks;
}

std::string partition_text(const Cell& value, const Type& type) {
  if (!value) return {};
  if (type.kind != Kind::timestamp) return value_text(*value, type);
  std::string text(*value);
  if (text.find('.') == std::string::npos) text += '.';
  text.resize(kLongestStamp, '0');
  return type.zoned ? text + 'Z' : replace_all(text, "T", " ");
}

std::string partition_folder(const std::string& column, const std::string& text) {
  return cat(percent_encode(column), '=', text.empty() ? std::string(kNullFolder) : percent_encode(text));
}

std::string partition_misfit(const std::string& column, std::string_view value) {
  constexpr std::string_view step = ". Take the column out of `partition_by`";
  if (value.empty() || value == kNullFolder) return cat("Delta reads ", shown(value), " in a partition as NULL", step);
  // No letter takes more than three in a folder's name.
  if (3 * (column.size() + value.size()) < kLongestFolderName ||
      partition_folder(column, std::string(value)).size() <= kLongestFolderName)
    return {};
  return cat(shown(value), " is too long for the name of a partition's folder", step);
}

}  // namespace anydelta
