#include "delivery/net_change.h"

#include <algorithm>
#include <deque>
#include <map>

namespace anydelta {
namespace {

/// Each part is an open file.
constexpr uint64_t kMostParts = 512;

std::string packed_row(Cells cells) {
  std::string packed;
  append_cells(packed, cells);
  return packed;
}

/// A target finds a keyless row by all its values, the ignored ones too.
std::string identity_in_target(const Change& change, const Layout& layout) {
  if (!layout.keyed()) return packed_row(change.latest());
  std::string identity;
  layout.append_identity(identity, change.latest());
  return identity;
}

class ScratchLog {
 public:
  explicit ScratchLog(const DataFolder& folder) : file_(folder), blocks_(file_.id()) {}

  void add(Operation operation, std::string_view before, std::string_view after) {
    add_change(blocks_, operation, before, after);
    waiting_ += before.size() + after.size();
    if (waiting_ >= (32 << 10)) flush();
  }

  Log finish() {
    flush();
    file_.finish();
    return {.file = file_.id(), .changes = file_.records()};
  }

 private:
  void flush() {
    blocks_.close();
    file_.append(blocks_);
    blocks_ = Blocks(file_.id());
    waiting_ = 0;
  }

  RowFileWriter file_;
  Blocks blocks_;
  size_t waiting_ = 0;
};

/// One identity: its first and its last row, and by how many copies it has grown.
struct Folded {
  std::string before;
  std::string after;
  int64_t gained = 0;
};

void fold(LogReader changes, const Layout& layout, ScratchLog& out) {
  std::map<std::string, Folded> rows;
  while (const Change* change = changes.next()) {
    const auto [entry, is_first] = rows.try_emplace(identity_in_target(*change, layout));
    Folded& row = entry->second;
    if (is_first) row.before = packed_row(change->before);
    row.after = packed_row(change->after);
    if (change->operation != Operation::update) row.gained += change->operation == Operation::insert ? 1 : -1;
  }
  for (const auto& [identity, row] : rows) {
    for (int64_t n = 0; n < row.gained; ++n) out.add(Operation::insert, {}, layout.keyed() ? row.after : identity);
    for (int64_t n = 0; n > row.gained; --n) out.add(Operation::remove, layout.keyed() ? row.before : identity, {});
    if (layout.keyed() && row.gained == 0 && row.before != row.after) out.add(Operation::update, row.before, row.after);
  }
}

}  // namespace

NetChange::NetChange(const Play& changes, Layout layout, Disk* disk, uint64_t memory)
    : layout_(std::move(layout)), folder_{.disk = disk, .directory = scratch_.path(), .durable = false} {
  uint64_t bytes = 0;
  changes([&](const Change& change) { bytes += (2 * packed_row(change.latest()).size()) + sizeof(Folded) + 64; });
  ScratchLog net(folder_);
  for (const Log& part : split(changes, std::min((bytes / memory) + 1, kMostParts)))
    fold(LogReader(folder_, part, layout_.columns), layout_, net);
  log_ = net.finish();
}

/// All changes of one identity go to one part, in their order.
std::vector<Log> NetChange::split(const Play& changes, size_t parts) const {
  std::deque<ScratchLog> writers;
  while (writers.size() < parts) writers.emplace_back(folder_);
  changes([&](const Change& change) {
    writers[hash64(identity_in_target(change, layout_)) % parts].add(change.operation, packed_row(change.before),
                                                                     packed_row(change.after));
  });
  std::vector<Log> logs;
  logs.reserve(parts);
  for (ScratchLog& writer : writers) logs.push_back(writer.finish());
  return logs;
}

void NetChange::play(const std::function<void(const Change&)>& emit) const {
  LogReader log(folder_, log_, layout_.columns);
  while (const Change* change = log.next()) emit(*change);
}

}  // namespace anydelta
