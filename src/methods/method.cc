#include "methods/method.h"

namespace anydelta {
namespace {

class Snapshot final : public Method {
 public:
  ReadPlan plan(const ReadContext& context) override {
    return full_read(context.doubt.empty() ? std::string(kSnapshotReason) : context.doubt);
  }
};

}  // namespace

const Names& method_names() {
  static const Names all{"snapshot", "timestamp",    "day",      "counter", "changes",
                         "odata",    "change_table", "checksum", "pushdown"};
  return all;
}

ReadPlan full_read(std::string reason) {
  return {.kind = "full",
          .reason = std::move(reason),
          .selection_text = "all rows",
          .scope = {.reach = Scope::Reach::everywhere}};
}

std::string reconcile_reason(const DeltaSettings& settings, const ReadContext& context) {
  const auto last_full = parse_integer(state_value(context.state, "last_full"));
  if (!settings.reconcile_every || !last_full || context.now - *last_full < *settings.reconcile_every) return {};
  return cat("`reconcile_every`: the last full read was ", describe_duration(context.now - *last_full), " ago");
}

Schema deciding_columns(Schema selected, const RowRules& rules) {
  Names tested;
  Predicate::parse(rules.where).collect_columns(tested);
  std::erase_if(selected, [&](const Column& column) {
    return lists_column(rules.ignore, column.name) && !lists_column(tested, column.name);
  });
  if (selected.empty()) throw_usage("`ignore` leaves no column to compare");
  return selected;
}

std::unique_ptr<Method> make_method(const DeltaSettings& settings, const std::string& input_name) {
  if (settings.has_pointer()) return make_pointer_method(settings);
  if (settings.method == DeltaSettings::Method::changes) return make_changes_method(settings, input_name);
  if (settings.method == DeltaSettings::Method::odata) return make_odata_method(settings);
  if (settings.method == DeltaSettings::Method::checksum) return make_checksum_method(settings);
  if (settings.method == DeltaSettings::Method::pushdown) return make_pushdown_method(settings);
  if (settings.method == DeltaSettings::Method::change_table) return make_change_table_method(settings);
  return std::make_unique<Snapshot>();
}

}  // namespace anydelta
