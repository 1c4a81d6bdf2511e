#include "output/manifest.h"

#include "base/error.h"
#include "base/json_line.h"
#include "rows/json.h"
#include "sources/file/file_system.h"

namespace anydelta {
namespace {

constexpr size_t kNumberDigits = 10;
constexpr size_t kRecentFiles = 100;

}  // namespace

void Manifest::count_file(int64_t of_request, const std::string& its_uuid) {
  ++files;
  recent[of_request] = its_uuid.substr(0, 8);
  if (recent.size() > kRecentFiles) recent.erase(recent.begin());
}

std::optional<Manifest> Manifest::read(const std::string& directory) {
  const std::string path = path_in(directory);
  if (!file_status(path)) return std::nullopt;
  const std::string text = read_whole_file(path);
  StringMap members;
  try {
    JsonParser().read_object(
        text, [&](std::string_view name, Cell value, bool) { members.emplace(name, value.value_or("")); });
    if (!parse_integer(members["request"])) throw_fault("it names no request");
  } catch (const Error& error) {
    throw_fault(path, " is damaged: ", error.what(), ". Restore it, or empty the directory to start it afresh");
  }
  const auto number = [&](const std::string& name) { return parse_integer(members[name]).value_or(0); };
  std::map<int64_t, std::string> recent;
  for (const std::string& entry : split(members["recent"], ' ')) {
    if (const Names parts = split(entry, ':'); parts.size() == 2)
      recent[parse_integer(parts[0]).value_or(0)] = parts[1];
  }
  return Manifest{.feed = members["feed"],
                  .request = number("request"),
                  .uuid = members["uuid"],
                  .meaning = members["meaning"],
                  .spelling = members["spelling"],
                  .load = members["load"],
                  .image = number("image"),
                  .files = number("files"),
                  .recent = std::move(recent),
                  .mismatch = number("mismatch")};
}

void Manifest::write(const std::string& directory) const {
  Names marks;
  for (const auto& [of_request, mark] : recent) marks.push_back(cat(of_request, ':', mark));
  JsonLine line;
  line.text("feed", feed).number("request", request).text("uuid", uuid).text("meaning", meaning);
  line.text("spelling", spelling).text("load", load).number("image", image).number("files", files);
  line.text("recent", join(marks, " ")).number("mismatch", mismatch);
  AtomicFile file(path_in(directory));
  file.write(line.str() + '\n');
  file.commit();
}

std::string delivered_name(const std::string& feed, int64_t request) {
  const std::string number = cat(request);
  return cat(replace_all(feed, "/", "_"), '-', std::string(kNumberDigits - number.size(), '0'), number);
}

std::optional<int64_t> delivered_request(std::string_view path, const std::optional<std::string>& feed) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const size_t dash = name.rfind('-');
  if (dash == std::string_view::npos) return std::nullopt;
  const std::string_view digits = name.substr(dash + 1, kNumberDigits);
  if (digits.size() != kNumberDigits || !all_digits(digits)) return std::nullopt;
  const int64_t request = parse_integer(digits).value_or(0);
  if (!name.starts_with(delivered_name(feed.value_or(std::string(name.substr(0, dash))), request) + '.'))
    return std::nullopt;
  return request;
}

}  // namespace anydelta
