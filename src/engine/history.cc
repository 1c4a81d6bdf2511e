#include "engine/history.h"

#include <algorithm>

#include "compare/restore.h"
#include "engine/activation.h"
#include "engine/extraction.h"
#include "sources/file/file_source.h"

namespace anydelta {

FeedRecord apply_undo(const FeedView& view, const Inbound& undo, Request& request, const DataFolder& out,
                      const Resources& resources) {
  request.layout = view.feed().layout;
  request.in_sequence = true;
  request.inbound =
      write_spool([&](const auto& consume) { consume(undo); }, [&]() -> const Layout& { return request.layout; },
                  {.in_sequence = true}, out, resources)
          .id;
  const FeedSettings plain;
  const RunOptions options{.allow_mass_delete = true, .resources = resources};
  return Activation(plain, view.feed(), view.data_folder(), out, options).of_spool(request, resources);
}

void with_image_at(const FeedView& view, int64_t number, const Resources& resources,
                   const std::function<void(const Image&, const Layout&)>& use) {
  const ScratchDirectory scratch;
  const DataFolder out{.disk = view.data_folder().disk, .directory = scratch.path(), .durable = false};
  Request request;
  const FeedRecord then = apply_undo(view, undo_since(view, number), request, out, resources);
  const std::vector<FileId>& stored = view.feed().segments;
  const Image image(then.segments,
                    [&](FileId id) { return std::ranges::count(stored, id) > 0 ? view.data_folder() : out; });
  use(image, then.layout);
}

Difference::Difference(const SourceSettings& old_source, const SourceSettings& new_source, RowRules rules,
                       const Resources& resources)
    : data_folder_{.disk = &local_disk(), .directory = scratch_.path(), .durable = false} {
  FeedRecord feed;
  // Standard input can be looked at only once, and has types only if it is Parquet.
  for (const SourceSettings* side : {&old_source, &new_source}) {
    if (side->file == "-" || (!side->file.empty() && ready_files(*side).front().size < 0)) continue;
    const auto source = open_source(*side);
    if (rules.key.empty()) rules.key = source->catalogue_key();
    const auto described = source->describe();
    const HeaderPtr header =
        described ? std::make_shared<Header>(Header{.columns = *described}) : source->read({})->header();
    for (const Column& column : header->columns) {
      const auto other = find_column(rules.borrowed_types, column.name);
      if (!other && column.type.kind != Kind::text) rules.borrowed_types.push_back(column);
      if (!other) continue;
      // Two databases may hold the same values as, say, a float and a decimal.
      Type& type = rules.borrowed_types[*other].type;
      if (!widest(type, column.type) && column.type.kind == Kind::real) type = column.type;
      type = widest(type, column.type).value_or(type);
    }
  }
  const RunOptions options{.allow_mass_delete = true, .resources = resources};
  for (const SourceSettings* side : {&old_source, &new_source}) {
    FeedSettings settings{.source = *side, .rules = rules, .key_given = true};
    if (side == &old_source) settings.rules.optional_settings = {"types", "ignore", "measures", "columns", "exclude"};
    request_ = {.number = 1, .started = system_time()};
    const Batch whole{.source = *side};
    feed = local_extraction({.settings = settings,
                             .feed = feed,
                             .batch = whole,
                             .options = options,
                             .stored = data_folder_,
                             .out = data_folder_})
               ->extract(request_)
               .value();
  }
}

}  // namespace anydelta
