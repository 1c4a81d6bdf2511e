#include "compare/restore.h"

#include <algorithm>

#include "compare/duplicates.h"
#include "compare/segment_builder.h"

namespace anydelta {
namespace {

void add_undo(PackedInbound& chunk, const Change& change) {
  const bool inserted = change.operation == Operation::insert;
  thread_local std::string packed;
  packed.clear();
  append_cells(packed, inserted ? change.after : change.before);
  chunk.add(inserted ? RowMode::remove : RowMode::put, packed, {}, chunk.rows().size() + 1);
}

}  // namespace

std::vector<FileId> reshape(const Image& image, const Layout& from, const Layout& to, const TextFormat& format,
                            bool before_full_read, const DataFolder& out, const Resources& resources) {
  if (image.live_rows() == 0) return {};
  SegmentBuilder segment(to, out, resources);
  Row row;
  row.resize(to.columns.size());
  image.scan(from.columns, [&](Cells cells) {
    for (size_t i = 0; i < row.size(); ++i) {
      const Column& column = to.columns[i];
      // A blank stays a blank, whatever that means under the new type.
      if (i >= cells.size() || (!cells[i] && !from.columns[i].blank_is_text)) {
        row[i] = blank_of(column);
      } else if (!convert_value(cells[i], from.columns[i].type, column.type, format, row, i)) {
        // The full read that follows a new mask replaces the value.
        row[i] = blank_of(column);
        if (column.mask != from.columns[i].mask) continue;
        throw_fault("the stored row ", from.describe_identity(cells), ", column ", shown(column.name), ": ",
                    shown(cells[i].value_or("")), " does not fit the new type ", type_name(column.type),
                    ". Load corrected data under the old `types` first, or as text if the source has another type now");
      }
    }
    segment.add(row.cells());
    return true;
  });
  Collisions collisions;
  const FileId id = segment.finish(to.keyed() && !before_full_read ? &collisions : nullptr);
  if (const auto duplicate = first_duplicate(to, collisions, out, id)) {
    throw_fault("under the new `key` or `types`, two stored rows would have the key ", duplicate->key,
                ". Undo the edit, and delete one of them first");
  }
  return {id};
}

Inbound undo_since(const FeedView& view, int64_t number) {
  view.require_local("going back to an earlier request");
  const FeedRecord& feed = view.feed();
  const auto wanted = view.request(number);
  if (!wanted || wanted->status != Request::Status::green) {
    throw_usage("request ", number, wanted ? cat(" is ", status_name(wanted->status)) : " does not exist",
                ". Pick a green one from `anydelta requests ", feed.name, '`');
  }
  std::vector<Request> later = view.log_since(number);
  if (!wanted->state.has_read() && number < feed.expired_through) {
    throw_fault("request ", number, " has left the change log. Raise `keep` to hold requests longer");
  }
  for (const Request& request : later) {
    if (!feed.layout.continues(request.layout) || !feed.layout.continues(wanted->layout)) {
      throw_fault("the key or a column's type has changed since request ", number, ", so its rows cannot be restored");
    }
  }
  const auto layout = std::make_shared<const Layout>(feed.layout);
  const auto header = std::make_shared<const Header>(Header{.origin = "the change log"});
  return [&view, layout, header, later, log = std::shared_ptr<LogReader>()]() mutable -> std::unique_ptr<InboundChunk> {
    auto chunk = std::make_unique<PackedInbound>(layout, header);
    while (!chunk->rows().full() && (log || !later.empty())) {
      if (!log) {
        log = std::make_shared<LogReader>(view.data_folder(), later.back().log, layout->columns);
        later.pop_back();
      } else if (const Change* change = log->next()) {
        add_undo(*chunk, *change);
      } else {
        log.reset();
      }
    }
    return chunk->rows().empty() ? nullptr : std::move(chunk);
  };
}

}  // namespace anydelta
