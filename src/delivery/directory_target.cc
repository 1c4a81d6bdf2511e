#include <algorithm>
#include <map>

#include "base/disk.h"
#include "connectors/file/file_system.h"
#include "delivery/presentation.h"
#include "delivery/row_writer.h"
#include "rows/json.h"

// One file per request, then the manifest. A file's name and content follow from its request, so after a crash between
// the two the same file is simply written again.
namespace anydelta {
namespace {

constexpr size_t kNumberDigits = 10;

class DirectoryTarget final : public Target {
 public:
  explicit DirectoryTarget(TargetSettings settings)
      : settings_(std::move(settings)), manifest_(settings_.directory + "/_manifest.json") {
    if (is_remote(settings_.directory)) return;
    local_disk().make_directory(settings_.directory);
    // An earlier delivery may have left a manifest that is visible but not yet durable.
    settle_directory(settings_.directory);
  }

  std::optional<Position> position() override {
    const auto stored = read_manifest();
    return stored && stored->request > 0 ? stored : std::nullopt;
  }

  bool has_rows() override {
    // A manifest at request 0 claims the directory for a first load that did not finish.
    return !read_manifest() && !find_files(escaped_directory() + "/[!_]*").empty();
  }

  void load(const std::optional<Position>& from, const Shipment& image) override {
    const auto claim = [&] { move(from, {.feed = settings_.feed}); };
    if (!from) claim();
    // The old files may be the last copy of their rows, so they stay until the image has proved readable.
    write(image, [&] {
      if (from) claim();
      remove_files([](int64_t) { return true; });
    });
    load_ = random_uuid();
    write_manifest(image.position);
  }

  void apply(const Position& from, const Shipment& changes) override {
    require_position(from);
    write(changes);
    write_manifest(changes.position);
  }

  void move(const std::optional<Position>& from, const Position& to) override {
    require_position(from);
    write_manifest(to);
  }

  void repeat(const Position& /*at*/, const std::vector<Shipment>& requests) override {
    for (const Shipment& request : requests) write(request);
  }

  void expire(int64_t last, Micros /*time*/) override {
    remove_files([&](int64_t request) { return request <= last; });
  }

  std::unique_ptr<Reader> read_current() override { return nullptr; }

 private:
  std::string escaped_directory() const {
    std::string escaped;
    for (const char c : settings_.directory) escaped += is_glob({&c, 1}) ? cat('[', c, ']') : cat(c);
    return escaped;
  }

  std::string prefix() const { return replace_all(settings_.feed, "/", "_") + '-'; }

  void remove_files(const std::function<bool(int64_t)>& wanted) const {
    for (const FileStatus& file : find_files(escaped_directory() + "/*")) {
      const std::string name = file.path.substr(file.path.rfind('/') + 1);
      const auto request =
          name.starts_with(prefix()) ? parse_integer(name.substr(prefix().size(), kNumberDigits)) : std::nullopt;
      if (request && wanted(*request)) remove_file(file.path);
    }
  }

  void require_position(const std::optional<Position>& expected) {
    if (position().value_or(Position()).uuid != expected.value_or(Position()).uuid) {
      fail("another process has moved ", manifest_, ". Deliver again");
    }
  }

  void write(const Shipment& shipment, const std::function<void()>& before_commit = [] {}) {
    const Position& to = shipment.position;
    AtomicFile::remove_leftovers(settings_.directory);
    Shaper shaper(settings_.shape, to.layout, true, settings_.feed);
    shaper.start(to.request, shipment.time);
    Presentation presentation(settings_, shaper.columns());
    const std::map<FileFormat, std::string_view> extensions{{FileFormat::csv, "csv"},
                                                            {FileFormat::tsv, "tsv"},
                                                            {FileFormat::parquet, "parquet"},
                                                            {FileFormat::jsonl, "jsonl"}};
    const std::string number = cat(to.request);
    AtomicFile file(cat(settings_.directory, '/', prefix(), std::string(kNumberDigits - number.size(), '0'), number,
                        '.', extensions.at(settings_.options.format.value())));
    const auto writer =
        make_row_writer([&](std::string_view bytes) { file.write(bytes); }, presentation.columns(), settings_.options);
    const Shaper::Emit emit = [&](Cells cells) { writer->write(presentation.present(cells)); };
    shipment.play([&](const Change& change) { shaper.add(change, emit); });
    writer->finish();
    before_commit();
    file.commit();
  }

  void write_manifest(const Position& to) const {
    const Schema members{{.name = "feed"},
                         {.name = "request", .type = {.kind = Kind::integer}},
                         {.name = "uuid"},
                         {.name = "meaning"},
                         {.name = "load"}};
    const std::string request = cat(to.request);
    std::string text;
    append_json_object(text, std::vector<Cell>{to.feed, request, to.uuid, to.meaning, load_}, members);
    AtomicFile file(manifest_);
    file.write(text + '\n');
    file.commit();
  }

  std::optional<Position> read_manifest() {
    if (!file_status(manifest_)) return std::nullopt;
    const std::string text = read_whole_file(manifest_);
    std::map<std::string, std::string, std::less<>> members;
    try {
      JsonParser().read_object(
          text, [&](std::string_view name, Cell value, bool) { members.emplace(name, value.value_or("")); });
      if (!parse_integer(members["request"])) fail("it names no request");
    } catch (const Error& error) {
      fail(manifest_, " is damaged: ", error.what(), ". Restore it, or empty the directory to start it afresh");
    }
    load_ = members["load"];
    return Position{.feed = members["feed"],
                    .request = parse_integer(members["request"]).value_or(0),
                    .uuid = members["uuid"],
                    .meaning = members["meaning"]};
  }

  TargetSettings settings_;
  std::string manifest_;
  /// As the manifest last had it. It changes with each load of the image, which tells readers to start afresh.
  std::string load_;
};

}  // namespace

std::unique_ptr<Target> open_directory_target(const TargetSettings& settings) {
  return std::make_unique<DirectoryTarget>(settings);
}

}  // namespace anydelta
