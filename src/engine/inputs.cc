#include "engine/inputs.h"

#include <algorithm>

#include "connectors/file/file_source.h"

namespace anydelta {
namespace {

/// File names, each with the size and time that it had when it was loaded.
using Versions = std::map<std::string, std::string>;

Versions unpack_versions(const std::string& packed) {
  Versions versions;
  const Names parts = unpack_strings(packed);
  for (size_t i = 0; i + 1 < parts.size(); i += 2) versions[parts[i]] = parts[i + 1];
  return versions;
}

std::string pack_versions(const Versions& versions) {
  std::string packed;
  for (const auto& [name, version] : versions) packed += pack_strings({name, version});
  return packed;
}

}  // namespace

std::vector<Input> inputs_of(const FeedSettings& settings, const MethodState& state, const RunOptions& options,
                             Names& warnings) {
  if (settings.source.pick != Pick::each || settings.source.file == "-" || options.from)
    return {{.settings = settings}};
  const std::string prefix = resolve_path(settings.source.directory, "");
  Versions present;
  for (const FileStatus& file : ready_files(settings.source)) {
    present[file.path.substr(file.path.starts_with(prefix) ? prefix.size() : 0)] = cat(file.size, ',', file.modified);
  }
  Versions done = unpack_versions(state_value(state, "files"));
  const std::string newest = done.empty() ? "" : done.rbegin()->first;
  // Only the newest and those that are still there are remembered, so the list does not grow for ever.
  std::erase_if(done, [&](const auto& file) { return file.first != newest && !present.contains(file.first); });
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
    input.done_files = pack_versions(done);
    inputs.push_back(std::move(input));
  }
  return inputs;
}

}  // namespace anydelta
