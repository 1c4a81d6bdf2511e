#include "methods/changes/follower.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/checksum.h"
#include "base/disk.h"
#include "base/planted_bug.h"
#include "methods/file_batches.h"
#include "methods/state.h"
#include "output/manifest.h"
#include "sources/file/file_source.h"

namespace anydelta {
namespace {

/// How far the feed has followed one load of a directory.
struct Place {
  std::string folder;
  /// Format 1 has the feed's `where` here.
  std::string where;
  int64_t request = 0;
  int64_t files = 0;
  /// What `Manifest::recent` had for the request.
  std::string mark;
  /// As the manifest had them.
  int64_t erasures = 0;

  std::string pack() const { return pack_strings({folder, where, cat(request), cat(files), mark, cat(erasures)}); }
  static Place unpack(const std::string& packed) {
    const Names parts = unpack_strings(packed);
    return {parts.at(0),
            parts.at(1),
            parse_integer(parts.at(2)).value_or(0),
            parse_integer(parts.at(3)).value_or(0),
            parts.at(4),
            parts.size() > 5 ? parse_integer(parts[5]).value_or(0) : 0};
  }
};

struct FollowerState {
  /// Packed, by load.
  StringMap places;

  void fields(const auto& field) { field("upstream", places); }
};

std::string folder_of(const std::string& name) {
  const size_t slash = name.rfind('/');
  return slash == std::string::npos ? "." : name.substr(0, slash);
}

std::string resend_command(const Manifest& manifest) {
  return "anydelta resend " + (manifest.target.empty() ? "TARGET" : printable(manifest.target));
}

/// The file's bytes, which throw at their end unless they are those that the manifest meant.
ByteSource checked_bytes(const std::string& directory, const std::string& load, const ListedFile& file,
                         const std::string& refusal) {
  const std::string path = cat(directory, '/', file.name);
  if (!file_status(path)) throw_fault(refusal);
  return [=, bytes = open_bytes(path), checksum = FileChecksum()](std::span<char> out) mutable {
    const size_t got = bytes(out);
    checksum.add({out.data(), got});
    if (got > 0 || is_planted("followed file not checked")) return got;
    // A rebuild gives up the manifest's load before it replaces a file.
    if (file.checksum.empty() ? Manifest::read(directory).value_or(Manifest()).load != load
                              : checksum.text() != file.checksum)
      throw_fault(refusal);
    return got;
  };
}

/// One followed directory, as its manifest stood when it was read.
class Leader {
 public:
  Leader(const RunContext& run, FollowerState& state, std::string folder, Manifest manifest)
      : run_(run), state_(state), folder_(std::move(folder)), manifest_(std::move(manifest)) {}

  void add_unread(std::vector<Batch>& batches) {
    const bool is_known = state_.places.contains(manifest_.load);
    Place place = is_known ? Place::unpack(state_.places.at(manifest_.load)) : Place();
    manifest_.reach_back(directory_, place.request);
    std::erase_if(manifest_.list, [&](const auto& file) { return file.first <= place.request; });
    Names notes;
    if (!is_known) place.files = files_to_skip(notes);
    require_followable(place);
    if (!merges_) state_.places.clear();
    for (const auto& [request, file] : manifest_.list) {
      place = {folder_, run_.feed.rules.where, request, place.files + 1, manifest_.recent[request], manifest_.erasures};
      state_.places[manifest_.load] = place.pack();
      Batch& batch = batches.emplace_back(batch_of(request, file));
      batch.mark_done = [done = state_](FeedState& state) { save_state(done, state); };
      batch.notes = std::exchange(notes, {});
    }
  }

 private:
  void require(bool holds, const auto&... cause) const {
    if (holds) return;
    throw_fault(printable(folder_), ", which the feed ", shown(manifest_.feed), " writes, ", cause...,
                merges_ ? ". This feed cannot tell its rows from those of other directories: `anydelta resend` all, "
                          "and give it a new name"
                        : cat(". Run `", resend_command(manifest_), "`, and this feed will compare in full"));
  }

  bool is_there(const ListedFile& file) const { return file_status(cat(directory_, '/', file.name)).has_value(); }
  /// The feed's names for columns, as the directory's newest files spell them in the list `theirs`.
  Names as_theirs(Names ours, const std::string& theirs) const {
    Names listed;
    for (const std::string& name : split(theirs, ',')) listed.emplace_back(trim(name));
    for (std::string& name : ours) name = renames_.among(name, listed);
    return ours;
  }
  bool has_image() const { return manifest_.list.contains(manifest_.image); }
  bool compares_in_full() const { return has_image() && !merges_; }

  /// For a load that is new to the feed: how many of its first files are gone, and need not be read.
  int64_t files_to_skip(Names& notes) {
    auto& list = manifest_.list;
    while (!list.empty() && !is_there(list.begin()->second)) list.erase(list.begin());
    const bool rebuilt = std::ranges::any_of(
        state_.places, [&](const auto& known) { return !merges_ || Place::unpack(known.second).folder == folder_; });
    require(!rebuilt || compares_in_full(), "was rebuilt", merges_ ? "" : ", and the file with its image is not there");
    // A feed that has rows from elsewhere, such as a baseline, may join later.
    if (has_image() || (manifest_.image > 0 && !run_.state.has_read())) return 0;
    notes.push_back(cat("warning: ", printable(folder_), " has no file with the whole image, so only later changes ",
                        "arrive. If this feed lacks the earlier rows, run `", resend_command(manifest_), '`'));
    return manifest_.files - std::ssize(list);
  }

  /// A measure that the feed took for another column would be read as its difference, or with the wrong sign.
  void require_same_measures() const {
    const RowRules& rules = run_.feed.rules;
    if (!manifest_.measures || (!manifest_.additive && !rules.key.empty())) return;
    const auto kept = [&](Names measures) {
      std::erase_if(measures, [&](const std::string& name) {
        return name.empty() || lists_column(rules.exclude, name) ||
               (!rules.columns.empty() && !lists_column(rules.columns, name));
      });
      return key_text(measures);
    };
    // A name may hold a comma, so the texts are compared whole first.
    const std::string theirs = *manifest_.measures;
    Names listed;
    for (const std::string& name : split(theirs, ',')) listed.emplace_back(trim(name));
    const Names ours = as_theirs(rules.measures, theirs);
    require(key_text(ours) == theirs || kept(ours) == kept(listed), "has ",
            theirs.empty() ? "no measures" : "the measures " + shown(theirs), ". Give this feed the same `measures`");
  }

  void require_followable(const Place& place) const {
    require(manifest_.mismatch == 0, "changed its key, types, measures, columns or file options in request ",
            manifest_.mismatch, ", so its changes may not match earlier rows");
    // With no key, a row is found by all its columns, which is right whatever the leader's key.
    const std::string key = key_text(as_theirs(run_.feed.rules.key, manifest_.key.value_or("")));
    require(key.empty() || key == manifest_.key.value_or(key) || is_planted("follower's key not compared"), "has ",
            manifest_.key == "" ? "no key" : "the key " + shown(manifest_.key.value_or("")),
            ", so its changes do not fit this feed's key ", shown(key), ". Give this feed the same `key`");
    require_same_measures();
    require(place.request == 0 || place.request >= manifest_.erased || place.erasures == manifest_.erasures,
            "had rows erased from files that this feed had not read yet");
    require(!run_.settings_edited || compares_in_full() || is_planted("follower's edit unnoticed"),
            "has so far been read under another `where`, key, choice of columns or other setting of this feed, and "
            "its changes do not bring the earlier rows again");
    const auto& recent = manifest_.recent;
    const auto marked = recent.lower_bound(place.request);
    const bool forgotten = marked == recent.begin() && std::cmp_less(recent.size(), manifest_.files);
    require(place.mark.empty() || forgotten || (marked != recent.end() && marked->second == place.mark),
            "no longer has the request ", place.request, " that this feed read, as after a restore");
    const int64_t missing = manifest_.files - place.files -
                            std::ranges::count_if(manifest_.list, [&](const auto& f) { return is_there(f.second); });
    require(missing <= 0, "lacks ", counted(missing, "file"), " that this feed has not read: removed, as by `keep`");
  }

  Batch batch_of(int64_t request, const ListedFile& file) const {
    const std::string name = folder_ == "." ? file.name : cat(folder_, '/', file.name);
    const std::string refusal =
        cat(printable(name), " is not the file that the manifest lists: it was cut, altered or replaced. If the ",
            "directory was rebuilt just now, run again. If not, `", resend_command(manifest_),
            request == manifest_.image ? "" : cat(" --since ", request - 1), "` writes it anew");
    Batch batch = one_file(run_.feed.source, name);
    batch.comes_once = true;
    batch.renamed = renames_;
    batch.blank_texts = manifest_.blank_texts;
    batch.is_additive = manifest_.additive;
    batch.is_whole_image = request == manifest_.image && !merges_ && !is_planted("image file read as changes");
    batch.source.open = [directory = directory_, load = manifest_.load, file, refusal, options = batch.source.options] {
      return open_file_copy({.path = cat(directory, '/', file.name), .size = file.bytes}, options,
                            [=] { return checked_bytes(directory, load, file, refusal); });
    };
    return batch;
  }

  const RunContext& run_;
  FollowerState& state_;
  std::string folder_;
  Manifest manifest_;
  Renames renames_ = Renames::of(manifest_.renamed);
  std::string directory_ = resolve_path(run_.feed.source.directory, folder_);
  /// The pattern spans directories, so a full read of one would delete the rows of the others.
  bool merges_ = is_glob(folder_of(run_.feed.source.file));
};

/// By folder. Throws if one that the feed has followed is gone.
std::map<std::string, Manifest> find_manifests(const SourceSettings& source, const FollowerState& state,
                                               const StringMap& present) {
  // Other tools write a `_manifest.json` too, so it is opened only beside files that are named like ours.
  std::set<std::string> delivered;
  for (const auto& [name, version] : present) {
    if (looks_delivered(name)) delivered.insert(folder_of(name));
  }
  std::set<std::string> folders = delivered;
  std::set<std::string> followed;
  for (const auto& [load, place] : state.places) followed.insert(Place::unpack(place).folder);
  const bool follows_one = !followed.empty() && !is_glob(folder_of(source.file));
  if (follows_one) folders.insert(folder_of(source.file));
  std::map<std::string, Manifest> manifests;
  for (const std::string& folder : folders) {
    const std::string path = resolve_path(source.directory, folder);
    if (auto manifest = Manifest::read(path)) {
      manifests[folder] = std::move(*manifest);
      // A power cut must not take back what this feed has followed.
      if (!is_remote(path)) settle_directory(path);
    } else if (followed.contains(folder) || (follows_one && delivered.contains(folder))) {
      throw_fault(Manifest::path_in(path), " is gone, so this feed cannot tell which files count. Restore it, or ",
                  "`anydelta resend` the target that writes the directory");
    }
  }
  return manifests;
}

}  // namespace

std::optional<std::vector<Batch>> followed_files(const RunContext& run, StringMap& present) {
  if (!is_glob(run.feed.source.file)) return std::nullopt;
  auto state = load_state<FollowerState>(run.state);
  const std::map<std::string, Manifest> manifests = find_manifests(run.feed.source, state, present);
  if (manifests.empty()) return std::nullopt;
  if (!is_planted("unlisted files read"))
    std::erase_if(present, [&](const auto& file) { return manifests.contains(folder_of(file.first)); });
  std::vector<Batch> batches;
  for (const auto& [folder, manifest] : manifests) {
    if (manifest.request == 0) {
      throw TransientError(cat(printable(folder), " is being loaded afresh. Run again once that is done; if it was ",
                               "cut off, `anydelta deliver` finishes it"));
    }
    if (!manifest.erasing.empty()) {
      throw TransientError(cat("rows are being erased from ", printable(folder), ". Run again once that is done; if ",
                               "it was cut off, `anydelta deliver` finishes it"));
    }
    Leader(run, state, folder, manifest).add_unread(batches);
  }
  return batches;
}

}  // namespace anydelta
