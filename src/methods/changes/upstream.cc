#include "methods/changes/upstream.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/planted_bug.h"
#include "methods/state.h"
#include "sources/file/file_system.h"

namespace anydelta {
namespace {

struct UpstreamState {
  /// By load.
  StringMap places;

  void fields(const auto& field) { field("upstream", places); }
};

std::string folder_of(const std::string& name) {
  const size_t slash = name.rfind('/');
  return slash == std::string::npos ? "." : name.substr(0, slash);
}

[[noreturn]] void stop(const std::string& folder, const Manifest& manifest, const std::string& cause, bool merges) {
  throw_fault(
      printable(folder), ", which the feed ", shown(manifest.feed), " writes, ", cause,
      merges ? ". This feed cannot tell its rows from those of other directories: resend all, and give it a new name"
             : ". `anydelta resend` that target, and this feed will compare in full");
}

}  // namespace

Upstream::Upstream(const RunContext& run, const StringMap& present)
    : settings_(run.feed), merges_(is_glob(folder_of(run.feed.source.file))), has_read_(run.state.has_read()) {
  if (!is_glob(settings_.source.file)) return;
  std::set<std::string> folders;
  for (const auto& [load, packed] : load_state<UpstreamState>(run.state).places) {
    const Names parts = unpack_strings(packed);
    places_[load] = {.folder = parts.at(0),
                     .where = parts.at(1),
                     .request = parse_integer(parts.at(2)).value_or(0),
                     .files = parse_integer(parts.at(3)).value_or(0),
                     .mark = parts.at(4)};
    if (!merges_) folders.insert(folder_of(settings_.source.file));
  }
  // Other tools write a `_manifest.json` too, so it is opened only beside files that are named like ours.
  std::set<std::string> delivered;
  for (const auto& [name, version] : present) {
    if (delivered_request(name, {})) delivered.insert(folder_of(name));
  }
  folders.insert(delivered.begin(), delivered.end());
  for (const std::string& folder : folders) {
    const std::string path = resolve_path(settings_.source.directory, folder);
    auto manifest = Manifest::read(path);
    const auto is_followed = [&](const auto& known) { return known.second.folder == folder; };
    if (!manifest && delivered.contains(folder) && std::ranges::any_of(places_, is_followed)) {
      throw_fault(Manifest::path_in(path), " is gone, so this feed cannot tell which files it has read. Restore it, ",
                  "or empty the directory and deliver again");
    }
    if (!manifest) continue;
    manifests_[folder] = std::move(*manifest);
    // A power cut must not take back what this feed has followed.
    if (!is_remote(path)) settle_directory(path);
  }
}

bool Upstream::owns(const std::string& name) const {
  const auto found = manifests_.find(folder_of(name));
  return found != manifests_.end() && (name.ends_with("_manifest.json") || delivered_request(name, found->second.feed));
}

Upstream::Place Upstream::place_in(const std::string& folder, const Manifest& manifest, const Files& files,
                                   Names& notes) const {
  if (places_.contains(manifest.load)) {
    Place place = places_.at(manifest.load);
    place.folder = folder;
    return place;
  }
  const bool has_image = files.contains(manifest.image);
  const bool rebuilt =
      std::ranges::any_of(places_, [&](const auto& known) { return !merges_ || known.second.folder == folder; });
  if (rebuilt && (merges_ || !has_image))
    stop(folder, manifest, merges_ ? "was rebuilt" : "was rebuilt, and the file with its image is not there", merges_);
  Place place{.folder = folder, .where = settings_.rules.where};
  // A feed that has rows from elsewhere, such as a baseline, may join later.
  if (has_image || (manifest.image > 0 && !has_read_)) return place;
  place.files = manifest.files - std::ssize(files);
  notes.push_back(cat("warning: ", printable(folder), " has no file with the whole image, so only later changes ",
                      "arrive. If this feed lacks the earlier rows, `anydelta resend` that target"));
  return place;
}

void Upstream::check(const Place& place, const Manifest& manifest, const Files& files) const {
  const auto require = [&](bool holds, const auto&... cause) {
    if (!holds) stop(place.folder, manifest, cat(cause...), merges_);
  };
  require(manifest.mismatch == 0, "changed its key, types, measures, columns or file options in request ",
          manifest.mismatch, ", so its changes may not match earlier rows");
  require(place.where == settings_.rules.where, "has so far been read under another `where`");
  const auto marked = manifest.recent.lower_bound(place.request);
  const bool forgotten = marked == manifest.recent.begin() && std::cmp_less(manifest.recent.size(), manifest.files);
  require(place.mark.empty() || forgotten || (marked != manifest.recent.end() && marked->second == place.mark),
          "no longer has the request ", place.request, " that this feed read, as after a restore");
  const int64_t missing = manifest.files - place.files - std::distance(files.upper_bound(place.request), files.end());
  require(missing <= 0, "lacks ", counted(missing, "file"), " that this feed has not read: removed, as by `keep`, ",
          "or not matched by ", shown(settings_.source.file));
}

StringMap Upstream::packed_places() const {
  StringMap packed;
  for (const auto& [load, place] : places_)
    packed[load] = pack_strings({place.folder, place.where, cat(place.request), cat(place.files), place.mark});
  return packed;
}

std::vector<Batch> Upstream::unread(const StringMap& present) {
  std::vector<Batch> batches;
  for (const auto& [folder, manifest] : manifests_) {
    if (manifest.request == 0) continue;
    Files files;
    for (const auto& [name, version] : present) {
      const int64_t request = folder_of(name) == folder ? delivered_request(name, manifest.feed).value_or(0) : 0;
      if (request > 0 && request >= manifest.image && request <= manifest.request) files.emplace(request, name);
    }
    Names notes;
    Place place = place_in(folder, manifest, files, notes);
    check(place, manifest, files);
    if (!merges_) places_.clear();
    for (auto file = files.upper_bound(place.request); file != files.end(); ++file) {
      place.request = file->first;
      ++place.files;
      place.mark = manifest.recent.contains(place.request) ? manifest.recent.at(place.request) : "";
      places_[manifest.load] = place;
      Batch& batch = batches.emplace_back(one_file(settings_.source, file->second));
      batch.is_whole_image = place.request == manifest.image && !merges_ && !is_planted("image file read as changes");
      batch.mark_done = [done = UpstreamState{.places = packed_places()}](FeedState& state) {
        save_state(done, state);
      };
      batch.notes = std::exchange(notes, {});
    }
  }
  return batches;
}

}  // namespace anydelta
