#include <algorithm>
#include <map>

#include "base/disk.h"
#include "connectors/file/file_system.h"
#include "delivery/manifest.h"
#include "delivery/presentation.h"
#include "delivery/row_writer.h"

// One file per request, then the manifest. A file's name and content follow from its request, so after a crash between
// the two the same file is simply written again.
namespace anydelta {
namespace {

class DirectoryTarget final : public Target {
 public:
  explicit DirectoryTarget(TargetSettings settings) : settings_(std::move(settings)) {
    if (is_remote(settings_.directory)) return;
    local_disk().make_directory(settings_.directory);
    // An earlier delivery may have left a manifest that is visible but not yet durable.
    settle_directory(settings_.directory);
  }

  std::optional<Position> position() override {
    const Manifest stored = manifest();
    if (stored.request == 0) return std::nullopt;
    return Position{.feed = stored.feed, .request = stored.request, .uuid = stored.uuid, .meaning = stored.meaning};
  }

  bool has_rows() override {
    return !Manifest::read(settings_.directory) && !find_files(escaped_directory() + "/[!_]*").empty();
  }

  void load(const std::optional<Position>& from, const Shipment& image) override {
    const auto claim = [&] {
      manifest_at(from);
      Manifest{.feed = settings_.feed}.write(settings_.directory);
    };
    if (!from) claim();
    // The old files may be the last copy of their rows, so they stay until the image has proved readable.
    write(image, [&] {
      if (from) claim();
      for (const auto& [request, path] : files()) remove_file(path);
    });
    save({.load = random_uuid(), .image = image.position.request}, image.position);
  }

  void apply(const Position& from, const Shipment& changes) override {
    const Manifest stored = manifest_at(from);
    write(changes);
    save(stored, changes.position);
  }

  void move(const std::optional<Position>& from, const Position& to) override { save(manifest_at(from), to); }

  void repeat(const Position& /*at*/, const std::vector<Shipment>& requests) override {
    for (const Shipment& request : requests) write(request);
  }

  void note_mismatch(const Position& at, int64_t request) override {
    Manifest stored = manifest_at(at);
    if (stored.mismatch > 0) return;
    stored.mismatch = request;
    stored.write(settings_.directory);
  }

  void expire(int64_t last, Micros /*time*/) override {
    Manifest stored = manifest();
    auto expired = files();
    expired.erase(expired.upper_bound(std::min(last, stored.request)), expired.end());
    if (expired.empty()) return;
    stored.removed = std::max(stored.removed, expired.rbegin()->first);
    stored.write(settings_.directory);
    for (const auto& [request, path] : expired) remove_file(path);
  }

  std::unique_ptr<Reader> read_current() override { return nullptr; }

 private:
  std::string escaped_directory() const {
    std::string escaped;
    for (const char c : settings_.directory) escaped += is_glob({&c, 1}) ? cat('[', c, ']') : cat(c);
    return escaped;
  }

  /// Paths by request. A change of `format` can leave two for one.
  std::multimap<int64_t, std::string> files() const {
    std::multimap<int64_t, std::string> found;
    for (const FileStatus& file : find_files(escaped_directory() + "/*")) {
      if (const auto request = delivered_request(file.path, settings_.feed)) found.emplace(*request, file.path);
    }
    return found;
  }

  Manifest manifest() const { return Manifest::read(settings_.directory).value_or(Manifest()); }

  /// Throws unless the directory still stands there.
  Manifest manifest_at(const std::optional<Position>& expected) const {
    Manifest stored = manifest();
    if (stored.uuid != expected.value_or(Position()).uuid)
      fail("another process has moved ", Manifest::path_in(settings_.directory), ". Deliver again");
    return stored;
  }

  void save(Manifest next, const Position& to) const {
    next.feed = to.feed;
    next.request = to.request;
    next.uuid = to.uuid;
    next.meaning = to.meaning;
    next.write(settings_.directory);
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
    AtomicFile file(cat(settings_.directory, '/', delivered_name(settings_.feed, to.request), '.',
                        extensions.at(settings_.options.format.value())));
    const auto writer =
        make_row_writer([&](std::string_view bytes) { file.write(bytes); }, presentation.columns(), settings_.options);
    const Shaper::Emit emit = [&](Cells cells) { writer->write(presentation.present(cells)); };
    shipment.play([&](const Change& change) { shaper.add(change, emit); });
    writer->finish();
    before_commit();
    file.commit();
  }

  TargetSettings settings_;
};

}  // namespace

std::unique_ptr<Target> open_directory_target(const TargetSettings& settings) {
  return std::make_unique<DirectoryTarget>(settings);
}

}  // namespace anydelta
