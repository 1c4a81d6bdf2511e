#include "engine/inputs.h"

#include <algorithm>
#include <ranges>

#include "engine/upstream.h"
#include "sources/file/file_source.h"

namespace anydelta {
namespace {

/// File names, each with its size and time.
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

Names names_of(const StringMap& files) {
  const auto names = std::views::keys(files);
  return {names.begin(), names.end()};
}

/// Appends those of the files that `pick = "each"` has not read yet.
void add_new_files(std::vector<Input>& inputs, const StringMap& present, const FeedSettings& settings,
                   const MethodState& state, const RunOptions& options, Names& warnings) {
  StringMap done = unpack_map(state_value(state, "files"));
  const std::string newest = done.empty() ? "" : done.rbegin()->first;
  // Only the newest and those that are still there are remembered, so the list does not grow for ever.
  std::erase_if(done, [&](const auto& file) {
    const std::string& name = file.first;
    return name != newest && !present.contains(name) && !file_status(resolve_path(settings.source.directory, name));
  });
  const bool read_again =
      (options.full || !options.where.empty()) && !present.empty() && present.rbegin()->first == newest;

  for (const auto& [name, version] : present) {
    const bool known = done.contains(name);
    if (known && done[name] == version && !(read_again && name == newest)) continue;
    if (name < newest && (known || settings.delta.method != DeltaSettings::Method::changes)) {
      warnings.push_back(cat(printable(name), known ? " was modified" : " is new", ", but sorts before ",
                             printable(newest),
                             ", which is loaded, so it is passed over. Remove it, or give it a later name"));
      continue;
    }
    Input input = one_file(settings, name);
    if (name < newest) input.notes.push_back(cat("warning: this file came late, after ", printable(newest)));
    done[name] = version;
    input.done["files"] = pack_map(done);
    inputs.push_back(std::move(input));
  }
}

}  // namespace

Input one_file(const FeedSettings& settings, const std::string& name) {
  Input input{.settings = settings, .name = name};
  input.settings.source.file = name;
  input.settings.source.pick = Pick::all;
  return input;
}

std::vector<Input> inputs_of(const FeedSettings& settings, const MethodState& state, const RunOptions& options,
                             Names& warnings) {
  const SourceSettings& source = settings.source;
  const bool each = source.pick == Pick::each;
  if (source.file.empty() || source.file == "-" || options.from || (!each && !settings.delta.reads_modes()))
    return {{.settings = settings}};
  StringMap present = present_files(source);
  Upstream upstream(settings, state, names_of(present));
  if (upstream.empty() && !each) return {{.settings = settings}};
  // A file is there before its manifest counts it.
  if (!upstream.empty()) present = present_files(source);
  std::vector<Input> inputs = upstream.inputs(names_of(present));
  std::erase_if(present, [&](const auto& file) { return upstream.owns(file.first); });
  add_new_files(inputs, present, settings, state, options, warnings);
  if (!options.where.empty() && !inputs.empty()) {
    // A repair takes only some of a file's rows, so the next run must still find the file new.
    inputs.back().done = {{"files", state_value(state, "files")}};
    return {inputs.back()};
  }
  return inputs;
}

}  // namespace anydelta
