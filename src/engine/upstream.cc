#include "engine/upstream.h"

#include <set>

#include "connectors/file/file_system.h"

namespace anydelta {
namespace {

std::string folder_of(const std::string& name) {
  const size_t slash = name.rfind('/');
  return slash == std::string::npos ? "." : name.substr(0, slash);
}

}  // namespace

Upstream::Upstream(const FeedSettings& settings, const MethodState& state, const Names& names)
    : settings_(settings), merges_(is_glob(folder_of(settings.source.file))) {
  if (!settings.delta.reads_modes()) return;
  for (const auto& [folder, packed] : unpack_map(state_value(state, "upstream"))) {
    const Names parts = unpack_strings(packed);
    places_[folder] = {.load = parts.at(0), .request = parse_integer(parts.at(1)).value_or(0)};
  }
  std::set<std::string> folders;
  for (const std::string& name : names) {
    if (delivered_request(name, {})) folders.insert(folder_of(name));
  }
  for (const std::string& folder : folders) {
    if (auto manifest = Manifest::read(resolve_path(settings.source.directory, folder)))
      directories_[folder].manifest = std::move(*manifest);
  }
  for (const std::string& name : names) {
    const auto found = directories_.find(folder_of(name));
    if (found != directories_.end() &&
        delivered_request(name, found->second.manifest.feed) == found->second.manifest.image)
      found->second.has_image = true;
  }
  for (auto& [folder, directory] : directories_) check(folder, directory);
}

void Upstream::check(const std::string& folder, Directory& directory) const {
  const Manifest& manifest = directory.manifest;
  if (manifest.request == 0) return;
  const std::string origin = cat(printable(folder), ", which the feed ", shown(manifest.feed), " writes, ");
  constexpr std::string_view resend = ". `anydelta resend` that target, and this feed will compare in full";
  const auto place = places_.find(folder);
  const bool rebuilt = place != places_.end() && place->second.load != manifest.load;
  if (manifest.mismatch > 0) {
    fail(origin, "changed its key, types, measures or columns in request ", manifest.mismatch,
         ", so its changes may not match the rows read before", resend);
  }
  if (rebuilt && merges_) {
    fail(origin, "was rebuilt, and this feed cannot tell its rows from those of other directories. ",
         "Resend them all, and give this feed a new name");
  }
  if (rebuilt && settings_.source.pick != Pick::each)
    fail(origin, R"(was rebuilt, and starts with a whole image. Set `pick = "each"` to compare with it)");
  if (rebuilt && !directory.has_image) fail(origin, "was rebuilt, and the file with its image is not there", resend);
  if (place != places_.end() && !rebuilt && manifest.removed > place->second.request)
    fail(origin, "has lost the file of request ", manifest.removed, " to `keep` before it was read", resend);
  directory.afresh = !merges_ && directory.has_image && (rebuilt || place == places_.end());
}

Upstream::Role Upstream::role(const std::string& name) const {
  const auto found = directories_.find(folder_of(name));
  if (found == directories_.end()) return Role::foreign;
  const Manifest& manifest = found->second.manifest;
  const auto request = delivered_request(name, manifest.feed);
  if (!request) return name.ends_with("_manifest.json") ? Role::hidden : Role::foreign;
  if (*request > manifest.request || *request < manifest.image) return Role::hidden;
  return *request == manifest.image && !merges_ ? Role::image : Role::changes;
}

bool Upstream::starts_afresh(const std::string& name) const {
  const auto found = directories_.find(folder_of(name));
  return found != directories_.end() && found->second.afresh && delivered_request(name, found->second.manifest.feed);
}

Names Upstream::take(const std::string& name, MethodState& state) {
  const Role taken = role(name);
  if (taken != Role::changes && taken != Role::image) return {};
  const std::string folder = folder_of(name);
  const Directory& directory = directories_.at(folder);
  const Manifest& manifest = directory.manifest;
  const auto [entry, is_new] = places_.try_emplace(folder);
  Place& place = entry->second;
  if (is_new || place.load != manifest.load) place = {.load = manifest.load, .request = manifest.removed};
  place.request = std::max(place.request, delivered_request(name, {}).value_or(0));
  StringMap packed;
  for (const auto& [known, at] : places_) packed[known] = pack_strings({at.load, cat(at.request)});
  state["upstream"] = pack_map(packed);
  if (!is_new || directory.has_image) return {};
  return {
      cat("warning: ", printable(folder), " lacks the file with the whole image, so only its later changes arrive")};
}

}  // namespace anydelta
