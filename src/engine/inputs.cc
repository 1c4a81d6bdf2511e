#include "engine/inputs.h"

#include <algorithm>
#include <ranges>

#include "connectors/file/file_source.h"
#include "engine/upstream.h"

namespace anydelta {
namespace {

/// File names, each with its size and time.
StringMap present_files(const SourceSettings& source) {
  const std::string prefix = resolve_path(source.directory, "");
  StringMap present;
  for (const FileStatus& file : ready_files(source))
    present[file.path.substr(file.path.starts_with(prefix) ? prefix.size() : 0)] = cat(file.size, ',', file.modified);
  return present;
}

Names names_of(const StringMap& files) {
  const auto names = std::views::keys(files);
  return {names.begin(), names.end()};
}

Input whole_source(const FeedSettings& settings, const MethodState& state) {
  Input input{.settings = settings};
  if (!settings.delta.reads_modes()) return input;
  const Names names = names_of(present_files(settings.source));
  Upstream upstream(settings, state, names);
  for (const std::string& name : names)
    std::ranges::copy(upstream.take(name, input.done), std::back_inserter(input.notes));
  return input;
}

}  // namespace

std::vector<Input> inputs_of(const FeedSettings& settings, const MethodState& state, const RunOptions& options,
                             Names& warnings) {
  if (settings.source.file.empty() || settings.source.file == "-" || options.from) return {{.settings = settings}};
  if (settings.source.pick != Pick::each) return {whole_source(settings, state)};
  const StringMap present = present_files(settings.source);
  Upstream upstream(settings, state, names_of(present));
  StringMap done = unpack_map(state_value(state, "files"));
  std::erase_if(done, [&](const auto& file) { return upstream.starts_afresh(file.first); });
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
    const Upstream::Role role = upstream.role(name);
    // A delivered file that is written again holds the same changes.
    if (role == Upstream::Role::hidden || (known && role != Upstream::Role::foreign)) continue;
    if (known && done[name] == version && !(read_again && name == newest)) continue;
    if (name < newest && (known || settings.delta.method != DeltaSettings::Method::changes)) {
      warnings.push_back(cat(printable(name), known ? " was modified" : " is new", ", but sorts before ",
                             printable(newest),
                             ", which is loaded, so it is passed over. Remove it, or give it a later name"));
      continue;
    }
    Input input{.settings = settings, .name = name};
    input.notes = upstream.take(name, input.done);
    input.settings.delta.whole_image = role == Upstream::Role::image;
    if (name < newest) input.notes.push_back(cat("warning: this file came late, after ", printable(newest)));
    input.settings.source.file = name;
    input.settings.source.pick = Pick::all;
    done[name] = version;
    input.done["files"] = pack_map(done);
    inputs.push_back(std::move(input));
  }
  if (!options.where.empty() && !inputs.empty()) {
    // A repair takes only some of a file's rows, so the next run must still find the file new.
    inputs.back().done = {{"files", state_value(state, "files")}};
    return {inputs.back()};
  }
  return inputs;
}

}  // namespace anydelta
