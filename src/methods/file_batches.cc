#include "methods/file_batches.h"

#include "base/disk.h"
#include "methods/state.h"
#include "sources/file/file_source.h"

namespace anydelta {
namespace {

struct FilesState {
  /// The size and time that each file had when it was read.
  StringMap loaded;
  /// The same for the last of them that have gone since.
  StringMap archived;

  void fields(const auto& field) {
    field("files", loaded);
    field("archived_files", archived);
  }
};

constexpr size_t kRememberedArchived = 1000;

/// After an edit of the pattern, a file is known in its new folder, and one that no longer matches holds up no other.
void follow_pattern(StringMap& loaded, const std::string& pattern, const StringMap& present, LateFiles late) {
  const std::string folder = pattern.substr(0, pattern.rfind('/') + 1);
  if (is_glob(folder) || !is_glob(pattern)) return;
  for (const auto& [name, version] : StringMap(loaded)) {
    if (present.contains(name) || matches_pattern(pattern, name)) continue;
    loaded.erase(name);
    const std::string moved = folder + name.substr(name.rfind('/') + 1);
    const bool is_same_file = present.contains(moved) && present.at(moved) == version;
    if (is_same_file || (late == LateFiles::pass_over && matches_pattern(pattern, moved)))
      loaded.emplace(moved, version);
  }
}

/// Only the newest and those that are still there count as loaded, so the list does not grow for ever.
void forget_gone(FilesState& state, const SourceSettings& source, const StringMap& present, LateFiles late) {
  const std::string newest = state.loaded.empty() ? "" : state.loaded.rbegin()->first;
  std::erase_if(state.loaded, [&](const auto& file) {
    const std::string& name = file.first;
    if (name == newest || present.contains(name) || file_status(resolve_path(source.directory, name))) return false;
    if (late == LateFiles::read) state.archived[name] = file.second;
    return true;
  });
  while (state.archived.size() > kRememberedArchived) state.archived.erase(state.archived.begin());
}

/// An empty folder means nothing new, but one that has gone is a source that has gone. S3 has no folders to tell by.
void require_folder(const SourceSettings& source) {
  std::string folder = parent_directory(resolve_path(source.directory, source.file));
  if (is_remote(folder)) return;
  while (is_glob(folder)) folder = parent_directory(folder);
  if (!path_exists(folder))
    throw_fault("the folder ", printable(folder), " is gone. Bring it back, even if empty, or retire the feed");
}

}  // namespace

Batches in_turn(std::vector<Batch> batches) {
  return [batches = std::move(batches), next = size_t{0}]() mutable {
    return next < batches.size() ? std::optional(std::move(batches[next++])) : std::nullopt;
  };
}

Batch one_file(SourceSettings source, const std::string& name) {
  source.file = name;
  source.pick = Pick::all;
  return {.source = std::move(source), .name = name};
}

StringMap present_files(SourceSettings source) {
  source.pick = Pick::each;
  // Names follow the pattern, however the way to the project file is spelled.
  const bool relative = resolve_path(source.directory, source.file) != source.file;
  const std::string prefix = relative ? resolve_path(source.directory, "") : "";
  StringMap present;
  for (const FileStatus& file : ready_files(source))
    present[file.path.substr(file.path.starts_with(prefix) ? prefix.size() : 0)] = cat(file.size, ',', file.modified);
  return present;
}

std::vector<Batch> unread_files(const RunContext& run, const StringMap& present, LateFiles late) {
  const SourceSettings& source = run.feed.source;
  const auto state = std::make_shared<FilesState>(load_state<FilesState>(run.state));
  StringMap& loaded = state->loaded;
  if (present.empty() && !loaded.empty()) require_folder(source);
  follow_pattern(loaded, source.file, present, late);
  forget_gone(*state, source, present, late);
  const std::string newest = loaded.empty() ? "" : loaded.rbegin()->first;
  const bool awaits_edit = run.settings_edited && late == LateFiles::pass_over && !newest.empty();
  const bool newest_again =
      (run.asked_for_full || run.repairs || awaits_edit) && !present.empty() && present.rbegin()->first == newest;
  if (awaits_edit && (present.empty() || present.rbegin()->first < newest))
    run.warnings.push_back(cat("the edited settings wait for the next file, since ", printable(newest), " is gone"));
  std::vector<Batch> batches;
  for (const auto& [name, version] : present) {
    const bool known = loaded.contains(name);
    if (known && loaded[name] == version && !(newest_again && name == newest)) continue;
    if (!known && state->archived.contains(name) && state->archived[name] == version) continue;
    if (name < newest && (known || late == LateFiles::pass_over)) {
      run.warnings.push_back(cat(printable(name), known ? " was modified" : " is new", ", but sorts before ",
                                 printable(newest),
                                 ", which is loaded, so it is passed over. Remove it, or give it a later name"));
      continue;
    }
    // A repair takes only some rows of the last file, so the next run must still find every file new.
    if (run.repairs) batches.clear();
    Batch& batch = batches.emplace_back(one_file(source, name));
    batch.was_read_before = known;
    if (name < newest) batch.notes.push_back(cat("warning: this file came late, after ", printable(newest)));
    if (run.repairs) continue;
    batch.mark_done = [state, name, version](FeedState& of_request) {
      state->loaded[name] = version;
      save_state(*state, of_request);
    };
  }
  // A file that still lacks its marker is a fault only if it holds up another.
  while (!source.ready.empty() && !batches.empty() && present_files(batches.back().source).empty()) batches.pop_back();
  return batches;
}

}  // namespace anydelta
