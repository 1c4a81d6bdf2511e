#include "world.h"

#include <algorithm>
#include <fstream>

#include "rows/calendar.h"

namespace simulation {

using anydelta::join;
using anydelta::kMinute;

World::World(std::string home, Dice& dice)
    : home_(std::move(home)),
      dice_(dice),
      method_(dice.pick<std::string>(
          {"snapshot", "timestamp", "day", "counter", "changes", "checksum", "pushdown", "change_table"})),
      in_database_(method_ != "changes" && (dice.one_in(2) || (method_ != "snapshot" && !has_pointer()))),
      keyed_(has_pointer() || method_ == "changes" || !dice.one_in(3)) {
  toml_ =
      "store = 'disk/store'\n[connections.source]\nurl = 'sqlite:disk/source.db'\n[connections.target]\nurl = "
      "'sqlite:disk/target.db'\n[feeds.f]\nsource = ";
  toml_ += method_ == "changes" ? "{ file = 'in-*.csv', pick = 'each' }"
           : in_database_       ? "{ connection = 'source', table = 't' }"
                                : "{ file = 'in.csv' }";
  toml_ += cat("\nkey = ", keyed_ ? "['id']" : "[]", "\nmeasures = ['amount']\ntypes = { amount = 'int' }\nkeep = ");
  toml_ += dice.pick<std::string>({"'0s'", "'3h'", "'7d'"});
  toml_ += cat("\nkeep_inbound = ", dice.one_in(5) ? "true" : "false", "\n[feeds.f.delta]\nmethod = '", method_, "'\n");
  if (has_pointer()) toml_ += method_ == "counter" ? "fields = ['n']\nsafety_lower = 5\n" : "fields = ['at']\n";
  if (method_ == "changes") toml_ += "mode_field = '_op'\n";
  Names modes{"mirror", "additive", "history", "directory"};
  if (keyed_) modes.insert(modes.end(), {"upsert", "scd2"});
  for (int count = dice.one_in(4) ? 2 : 1; count > 0; --count) {
    const std::string mode = dice.pick(modes);
    std::erase(modes, mode);
    toml_ += cat("[targets.", mode, "]\nfeed = 'f'\n");
    toml_ += mode == "directory" ? "directory = 'disk/out'\nformat = 'csv'\n"
                                 : cat("connection = 'target'\ntable = '", mode, "'\nmode = '", mode, "'\n");
    if (mode == "additive") toml_ += "group_by = ['grp']\n";
  }
  std::ofstream(home_ + "/anydelta.toml") << toml_;
  if (in_database_) pending_ = "create table t (id text, grp text, amount integer, at text, n integer);";
  for (int64_t count = dice.below(12); count > 0; --count) edit_row();
  publish();
}

/// A late commit carries a stamp or a number that was drawn a while ago, but within the safety interval.
Record World::new_row() {
  const bool late = dice_.one_in(3);
  Record row{{"id", cat(dice_.below(keyed_ ? 14 : 3))}};
  if (!dice_.one_in(4)) row["grp"] = dice_.pick<std::string>({"a", "A"});
  if (!dice_.one_in(4)) row["amount"] = cat(dice_.below(3) - 1);
  if (has_pointer()) {
    row["at"] = anydelta::timestamp_text(now_ - (late ? dice_.below(30) * kMinute : 0));
    row["n"] = cat(late ? counter_ - dice_.below(5) : ++counter_);
  }
  for (size_t i = 5; i < columns_.size(); ++i) {
    if (dice_.one_in(2)) row[columns_[i]] = "y";
  }
  return row;
}

std::string World::line(const Record& row) const {
  Names cells;
  for (const std::string& column : columns_) {
    const std::string value = cell(row, column);
    cells.push_back(!in_database_ ? value : value.empty() ? "null" : anydelta::enclose(value, '\''));
  }
  return join(cells, ",");
}

void World::log(char operation, const Record& row) {
  if (!in_database_) {
    pending_ += cat(operation, ',', line(row), '\n');
  } else if (operation == 'I') {
    pending_ += cat("insert into t values (", line(row), ");");
  } else if (operation == 'U') {
    pending_ += cat("update t set (", join(columns_), ") = (", line(row), ") where id = '", row.at("id"), "';");
  } else {
    pending_ += cat("delete from t where rowid = (select min(rowid) from t where (", join(columns_), ") is (",
                    line(row), "));");
  }
}

void World::edit_row() {
  const Record row = new_row();
  const auto old = std::ranges::find_if(rows_, [&](const Record& other) { return other.at("id") == row.at("id"); });
  const bool replaces = keyed_ && old != rows_.end();
  if (old != rows_.end() && dice_.one_in(3)) {
    log('D', rows_.extract(old).value());
    return;
  }
  if (replaces) rows_.erase(old);
  log(replaces ? 'U' : 'I', *rows_.insert(row));
}

/// A new column comes with a value in every row, and no stamp says so.
void World::edit_columns() {
  // A file of changes tells nothing about rows that it lacks, and a pointer on a file notices a lost column one run
  // late. A keyless table's triggers name every column.
  const bool drops =
      columns_.size() > 5 && (in_database_ ? keyed_ || method_ != "change_table" : method_ == "snapshot");
  const std::string column = drops ? columns_.back() : cat('x', ++added_columns_);
  drops ? columns_.pop_back() : columns_.push_back(column);
  if (in_database_)
    pending_ += cat("alter table t ", drops ? "drop " : "add ", column, drops ? ";" : " text default 'x';");
  if (method_ == "changes") return;
  Bag edited;
  for (Record row : rows_) {
    drops ? void(row.erase(column)) : void(row[column] = "x");
    edited.insert(row);
  }
  rows_ = edited;
}

void World::publish() {
  if (in_database_) {
    const anydelta::Sqlite database(home_ + "/disk/source.db", anydelta::Sqlite::Access::create, 0);
    database.execute(cat("pragma synchronous = extra; begin;", pending_, "commit"));
  } else if (method_ == "changes") {
    const std::string name = cat("in-", 100 + files_.size(), ".csv");
    std::ofstream(cat(home_, '/', name)) << "_op," << join(columns_, ",") << '\n' << pending_;
    files_[name] = rows_;
  } else {
    Names lines;
    for (const Record& row : rows_) lines.insert(dice_.one_in(4) ? lines.begin() : lines.end(), line(row));
    std::ofstream(home_ + "/in.csv") << join(columns_, ",") << '\n' << join(lines, "\n");
  }
  pending_.clear();
}

void World::move_on() {
  now_ += dice_.pick<int64_t>({1, 20, 90, 2000}) * kMinute;
  if (dice_.one_in(5)) return;
  if (dice_.one_in(8)) edit_columns();
  for (int64_t count = 1 + dice_.below(dice_.one_in(6) ? 20 : 4); count > 0; --count) edit_row();
  publish();
}

}  // namespace simulation
