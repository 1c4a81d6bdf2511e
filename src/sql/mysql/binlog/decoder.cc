#include "sql/mysql/binlog/decoder.h"

#include <algorithm>
#include <array>
#include <utility>

namespace anydelta::binlog {
namespace {

/// Of all XA transactions that wait for their commit.
constexpr size_t kMostHeldBytes = size_t{64} << 20U;
/// A table gets a new number whenever the server opens it anew.
constexpr size_t kMostMappedTables = 4096;

bool prepares_xa(const BinlogEvent& mariadb_gtid) {
  EventBytes bytes(mariadb_gtid.body);
  bytes.take(12);  // The sequence number and the domain.
  return (bytes.byte() & 0x40U) != 0;
}

bool changes_no_rows(EventType type) {
  using enum EventType;
  // Those that go with a statement are followed by it.
  static constexpr std::array types{stop,       rotate,         format_description,  integer_variable, random_seed,
                                    begin_load, user_variable,  append_block,        delete_file,      ignorable,
                                    rows_query, previous_gtids, transaction_context, view_change,      annotate_rows,
                                    checkpoint, gtid_list,      start_encryption};
  return std::ranges::find(types, type) != types.end();
}

bool suits(const TableDefinition& table, const std::vector<StoredColumn>& stored) {
  // Hidden columns for indexes may follow.
  if (stored.size() < table.columns.size()) return false;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (!table.columns[i].suits(stored[i])) return false;
  }
  return true;
}

}  // namespace

uint64_t order_of_file(std::string_view name) {
  const int64_t number = parse_integer(name.substr(name.rfind('.') + 1)).value_or(-1);
  if (number < 0 || number >= (int64_t{1} << (63 - kOffsetBits)))
    throw Undecodable(cat("the name of the binlog's file ", shown(name), " does not end in a number below 8,388,608"));
  return static_cast<uint64_t>(number) << kOffsetBits;
}

BinlogDecoder::BinlogDecoder(Tables tables, bool ignores_case, uint64_t order)
    : tables_(std::move(tables)), ignores_case_(ignores_case), order_(order) {
  const auto interest_in = [&](const TableName& name) -> Interest& {
    return interests_[key_of(name.schema.at(0), name.table)];
  };
  for (size_t i = 0; i < tables_.size(); ++i) {
    interest_in(tables_[i]->name).readers.push_back(i);
    for (const CascadeSource& source : tables_[i]->cascades)
      interest_in(source.table).children.emplace_back(i, &source);
  }
}

std::string BinlogDecoder::key_of(std::string_view schema, std::string_view table) const {
  const std::string key = cat(schema, '\0', table);
  return ignores_case_ ? lower(key) : key;
}

void BinlogDecoder::take(std::string_view bytes, LogSink& sink) {
  // The server changes a format description on its way, and does not always mend the checksum.
  const std::optional<bool> announced = announced_checksums(bytes);
  const BinlogEvent event = parse_event(bytes, has_checksums_ && !announced);
  has_checksums_ = announced.value_or(has_checksums_);
  if (event.type == EventType::heartbeat || event.type == EventType::heartbeat_v2) return;
  sink_ = &sink;
  event_order_ = order_;
  advance(event);
  dispatch(event);
}

void BinlogDecoder::advance(const BinlogEvent& event) {
  if (event.type == EventType::rotate) {
    EventBytes bytes(event.body);
    const uint64_t offset = offset_in_file(bytes.number(8));
    order_ = order_of_file(bytes.rest()) + offset;
  } else if (event.end != 0 && !event.is_artificial()) {
    // A large transaction makes a file longer than 32 bits can say. What describes a file is sent from its start.
    const uint32_t step = event.end - static_cast<uint32_t>(order_);
    if (step <= INT32_MAX && event.type != EventType::format_description && event.type != EventType::start_encryption)
      order_ += step;
  }
}

void BinlogDecoder::dispatch(const BinlogEvent& event) {
  using enum EventType;
  switch (event.type) {
    case table_map:
      return map_table(event);
    case gtid:
    case anonymous_gtid:
    case tagged_gtid:
    case xid:
      return start_transaction();
    case mariadb_gtid:
      start_transaction();
      if (prepares_xa(event)) preparing_ = Prepared();
      return;
    case query:
    case compressed_query: {
      const QueryEvent logged = parse_query(event, unpacked_);
      // Most are this one.
      if (logged.statement != "BEGIN") take_statement({logged.schema, logged.statement});
      return;
    }
    case xa_prepare: {
      if (!preparing_) throw_damaged("the end of an XA transaction without its start");
      const bool in_one_phase = EventBytes(event.body).byte() != 0;
      prepared_[xid_] = std::move(*preparing_);
      preparing_.reset();
      if (in_one_phase) end_prepared(xid_, true);
      return;
    }
    case transaction_payload:
      return unpack_transaction(event, [&](const BinlogEvent& inner) { dispatch(inner); });
    case execute_load:
      return doubt_all("a session logged LOAD DATA as a statement, without its rows");
    case incident:
      return doubt_all("the server noted that changes are missing from the binlog");
    default:
      if (holds_rows(event.type)) return take_rows(event);
      if (!changes_no_rows(event.type) && !event.is_ignorable())
        doubt_all(cat("the binlog has an event of the unknown type ", static_cast<unsigned>(event.type)));
  }
}

void BinlogDecoder::start_transaction() {
  if (preparing_) held_bytes_ -= preparing_->bytes;
  preparing_.reset();
  announced_ = false;
  doubted_.clear();
  touched_.clear();
  if (mapped_.size() > kMostMappedTables) mapped_.clear();
}

void BinlogDecoder::map_table(const BinlogEvent& event) {
  MappedTable& mapped = mapped_[table_number_of(event)];
  if (mapped.body == event.body) return;
  const TableMap map = parse_table_map(event);
  mapped = {.body = std::string(event.body)};
  const auto found = interests_.find(key_of(map.schema, map.table));
  if (found == interests_.end()) return;
  mapped.interest = &found->second;
  try {
    mapped.stored = parse_stored_columns(map.columns);
  } catch (const Undecodable& error) {
    mapped.flaw = error.what();
    return;
  }
  for (const size_t reader : mapped.interest->readers) {
    if (!suits(*tables_[reader], mapped.stored)) mapped.flaw = "the binlog has other columns than the table has now";
  }
}

void BinlogDecoder::take_rows(const BinlogEvent& event) {
  const auto found = mapped_.find(table_number_of(event));
  if (found == mapped_.end()) {
    // A statement may end with an event that has this number and no rows.
    if (table_number_of(event) % (1U << 24U) != 0xFF'FFFF) doubt_all("the binlog has rows without their table map");
    return;
  }
  const MappedTable& mapped = found->second;
  if (mapped.interest == nullptr) return;
  if (std::ranges::find(touched_, mapped.interest) == touched_.end()) touched_.push_back(mapped.interest);
  if (!mapped.flaw.empty()) return doubt(*mapped.interest, mapped.flaw);
  if (preparing_) return hold_back(event, mapped);
  try {
    hand_on(parse_rows(event, unpacked_), mapped);
  } catch (const Undecodable& error) {
    doubt(*mapped.interest, error.what());
  }
}

void BinlogDecoder::hand_on(const RowsEvent& rows, const MappedTable& mapped) {
  for (const auto& [child, source] : mapped.interest->children) {
    if (doubted_.contains(child) || !cascades(rows, mapped, *source)) continue;
    doubt(child, cat("a foreign key may have passed on a change of ", printable(source->table.table),
                     ", which the binlog does not show"));
  }
  for (const size_t reader : mapped.interest->readers) {
    if (doubted_.contains(reader)) continue;
    announce();
    for (images_.start(rows, mapped.stored); images_.next();) {
      images_.spell(*tables_[reader]);
      sink_->change(reader, images_.before(), images_.after());
    }
  }
}

bool BinlogDecoder::cascades(const RowsEvent& rows, const MappedTable& mapped, const CascadeSource& source) {
  if (!rows.has_after) return source.by_delete;
  if (rows.has_before && source.by_any_update) return true;
  if (!rows.has_before || source.by_update.empty()) return false;
  for (images_.start(rows, mapped.stored); images_.next();) {
    if (std::ranges::any_of(source.by_update, [&](size_t column) { return images_.updates(column); })) return true;
  }
  return false;
}

void BinlogDecoder::take_statement(const LoggedStatement& statement) {
  using enum LoggedStatement::Effect;
  switch (statement.effect()) {
    case none:
      return;
    case rollback:
      for (const Interest* interest : touched_) doubt(*interest, "a transaction took back rows that it had logged");
      return;
    case xa_start:
      if (!preparing_) preparing_ = Prepared();
      return;
    case xa_end:
      xid_ = statement.xid();
      return;
    case xa_commit:
    case xa_rollback:
      return end_prepared(statement.xid(), statement.effect() == xa_commit);
    case any_table:
      return doubt_all(cat("a session logged ", statement.verb(), " as a statement, without its rows"));
    case named_tables:
      break;
  }
  const auto is_named = [&](const TableName& name) { return statement.may_name(name.schema.at(0), name.table); };
  for (size_t i = 0; i < tables_.size(); ++i) {
    if (is_named(tables_[i]->name)) {
      doubt(i, cat("the binlog shows ", statement.verb(), " for the table"));
    } else if (std::ranges::any_of(tables_[i]->cascades, is_named, &CascadeSource::table)) {
      doubt(i, cat("the binlog shows ", statement.verb(), " for a table on which its foreign keys depend"));
    }
  }
}

void BinlogDecoder::hold_back(const BinlogEvent& rows, const MappedTable& mapped) {
  const size_t bytes = mapped.body.size() + rows.body.size();
  if (held_bytes_ + bytes > kMostHeldBytes) return doubt(*mapped.interest, "an XA transaction was too large to hold");
  Prepared& held = preparing_.value();
  held.events.emplace_back(EventType::table_map, mapped.body);
  held.events.emplace_back(rows.type, rows.body);
  held.bytes += bytes;
  held_bytes_ += bytes;
}

void BinlogDecoder::end_prepared(const std::string& xid, bool commits) {
  const auto node = prepared_.extract(xid);
  if (node.empty()) {
    if (commits) doubt_all("an XA transaction was committed that had been prepared before the last read");
    return;
  }
  held_bytes_ -= node.mapped().bytes;
  if (!commits) return;
  for (const auto& [table, why] : node.mapped().doubts) doubt(table, why);
  for (const auto& [type, body] : node.mapped().events) dispatch({.type = type, .body = body});
}

void BinlogDecoder::announce() {
  if (!std::exchange(announced_, true)) sink_->begin(event_order_);
}

void BinlogDecoder::doubt(size_t table, const std::string& why) {
  if (preparing_) {
    preparing_->doubts.emplace(table, why);
  } else if (doubted_.insert(table).second) {
    announce();
    sink_->doubt(table, why);
  }
}

void BinlogDecoder::doubt(const Interest& interest, const std::string& why) {
  for (const size_t reader : interest.readers) doubt(reader, why);
  for (const auto& [child, source] : interest.children) doubt(child, why);
}

void BinlogDecoder::doubt_all(const std::string& why) {
  // What is not understood may stand outside any transaction, so it must not pass for a part of the last one.
  if (!preparing_) {
    announced_ = false;
    doubted_.clear();
  }
  for (size_t i = 0; i < tables_.size(); ++i) doubt(i, why);
}

}  // namespace anydelta::binlog
