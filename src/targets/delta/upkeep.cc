#include "targets/delta/upkeep.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "targets/delta/deletion_vector.h"

namespace anydelta {
namespace {

/// A file is rewritten once one row in so many is deleted.
constexpr int64_t kRowsPerDeadRow = 5;

bool is_mostly_dead(const DataFile& file) { return file.dead_rows() * kRowsPerDeadRow >= file.records; }

std::string name_of_file(const std::string& path) { return path.substr(path.rfind('/') + 1); }

/// A file joins smaller ones only if it is not much larger than they are together, so a row is rewritten only a few
/// times on its way into a full file.
size_t count_worth_merging(const std::vector<const DataFile*>& smallest_first, const DeltaLimits& limits) {
  size_t count = 0;
  int64_t rows = 0;
  for (size_t i = 0; i < smallest_first.size(); ++i) {
    const int64_t own = smallest_first[i]->live_rows();
    if (i > 0 && own <= std::max(2 * rows, limits.group_rows / 4)) count = i + 1;
    rows += own;
  }
  return count;
}

void add_paths(const DeltaLog& log, const DataFile& file, std::set<std::string>& paths) {
  paths.insert(log.path_of(file.path));
  if (file.vector && !vector_uri(*file.vector).empty()) paths.insert(log.path_of(vector_uri(*file.vector)));
}

std::set<std::string> needed_paths(const DeltaLog& log) {
  std::set<std::string> paths;
  for (const DataFiles* files : {&log.table().files, &log.table().tombstones}) {
    for (const auto& [key, file] : *files) add_paths(log, file, paths);
  }
  return paths;
}

bool is_side_file(const std::string& name) {
  return matches_pattern("deletion_vector_*.bin", name) || matches_pattern(".anydelta-*.tmp", name);
}

/// Whether it lies at the top, in the log or in a partition. Any other folder may hold another table.
bool is_in_own_folder(const DeltaLog& log, const std::string& path) {
  Names folders = split(path.substr(log.root().size() + 1), '/');
  folders.pop_back();
  return folders == Names{"_delta_log"} ||
         std::ranges::all_of(folders, [](const std::string& name) { return name.find('=') != std::string::npos; });
}

/// The name of a partition's folder holds its value.
void remove_with_empty_folders(const DeltaLog& log, const std::string& path) {
  remove_file(path);
  std::error_code not_empty;
  for (std::string folder = parent_directory(path);
       !is_remote(path) && folder.size() > log.root().size() && std::filesystem::remove(folder, not_empty);)
    folder = parent_directory(folder);
}

/// Other engines leave them, and so does a write that was given up.
void remove_empty_partitions(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (!entry.is_directory() || entry.is_symlink() || entry.path().filename().string().find('=') == std::string::npos)
      continue;
    remove_empty_partitions(entry.path());
    std::error_code not_empty;
    std::filesystem::remove(entry.path(), not_empty);
  }
}

}  // namespace

std::vector<Names> plan_compaction(const DataFiles& files, const DeltaLimits& limits, bool thorough) {
  std::vector<Names> sets;
  std::map<StringMap, std::vector<const DataFile*>> small;
  for (const auto& [path, file] : files) {
    if (file.records < 0) continue;
    const bool is_small = file.live_rows() < limits.file_rows / 2 && file.size < limits.file_bytes / 2;
    if (is_small && thorough) {
      small[file.partition].push_back(&file);
    } else if (is_mostly_dead(file) && (thorough || file.dead_rows() >= limits.group_rows / 4)) {
      sets.push_back({path});
    }
  }
  for (auto& [partition, candidates] : small) {
    std::ranges::stable_sort(candidates, {}, &DataFile::live_rows);
    const size_t count = count_worth_merging(candidates, limits);
    Names paths;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (i < count || is_mostly_dead(*candidates[i])) paths.push_back(candidates[i]->path);
    }
    std::ranges::sort(paths);
    if (!paths.empty()) sets.push_back(std::move(paths));
  }
  return sets;
}

void remove_old_versions(DeltaLog& log, Micros time, Micros now) {
  const std::set<std::string> known = needed_paths(log);
  const int64_t limit = (time / 1000) + 1;
  const bool forgot = log.forget_tombstones(limit, now / 1000);
  const std::set<std::string> needed = needed_paths(log);
  const Micros day_ago = system_time() - kDay;
  for (const FileStatus& file : list_files_below(log.root())) {
    if (needed.contains(file.path)) continue;
    // A file that was written for a version which exists without it can never be committed.
    const std::string name = name_of_file(file.path);
    const bool is_orphan = intended_version(name).value_or(INT64_MAX) <= log.table().number ||
                           (is_side_file(name) && file.modified / 1000 < day_ago);
    if (known.contains(file.path) || (is_orphan && file.modified / 1000 <= time && is_in_own_folder(log, file.path)))
      remove_with_empty_folders(log, file.path);
  }
  if (forgot) log.write_checkpoint();
  log.remove_replaced_by(limit, now / 1000);
}

void remove_all_but_newest_version(DeltaLog& log) {
  const std::set<std::string> known = needed_paths(log);
  log.forget_tombstones(INT64_MAX, 0);
  const std::set<std::string> needed = needed_paths(log);
  for (const FileStatus& file : list_files_below(log.root())) {
    const bool holds_rows = file.path.ends_with(".parquet") && !file.path.starts_with(log.root() + "/_delta_log/");
    // A change data feed that was once on has left rows there.
    const bool is_orphan = file.path.starts_with(log.root() + "/_change_data/") ||
                           ((holds_rows || is_side_file(name_of_file(file.path))) && is_in_own_folder(log, file.path));
    if (!needed.contains(file.path) && (known.contains(file.path) || is_orphan))
      remove_with_empty_folders(log, file.path);
  }
  if (!is_remote(log.root())) remove_empty_partitions(log.root());
  log.write_checkpoint();
  log.remove_before(log.table().number);
}

bool holds_foreign_files(const std::string& root) {
  return std::ranges::any_of(list_files_below(root), [](const FileStatus& file) {
    const std::string name = name_of_file(file.path);
    return !name.starts_with('_') && !name.starts_with('.') && !intended_version(name) && !is_side_file(name);
  });
}

}  // namespace anydelta
