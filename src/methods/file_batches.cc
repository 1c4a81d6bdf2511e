#include "methods/file_batches.h"

#include "base/disk.h"
#include "methods/state.h"
#include "sources/file/file_source.h"

namespace anydelta {
namespace {

struct FilesState {
  /// The size and time that each file had when it was read.
  StringMap loaded;

  void fields(const auto& field) { field("files", loaded); }
};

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
  const std::string newest = loaded.empty() ? "" : loaded.rbegin()->first;
  if (present.empty() && !loaded.empty()) require_folder(source);
  // Only the newest and those that are still there are remembered, so the list does not grow for ever.
  std::erase_if(loaded, [&](const auto& file) {
    const std::string& name = file.first;
    return name != newest && !present.contains(name) && !file_status(resolve_path(source.directory, name));
  });
  const bool newest_again =
      (run.asked_for_full || run.repairs) && !present.empty() && present.rbegin()->first == newest;
  std::vector<Batch> batches;
  for (const auto& [name, version] : present) {
    const bool known = loaded.contains(name);
    if (known && loaded[name] == version && !(newest_again && name == newest)) continue;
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
  return batches;
}

}  // namespace anydelta
