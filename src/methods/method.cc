#include "methods/method.h"

namespace anydelta {
namespace {

class Snapshot final : public Method {
 public:
  ReadPlan plan(const ReadContext& context) override {
    return {.kind = "full",
            .reason = context.doubt.empty() ? std::string(kSnapshotReason) : context.doubt,
            .selection_text = "all rows",
            .scope = {.reach = Scope::Reach::everywhere}};
  }
};

}  // namespace

std::unique_ptr<Method> make_method(const DeltaSettings& settings, const std::string& input_name) {
  if (settings.has_pointer()) return make_pointer_method(settings);
  if (settings.method == DeltaSettings::Method::changes) return make_changes_method(settings, input_name);
  return std::make_unique<Snapshot>();
}

}  // namespace anydelta
