#include "erasure_model.h"

#include "base/disk.h"
#include "faulty_disk.h"
#include "sql/registry.h"
#include "target_rows.h"
#include "targets/modes/mode.h"

namespace simulation {
namespace {

bool is_among(const std::set<std::string>& ids, const std::string& id) { return ids.empty() || ids.contains(id); }

/// Each row that a target holds, current or not.
std::vector<Record> all_rows_of(const anydelta::TargetSettings& target) {
  if (target.kind->has_versions) return rows_in_lake(target.place);
  if (!target.connection) return target.name == "directory" ? rows_in_directory(target.place) : std::vector<Record>();
  if (target.mode->holds_sums) return {};
  const anydelta::Sqlite database(anydelta::database_file(*target.connection).value(),
                                  anydelta::Sqlite::Access::existing, 0);
  return select(database, "select * from " + target.place);
}

}  // namespace

void ErasureModel::expect(std::set<std::string> ids) { asked_ = std::move(ids); }

Bag ErasureModel::spared(Bag rows, int64_t request) const {
  if (request < through_) std::erase_if(rows, [&](const Record& row) { return ever_erased_.contains(row.at("id")); });
  return rows;
}

void ErasureModel::check_store(const anydelta::FeedView& view, const std::set<std::string>& ids) const {
  const anydelta::Schema& columns = view.feed().layout.columns;
  const size_t id = anydelta::require_column(columns, "id", "the model");
  std::set<std::string> listed;
  std::set<std::string> inserted;
  for (const anydelta::Request& request : view.requests(0)) {
    for (const anydelta::FileId file : {request.log.file, request.inbound})
      listed.insert(anydelta::DataFolder::stem(file));
    anydelta::LogReader(view.data_folder(), request.log, columns).play([&](const anydelta::Change& change) {
      const std::string key(change.latest()[id].value());
      require(!is_among(ids, key) || (change.before.empty() && inserted.insert(key).second), "erase: request ",
              request.number, " still has the past of ", key);
      return true;
    });
  }
  const anydelta::Image image = view.image();
  anydelta::Segment::Cursor cursor;
  anydelta::Row row;
  for (anydelta::RowId at = 0; at < image.end(); ++at) {
    anydelta::unpack_row(image.row(at, cursor), columns, row);
    require(!image.dead()[at] || !is_among(ids, std::string(row[id].value())), "erase: the image has a dead row of it");
  }
  for (const anydelta::FileId file : view.feed().segments) listed.insert(anydelta::DataFolder::stem(file));
  // Later commands that fail leave files of their own.
  if (view.requests(view.feed().active_request).empty() && !view.feed().has_unfinished_erasure() && is_fresh_) {
    for (const std::string& name : anydelta::local_disk().list(view.data_folder().directory)) {
      require(name.ends_with(".lock") || listed.contains(name.substr(0, name.find('.'))),
              "erase: an old file is still there");
    }
  }
}

void ErasureModel::check(const anydelta::FeedView& view) {
  const auto& erasures = view.feed().erasures;
  may_reload_ =
      std::ranges::any_of(erasures, [](const auto& one) { return one.is_of_all_keys() && one.needs_targets(); });
  is_fresh_ = erasures.size() > recorded_.size();
  // A power cut may take back a record that nobody was told of.
  recorded_.resize(erasures.size(), asked_);
  for (const anydelta::ErasureRecord& erasure : erasures) {
    const std::set<std::string>& ids = recorded_.at(erasure.number - 1);
    ever_erased_.insert(ids.begin(), ids.end());
    through_ = std::max(through_, erasure.through);
    if (erasure.stage != anydelta::ErasureRecord::Stage::finished || erasure.through != view.feed().active_request ||
        erasure.through == 0)
      continue;
    check_store(view, ids);
    for (const anydelta::TargetSettings& target : project_.targets_of("f")) {
      if (position_of(target) == 0) continue;
      std::set<std::string> seen;
      for (const Record& row : all_rows_of(target)) {
        const bool is_past = row.contains("_valid_to") || cell(row, "_change_type") == "D" || cell(row, "_op") == "D";
        const bool repeats = view.feed().layout.keyed() && !seen.insert(row.at("id")).second;
        require(!is_among(ids, row.at("id")) || !(is_past || repeats), "erase: ", target.name,
                " still has the past of ", row.at("id"));
      }
    }
  }
}

}  // namespace simulation
