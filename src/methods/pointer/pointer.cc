#include "methods/look_ups/look_ups.h"
#include "methods/pointer/stamps.h"
#include "methods/registry.h"
#include "rows/calendar.h"

// The methods `timestamp`, `day` and `counter`: their settings, and the rules under which they are exact.

namespace anydelta {
namespace {

std::vector<StampField> read_stamp_fields(const Setting& fields) {
  std::vector<StampField> read;
  for (const Setting& field : fields.form == Setting::Form::list ? fields.children : std::vector{fields}) {
    if (field.form != Setting::Form::table) {
      read.push_back({.column = field.text()});
      continue;
    }
    field.allow({"date", "time"});
    read.push_back({.column = required(field, "date").text(), .time_column = text_of(field, "time")});
  }
  if (read.empty()) fields.reject("`fields` needs at least one column");
  return read;
}

int64_t read_safety(const Setting& setting, Axis axis) {
  if (axis == Axis::counter) return setting.count();
  const Micros span = setting.duration();
  return axis == Axis::day ? (span + kDay - 1) / kDay : span;
}

class Pointer final : public Method {
 public:
  Pointer(const Setting& table, const FeedOutline& feed, Axis axis, int64_t usual_safety)
      : Method(table),
        settings_{.axis = axis,
                  .fields = read_stamp_fields(required(table, "fields")),
                  .format = text_of(table, "format"),
                  .timezone = text_of(table, "timezone"),
                  .safety_lower = usual_safety,
                  .reconciles = table.find("reconcile_every") != nullptr,
                  .reads_in_pieces = !feed.source.split_by.empty() || feed.source.may_be_odata()},
        append_only_(feed.append_only) {
    if (axis == Axis::counter) {
      reject_if_set(table, {"format", "timezone"}, "does not go with a counter");
      if (settings_.fields.size() > 1)
        required(table, "fields").reject("a counter has one field, since two need not count in step");
    }
    if (const Setting* format = table.find("format"); format != nullptr && !is_date_pattern(settings_.format))
      format->reject(R"(`format` needs YYYY, MM and DD, as in "DD.MM.YYYY hh:mm:ss")");
    if (const Setting* zone = table.find("timezone")) zone->located([&] { Zone checked(settings_.timezone); });
    if (const Setting* safety = table.find("safety_lower")) settings_.safety_lower = read_safety(*safety, axis);
    if (const Setting* safety = table.find("safety_upper")) read_safety_upper(*safety, feed.source);
  }

  MethodMeaning meaning(const RowRules& /*rules*/) const override {
    MethodMeaning meaning{.number = static_cast<int>(settings_.axis),
                          .safety_lower = settings_.safety_lower,
                          .safety_upper = settings_.safety_upper.value_or(-1),
                          .format = settings_.format,
                          .timezone = settings_.timezone};
    for (const StampField& field : settings_.fields)
      meaning.more.push_back(pack_strings({field.column, field.time_column}));
    return meaning;
  }

  std::unique_ptr<Read> read(const Batch& batch) const override {
    return confirm_leavers(read_by_pointer(settings_), batch.source);
  }

  void require_fitting(const RowRules& rules, const Schema& /*columns*/) const override {
    if (!rules.key.empty()) {
      if (rules.on_duplicate != OnDuplicate::first) return;
      throw_usage(
          R"(a pointer does not see a row's earlier copies, so `on_duplicate` cannot be "first". Use snapshot)");
    }
    if (!append_only_) {
      throw_usage(
          "with no `key`, a pointer cannot tell a changed row from a new one. Set `key`, or `append_only = true` if "
          "rows never change");
    }
    for (const std::string& name : settings_.columns()) {
      if (lists_column(rules.exclude, name) || lists_column(rules.ignore, name) ||
          (!rules.columns.empty() && !lists_column(rules.columns, name)))
        throw_usage("with no `key`, only the stamp ", shown(name),
                    " tells a new row from an equal old one. Keep it, and do not ignore it");
    }
  }

  void check(const FeedOutline& /*feed*/, const Schema& columns, Names& /*notes*/) const override {
    for (const std::string& name : settings_.columns()) require_column(columns, name, "`fields`");
  }

 private:
  void read_safety_upper(const Setting& safety, const SourceSettings& source) {
    settings_.safety_upper = read_safety(safety, settings_.axis);
    if (settings_.axis == Axis::counter && !source.can_be_read_twice())
      safety.reject("`safety_upper` on a counter needs a source that can be read twice: a file or a database");
    if (source.pick == Pick::each) {
      safety.reject(
          R"(`pick = "each"` reads a file once, so rows that `safety_upper` held back would never come. Drop one)");
    }
  }

  PointerSettings settings_;
  bool append_only_;
};

template <Axis axis, int64_t usual_safety>
MethodKind pointer_kind(const char* name) {
  return {.name = name,
          .settings = {"fields", "format", "timezone", "safety_upper", "safety_lower", "reconcile_every"},
          .make = [](const Setting& table, const FeedOutline& feed) -> std::shared_ptr<const Method> {
            return std::make_shared<Pointer>(table, feed, axis, usual_safety);
          }};
}

}  // namespace

MethodKind timestamp_kind() { return pointer_kind<Axis::timestamp, 30 * kMinute>("timestamp"); }
MethodKind day_kind() { return pointer_kind<Axis::day, 1>("day"); }
MethodKind counter_kind() { return pointer_kind<Axis::counter, 100>("counter"); }

}  // namespace anydelta
