#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/error.h"
#include "base/hash.h"
#include "rows/layout.h"
#include "store/change_log.h"
#include "store/feed_state.h"

// What the catalog remembers. Each record is stored as named fields with a checksum, so a later release can add a
// field without a migration.
namespace anydelta {

struct Request;

/// One call of `erase`. See engine/erasure.h.
struct ErasureRecord {
  enum class Stage : uint8_t { open, removing_files, finished };

  int64_t number = 0;
  Micros time = 0;
  /// How many; 0 for all.
  uint64_t keys = 0;
  /// Holds the keys while the erasure is open.
  FileId file = 0;
  /// The versions that this request and earlier ones have replaced go. So far they have left the store up to `reached`.
  int64_t through = 0;
  int64_t reached = -1;
  /// How many have left the change log.
  uint64_t versions = 0;
  Stage stage = Stage::open;

  bool is_of_all_keys() const { return keys == 0; }
  bool needs_targets() const { return stage == Stage::open && through > 0; }
};

struct FeedRecord {
  std::string name;
  /// Names the feed's directory.
  FileId id = 0;
  /// The last request that was activated; 0 if none.
  int64_t active_request = 0;
  uint64_t rows = 0;
  Layout layout;
  std::vector<FileId> segments;
  FeedState state;
  /// Requests up to this one have left the change log.
  int64_t expired_through = 0;
  /// If the image and the change log are tables in the source's cluster: how their names begin.
  std::string remote;
  /// No run reads it.
  bool retired = false;
  /// Its pattern did not find its table when it was retired.
  bool retired_as_gone = false;
  std::vector<ErasureRecord> erasures;
  /// An erasure has changed the log of this request, so a reader that stands before it cannot go on.
  int64_t erased_through = 0;
  /// For a feed of a pattern: the table that it was last found to stand for, and the name of that pattern's stanza.
  /// Each is empty if it is not known.
  std::string table;
  std::string pattern;

  bool has_unfinished_erasure() const;
  /// With this request active, but for the rows.
  FeedRecord after(const Request& request) const;
};

struct Counts {
  uint64_t read = 0;
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;

  void operator+=(const Counts& other) {
    read += other.read;
    inserted += other.inserted;
    updated += other.updated;
    deleted += other.deleted;
  }
  uint64_t changes() const { return inserted + updated + deleted; }
};

/// Where a row that a read lacks counts as deleted.
struct Scope {
  enum class Reach : uint8_t { nowhere, everywhere, matching, buckets, identities };
  Reach reach = Reach::nowhere;
  /// For `matching`: a condition on the image's rows.
  std::string where;
  /// For `buckets`: which of how many. See `bucket_of`.
  std::vector<uint64_t> buckets;
  uint64_t bucket_count = 0;
  /// For `identities`: as `Layout::append_identity` writes them.
  Names identities;

  bool is_everywhere() const { return reach == Reach::everywhere; }
};

/// The method checksum keeps the source's hash of each row's key in the top half of `high`.
inline uint64_t bucket_of(const Fingerprint& fingerprint, uint64_t bucket_count) {
  return (fingerprint.high >> 32U) % bucket_count;
}

/// What a request would have changed, had the guard not stopped it.
struct GuardStop {
  Counts counts;
  /// Empty once the rows are dropped. Those of a remote image lie in its cluster, until the next request.
  Log log;
  /// Of the deleted rows of a remote image.
  std::string digest;
  /// How the run was started.
  bool asked_for_full = false;
  bool under_approval = false;

  bool is_kept() const { return log.changes > 0; }
};

struct Request {
  enum class Status : uint8_t { running, staged, green, red };
  /// `unplanned` if it failed before its read was planned.
  enum class Kind : uint8_t { unplanned, full, delta, repair, baseline, rollback };

  /// Only a run says whether the feed has what its source has.
  bool is_run() const { return kind != Kind::repair && kind != Kind::rollback; }

  int64_t number = 0;
  std::string uuid;
  Status status = Status::running;
  Kind kind = Kind::unplanned;
  /// Why that kind was chosen, and what was selected.
  std::string reason;
  std::string selection;
  /// The reason is that of every request of its method, and not worth telling.
  bool routine = false;
  Names notes;
  std::string error;
  Exit exit = Exit::done;
  Micros started = 0;
  Micros finished = 0;
  Counts counts;
  /// Of a full read by a pointer method: the changes that a delta read would not have found; else -1.
  int64_t missed = -1;
  GuardStop stop;
  /// A fault that the status does not show, as when `after_sql` failed after the commit.
  std::string unresolved;
  Layout layout;
  Log log;

  /// The rows as they were read, if kept, and what activating them needs.
  FileId inbound = 0;
  Scope scope;
  /// The feed's state once this request is active. When a later one is, ask `FeedView::state_after`: the long members
  /// are then in `state_patches`, which lead back from the state of the request `state_base`.
  FeedState state;
  StringMap state_patches;
  int64_t state_base = 0;
  bool ordered = true;
  bool in_sequence = false;
  /// Inbound rows that an earlier request has applied.
  uint64_t repeated_rows = 0;
  /// For a baseline: the targets that count it as delivered.
  Names adopted_targets;
};

std::string_view status_name(Request::Status status);
std::string_view kind_name(Request::Kind kind);

/// The store's memory of a target, for `status` and `cleanup`. The target itself has the last word on its position.
struct TargetRecord {
  std::string name;
  std::string feed;
  int64_t position = 0;
  /// The request whose image the last load was begun with. That load may have committed, whatever `position` says.
  int64_t loading = 0;
  Micros delivered = 0;
  /// Rows have arrived this long after their request, so until then the target's `keep` is that much longer.
  Micros late_by = 0;
  Micros late_until = 0;
  /// The last request that was found past the target's `keep`.
  int64_t expired = 0;
  /// A digest of the table or directory in which `position` was reached; empty if unknown.
  std::string place;
  std::string error;
  /// How many of its rows `verify` last found to differ. No delivery mends them, unless it loads the target anew.
  uint64_t differences = 0;
  /// The last erasure that it has carried out for good, and its position when it last began one.
  int64_t erasures = 0;
  int64_t erased_at = 0;
};

/// Throws, naming `where`, if the bytes fail their checksum.
template <typename Record>
Record decode_record(std::string_view bytes, std::string_view where);
template <typename Record>
std::string encode_record(const Record& record);

}  // namespace anydelta
