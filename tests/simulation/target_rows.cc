#include "target_rows.h"

#include <algorithm>

#include "base/disk.h"
#include "faulty_disk.h"
#include "output/manifest.h"
#include "sql/registry.h"
#include "targets/delta/columns.h"
#include "targets/delta/data_reader.h"
#include "targets/delta/ownership.h"

namespace simulation {
namespace {

using anydelta::parse_integer;
using anydelta::split;

Record plain(Record row) {
  for (auto& [column, value] : row) {
    if (column == "amount" || column == "sum") value = plain_number(value);
  }
  std::erase_if(row, [](const auto& member) { return member.first.starts_with('_'); });
  return row;
}

Bag replay(const std::vector<Record>& changes) {
  Bag rows;
  std::set<std::pair<std::string, std::string>> seen;
  for (const Record& change : changes) {
    require(seen.emplace(change.at("_request"), change.at("_seq")).second, "promise 4: a change came twice",
            describe({change}));
    if (change.at("_op") == "D") {
      take(rows, plain(change), "promise 4: a history deletes a row that it never had");
      continue;
    }
    const auto same_key = [&](const Record& row) { return row.at("id") == change.at("id"); };
    if (change.at("_op") == "U")
      require(std::erase_if(rows, same_key) == 1, "promise 4: an update of no row", describe({change}));
    rows.insert(plain(change));
  }
  return rows;
}

int64_t manifest_position(const std::string& directory) {
  if (!anydelta::path_exists(directory + "/_manifest.json")) return 0;
  const std::string manifest = read_file(directory + "/_manifest.json");
  const size_t mark = manifest.find("\"request\":");
  require(mark != std::string::npos && manifest.ends_with("}\n"), "promise 4: the manifest is torn");
  return std::stoll(manifest.substr(mark + 10));
}

TargetState read_lake(const anydelta::TargetSettings& target) {
  const auto at = anydelta::stored_position(anydelta::DeltaLog(target.place).table());
  if (!at) return {};
  std::vector<Record> rows = rows_in_lake(target.place);
  TargetState state{.position = at->request};
  for (const Record& row : rows) {
    if (!row.contains("_valid_to")) state.rows.insert(plain(row));
  }
  if (!target.mode->is_log) return state;
  std::ranges::sort(rows, {}, [](const Record& row) {
    return std::pair(std::stoll(row.at("_request")), std::stoll(row.at("_seq")));
  });
  return {.position = at->request, .rows = replay(rows)};
}

}  // namespace

std::vector<Record> rows_in_directory(const std::string& directory) {
  const int64_t position = manifest_position(directory);
  if (position == 0) return {};
  Names files = anydelta::local_disk().list(directory);
  std::ranges::sort(files);
  std::vector<Record> changes;
  for (const std::string& name : files) {
    if (!name.starts_with("f-") || std::stoll(name.substr(2)) > position) continue;
    const Names lines = split(read_file(cat(directory, '/', name)), '\n');
    require(lines.size() > 1 && lines.back().empty(), "promise 4: ", name, " is torn");
    const Names columns = split(lines.front(), ',');
    for (size_t line = 1; line + 1 < lines.size(); ++line) {
      const Names cells = split(lines[line], ',');
      Record& row = changes.emplace_back();
      for (size_t i = 0; i < columns.size(); ++i) put(row, columns[i], cells.at(i));
    }
  }
  return changes;
}

bool is_being_erased(const anydelta::TargetSettings& target) {
  return !target.connection && !anydelta::Manifest::read(target.place).value_or(anydelta::Manifest()).erasing.empty();
}

Bag summed(const Bag& rows) {
  std::map<std::string, std::pair<int64_t, int64_t>> groups;
  for (const Record& row : rows) {
    auto& [count, sum] = groups[cell(row, "grp")];
    ++count;
    sum += parse_integer(cell(row, "amount")).value_or(0);
  }
  Bag sums;
  for (const auto& [group, totals] : groups)
    sums.insert({{"grp", '=' + group}, {"count", cat(totals.first)}, {"sum", cat(totals.second)}});
  return sums;
}

std::vector<Record> rows_in_lake(const std::string& directory) {
  const anydelta::DeltaLog log(directory);
  const anydelta::Schema columns = anydelta::held_columns(log.table().metadata);
  std::vector<Record> rows;
  anydelta::for_each_row(*anydelta::read_table_rows(log, columns, std::nullopt),
                         [&](anydelta::Cells cells) { rows.push_back(record_of(cells, columns)); });
  return rows;
}

int64_t position_of(const anydelta::TargetSettings& target) {
  return target.connection || target.kind->has_versions ? read_target(target).position
                                                        : manifest_position(target.place);
}

TargetState read_target(const anydelta::TargetSettings& target) {
  if (target.kind->has_versions) return read_lake(target);
  if (!target.connection)
    return {.position = manifest_position(target.place), .rows = replay(rows_in_directory(target.place))};
  const std::string path = anydelta::database_file(*target.connection).value();
  if (!anydelta::path_exists(path)) return {};
  const anydelta::Sqlite database(path, anydelta::Sqlite::Access::existing, 0);
  if (database.integer(cat("select count(*) from sqlite_master where name = '", target.place, '\'')) == 0) return {};
  TargetState state{.position = database.integer(
                        cat("select request from anydelta_positions where table_name = '", target.place, '\''))};
  const std::map<std::string_view, std::string> queries{
      {"mirror", "* from mirror"},
      {"upsert", "* from upsert where _change_type = 'A'"},
      {"scd2", "* from scd2 where _valid_to is null"},
      {"history", "* from history order by _request, _seq"},
      {"additive", "'=' || coalesce(grp, '') grp, _rows count, coalesce(amount, 0) sum from additive"}};
  const std::vector<Record> rows = select(database, "select " + queries.at(target.mode->name));
  for (const Record& row : rows) state.rows.insert(plain(row));
  if (target.mode->is_log) state.rows = replay(rows);
  require(state.position > 0 || rows.empty(), "promise 4: ", target.name, " has rows and no position");
  return state;
}

}  // namespace simulation
