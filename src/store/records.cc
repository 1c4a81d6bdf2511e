#include "store/records.h"

#include <algorithm>
#include <array>

#include "base/hash.h"

namespace anydelta {
namespace {

constexpr std::array<std::string_view, 6> kKindNames{"", "full", "delta", "repair", "baseline", "rollback"};

template <typename Visit>
void visit_fields(FeedRecord& feed, const Visit& visit) {
  visit("name", feed.name);
  visit("id", feed.id);
  visit("active_request", feed.active_request);
  visit("rows", feed.rows);
  visit("layout", feed.layout);
  visit("segments", feed.segments);
  visit("state", feed.state);
  visit("expired_through", feed.expired_through);
  visit("remote", feed.remote);
  visit("retired", feed.retired);
  visit("retired_without_table", feed.retired_as_gone);
  visit("erasures", feed.erasures);
  visit("erased_through", feed.erased_through);
  visit("table", feed.table);
  visit("pattern", feed.pattern);
}

template <typename Visit>
void visit_fields(Request& request, const Visit& visit) {
  visit("number", request.number);
  visit("uuid", request.uuid);
  visit("status", request.status);
  visit("kind", request.kind);
  visit("reason", request.reason);
  visit("routine", request.routine);
  visit("selection", request.selection);
  visit("notes", request.notes);
  visit("error", request.error);
  visit("exit", request.exit);
  visit("started", request.started);
  visit("finished", request.finished);
  visit("read", request.counts.read);
  visit("inserted", request.counts.inserted);
  visit("updated", request.counts.updated);
  visit("deleted", request.counts.deleted);
  visit("layout", request.layout);
  visit("missed", request.missed);
  visit("refused_deletes", request.stop.counts.deleted);
  visit("refused_inserts", request.stop.counts.inserted);
  visit("refused_updates", request.stop.counts.updated);
  visit("refused_log", request.stop.log.file);
  visit("refused_log_changes", request.stop.log.changes);
  visit("refused_digest", request.stop.digest);
  visit("refused_asked_for_full", request.stop.asked_for_full);
  visit("refused_under_approval", request.stop.under_approval);
  visit("unresolved", request.unresolved);
  visit("log", request.log.file);
  visit("log_changes", request.log.changes);
  visit("log_rows_only", request.log.rows_only);
  visit("inbound", request.inbound);
  visit("scope", request.scope.reach);
  visit("scope_where", request.scope.where);
  visit("scope_buckets", request.scope.buckets);
  visit("scope_bucket_count", request.scope.bucket_count);
  visit("scope_identities", request.scope.identities);
  visit("state", request.state);
  visit("state_patches", request.state_patches);
  visit("state_base", request.state_base);
  visit("ordered", request.ordered);
  visit("in_sequence", request.in_sequence);
  visit("repeated_rows", request.repeated_rows);
  visit("adopted_targets", request.adopted_targets);
}

template <typename Visit>
void visit_fields(TargetRecord& target, const Visit& visit) {
  visit("name", target.name);
  visit("feed", target.feed);
  visit("position", target.position);
  visit("loading", target.loading);
  visit("delivered", target.delivered);
  visit("late_by", target.late_by);
  visit("late_until", target.late_until);
  visit("expired", target.expired);
  visit("place", target.place);
  visit("error", target.error);
  visit("differences", target.differences);
  visit("erasures", target.erasures);
  visit("erased_at", target.erased_at);
}

template <typename Visit>
void visit_fields(ErasureRecord& erasure, const Visit& visit) {
  visit("number", erasure.number);
  visit("time", erasure.time);
  visit("keys", erasure.keys);
  visit("file", erasure.file);
  visit("through", erasure.through);
  visit("reached", erasure.reached);
  visit("versions", erasure.versions);
  visit("stage", erasure.stage);
}

template <typename Scalar>
  requires std::is_scalar_v<Scalar>
std::string to_bytes(Scalar value) {
  std::string out;
  append_varint(out, static_cast<uint64_t>(value));
  return out;
}
std::string to_bytes(const std::string& text) { return text; }
std::string to_bytes(const Names& names) { return pack_strings(names); }
std::string to_bytes(const StringMap& map) { return pack_map(map); }
std::string to_bytes(const Layout& layout) { return layout.serialize(); }
std::string to_bytes(const std::vector<FileId>& ids) {
  std::string out;
  for (const FileId id : ids) append_varint(out, id);
  return out;
}
std::string to_bytes(const std::vector<ErasureRecord>& erasures) {
  Names records;
  for (ErasureRecord erasure : erasures)
    visit_fields(erasure, [&record = records.emplace_back()](const char*, auto value) { record += to_bytes(value); });
  return pack_strings(records);
}
std::string to_bytes(const FeedState& state) { return state.serialize(); }
std::string to_bytes(Request::Kind kind) { return std::string(kind_name(kind)); }

template <typename Scalar>
  requires std::is_scalar_v<Scalar>
void from_bytes(std::string_view bytes, Scalar& value) {
  value = static_cast<Scalar>(take_varint(bytes));
}
void from_bytes(std::string_view bytes, std::string& text) { text = bytes; }
void from_bytes(std::string_view bytes, Names& names) { names = unpack_strings(bytes); }
void from_bytes(std::string_view bytes, StringMap& map) { map = unpack_map(bytes); }
void from_bytes(std::string_view bytes, Layout& layout) { layout = Layout::deserialize(bytes); }
void from_bytes(std::string_view bytes, std::vector<FileId>& ids) {
  while (!bytes.empty()) ids.push_back(take_varint(bytes));
}
void from_bytes(std::string_view bytes, std::vector<ErasureRecord>& erasures) {
  for (const std::string& record : unpack_strings(bytes)) {
    std::string_view rest = record;
    visit_fields(erasures.emplace_back(),
                 [&]<typename Scalar>(const char*, Scalar& value) { value = static_cast<Scalar>(take_varint(rest)); });
  }
}
void from_bytes(std::string_view bytes, FeedState& state) { state = FeedState::deserialize(bytes); }
void from_bytes(std::string_view bytes, Request::Kind& kind) {
  kind = static_cast<Request::Kind>((std::ranges::find(kKindNames, bytes) - kKindNames.begin()) % kKindNames.size());
}

}  // namespace

bool FeedRecord::has_unfinished_erasure() const {
  return std::ranges::any_of(erasures, [](const auto& one) { return one.stage != ErasureRecord::Stage::finished; });
}

FeedRecord FeedRecord::after(const Request& request) const {
  FeedRecord next = *this;
  next.active_request = request.number;
  next.layout = request.layout;
  next.state = request.state;
  return next;
}

std::string_view kind_name(Request::Kind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::string_view status_name(Request::Status status) {
  constexpr std::array<std::string_view, 4> names{"running", "staged", "green", "red"};
  return names.at(static_cast<size_t>(status));
}

template <typename Record>
std::string encode_record(const Record& record) {
  Record copy = record;
  StringMap fields;
  visit_fields(copy, [&](const char* name, const auto& value) { fields[name] = to_bytes(value); });
  const std::string body = pack_map(fields);
  return cat(bytes_of(hash64(body)), body);
}

template <typename Record>
Record decode_record(std::string_view bytes, std::string_view where) {
  const std::string_view checksum = take_bytes(bytes, sizeof(uint64_t));
  if (checksum != bytes_of(hash64(bytes))) throw_damaged(where, "a record fails its checksum");
  const StringMap fields = unpack_map(bytes);
  Record record;
  visit_fields(record, [&](const char* name, auto& value) {
    if (const auto found = fields.find(name); found != fields.end()) from_bytes(found->second, value);
  });
  if constexpr (std::is_same_v<Record, Request>) {
    if (record.status > Request::Status::red) throw_damaged(where, "a request has no known status");
    // The first release told this by the words.
    if (!fields.contains("routine"))
      record.routine = record.reason == "the method is snapshot" || record.reason == "the image lies in the cluster";
  }
  return record;
}

template std::string encode_record(const FeedRecord&);
template std::string encode_record(const Request&);
template std::string encode_record(const TargetRecord&);
template FeedRecord decode_record(std::string_view, std::string_view);
template Request decode_record(std::string_view, std::string_view);
template TargetRecord decode_record(std::string_view, std::string_view);

}  // namespace anydelta
