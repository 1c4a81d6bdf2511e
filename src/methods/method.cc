#include "methods/method.h"

#include "methods/file_batches.h"
#include "sql/triggers.h"

namespace anydelta {

ReadPlan full_read(std::string reason) {
  return {.kind = Request::Kind::full,
          .reason = std::move(reason),
          .selection_text = "all rows",
          .scope = {.reach = Scope::Reach::everywhere}};
}

Method::Method(const Setting& table) : name_(text_of(table, "method")) {
  if (const Setting* every = table.find("reconcile_every")) reconcile_every_ = every->duration();
}

FullReadCause Method::reconcile_due(const FeedState& state, Micros now) const {
  if (!reconcile_every_ || !state.last_full) return {};
  const Micros age = now - *state.last_full;
  // A nightly job that starts a little early must not wait another night.
  const Micros slack = *reconcile_every_ / 50;
  if (age >= -slack && age < *reconcile_every_ - slack) return {};
  return {.kind = FullReadCause::Kind::reconcile,
          .words = age < 0 ? "`reconcile_every`: the clock has gone back past the last full read"
                           : cat("`reconcile_every`: the last full read was ", describe_duration(age), " ago")};
}

Batches Method::batches(const RunContext& run) const {
  const SourceSettings& source = run.feed.source;
  if (source.pick != Pick::each || source.file == "-") return in_turn({{.source = source}});
  return in_turn(unread_files(run, present_files(source), LateFiles::pass_over));
}

std::unique_ptr<Triggers> Method::triggers(const FeedOutline& /*feed*/, SqlSource& /*source*/) const { return nullptr; }

}  // namespace anydelta
