#include "engine/activation.h"

#include "compare/comparison.h"
#include "compare/restore.h"
#include "engine/guard.h"
#include "store/compaction.h"

namespace anydelta {
namespace {

void note_rows_that_did_not_fit(Request& request, const Delta& delta) {
  if (delta.incomplete > 0) {
    request.notes.push_back(
        cat(counted(delta.incomplete, "new row"), " came without all columns, so the next read is full"));
    request.state.require_full_read("a new row came without all its columns");
  }
  if (delta.unmatched > 0 && !request.layout.keyed()) {
    request.notes.push_back(cat("warning: ", counted(delta.unmatched, "delete"),
                                " matched no row. With no `key`, a delete must repeat each of the row's values"));
  }
}

}  // namespace

FoldRule Activation::fold_rule(const Request& request) const {
  return {.in_sequence = request.in_sequence,
          .on_duplicate = settings_.rules.on_duplicate,
          .ordered = request.ordered,
          .first_row = request.repeated_rows};
}

FeedRecord Activation::of_spool(Request& request, const Resources& resources) {
  const InboundStreams folded = [&](const auto& consume) {
    consume(fold_spool(out_, request.inbound, request.layout, fold_rule(request)));
  };
  FeedRecord next = of_streams(request, request.layout, folded, resources);
  if (!settings_.keep_inbound) request.inbound = 0;
  return next;
}

FeedRecord Activation::of_streams(Request& request, const Layout& start, const InboundStreams& streams,
                                  const Resources& resources) {
  const bool full = request.scope.is_everywhere();
  std::optional<Image> reshaped;
  if (!feed_.layout.columns.empty() && !start.continues(feed_.layout)) {
    reshaped.emplace(
        out_, reshape(image_, feed_.layout, start, settings_.source.options.text_format(), full, out_, resources));
  }
  const Image& image = reshaped ? *reshaped : image_;
  const RowId renewed_end = full && out_.durable ? due_for_renewal(image, options_.fewest_rows_for_slices) : 0;
  Comparison comparison(image, out_, resources, renewed_end);
  if (request.scope.reach == Scope::Reach::buckets) comparison.spare_other_buckets(request.scope);
  streams([&](const Inbound& inbound) { comparison.consume(inbound); });
  assert_that(feed_.layout.columns.empty() || request.layout.continues(start),
              "the key and the types are settled before rows flow");
  const Delta delta = comparison.finish(request.layout, request.scope);
  const uint64_t read = request.inbound != 0 ? request.counts.read : delta.counts.read;
  request.counts = delta.counts;
  request.counts.read = read;
  request.log = delta.log;
  guard_deletes(settings_.max_delete, options_, feed_, request,
                [&](const Request& approved) { return deletes_only_what_was_stopped(request, approved, out_); });
  request.scope.buckets.clear();
  request.scope.identities.clear();
  note_rows_that_did_not_fit(request, delta);
  FeedRecord next = feed_.after(request);
  next.rows = delta.rows;
  next.segments = delta.segments;
  return next;
}

}  // namespace anydelta
