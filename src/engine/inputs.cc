#include "engine/inputs.h"

#include <algorithm>

#include "connectors/file/file_source.h"

namespace anydelta {

std::vector<Input> inputs_of(const FeedSettings& settings, const MethodState& state, const RunOptions& options,
                             Names& warnings) {
  if (settings.source.pick != Pick::each || settings.source.file == "-" || options.from)
    return {{.settings = settings}};
  const std::string prefix = resolve_path(settings.source.directory, "");
  // File names, each with its size and time.
  StringMap present;
  for (const FileStatus& file : ready_files(settings.source)) {
    present[file.path.substr(file.path.starts_with(prefix) ? prefix.size() : 0)] = cat(file.size, ',', file.modified);
  }
  StringMap done = unpack_map(state_value(state, "files"));
  const std::string newest = done.empty() ? "" : done.rbegin()->first;
  // Only the newest and those that are still there are remembered, so the list does not grow for ever.
  std::erase_if(done, [&](const auto& file) {
    const std::string& name = file.first;
    return name != newest && !present.contains(name) && !file_status(resolve_path(settings.source.directory, name));
  });
  const bool read_again =
      (options.full || !options.where.empty()) && !present.empty() && present.rbegin()->first == newest;

  std::vector<Input> inputs;
  for (const auto& [name, version] : present) {
    const bool known = done.contains(name);
    if (known && done[name] == version && !(read_again && name == newest)) continue;
    Input input{.settings = settings, .name = name};
    if (name < newest && (known || settings.delta.method != DeltaSettings::Method::changes)) {
      warnings.push_back(cat(printable(name), known ? " was modified" : " is new", ", but sorts before ",
                             printable(newest),
                             ", which is loaded, so it is passed over. Remove it, or give it a later name"));
      continue;
    }
    if (name < newest) input.notes.push_back(cat("warning: this file came late, after ", printable(newest)));
    input.settings.source.file = name;
    input.settings.source.pick = Pick::all;
    done[name] = version;
    input.done_files = pack_map(done);
    inputs.push_back(std::move(input));
  }
  if (!options.where.empty() && !inputs.empty()) {
    // A repair takes only some of a file's rows, so the next run must still find the file new.
    inputs.back().done_files = state_value(state, "files");
    return {inputs.back()};
  }
  return inputs;
}

}  // namespace anydelta
