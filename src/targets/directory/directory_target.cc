#include <algorithm>
#include <map>

#include "base/disk.h"
#include "base/planted_bug.h"
#include "output/manifest.h"
#include "output/row_writer.h"
#include "sources/file/file_system.h"
#include "targets/presentation.h"
#include "targets/registry.h"

// One file per request, then the manifest. A file's name and content follow from its request, so after a crash between
// the two the same file is simply written again.

namespace anydelta {
namespace {

class DirectoryTarget final : public Target {
 public:
  explicit DirectoryTarget(TargetSettings settings) : settings_(std::move(settings)) {
    if (is_remote(settings_.place)) return;
    local_disk().make_directory(settings_.place);
    // An earlier delivery may have left a manifest that is visible but not yet durable.
    if (!is_planted("existing manifest taken for durable")) settle_directory(settings_.place);
  }

  std::optional<Position> position() override {
    const Manifest stored = manifest();
    if (stored.request == 0) return std::nullopt;
    return Position{.feed = stored.feed, .request = stored.request, .uuid = stored.uuid, .meaning = stored.meaning};
  }

  bool has_rows() override {
    return !Manifest::read(settings_.place) && !find_files(escaped_directory() + "/[!_]*").empty();
  }

  void load(const std::optional<Position>& from, const Shipment& image) override {
    const auto claim = [&] {
      manifest_at(from);
      Manifest{.feed = settings_.feed}.write(settings_.place);
    };
    if (!from) claim();
    // The old files may be the last copy of their rows, so they stay until the image has proved readable.
    write(image, [&] {
      if (from) claim();
      remove_files(INT64_MAX);
    });
    Manifest fresh = new_load();
    fresh.image = image.position.request;
    fresh.count_file(image.position.request, image.position.uuid);
    save(fresh, image.position);
  }

  void apply(const Position& from, const Shipment& changes) override {
    from.assert_leads_to(changes.position);
    Manifest stored = manifest_at(from);
    write(changes);
    if (stored.mismatch == 0 && stored.spelling != spelling()) stored.mismatch = changes.position.request;
    stored.count_file(changes.position.request, changes.position.uuid);
    save(stored, changes.position);
  }

  void move(const Position& from, const Position& to) override { save(manifest_at(from), to); }

  void adopt(const Position& at) override {
    manifest_at(std::nullopt);
    save(new_load(), at);
  }

  void repeat(const Position& at, const std::vector<Shipment>& requests) override {
    if (!requests.empty() && manifest().spelling != spelling()) note_mismatch(at, requests.front().position.request);
    for (const Shipment& request : requests) write(request);
  }

  void note_mismatch(const Position& at, int64_t request) override {
    Manifest stored = manifest_at(at);
    if (stored.mismatch > 0) return;
    stored.mismatch = request;
    stored.write(settings_.place);
  }

  void expire(int64_t last, Micros /*time*/) override { remove_files(last); }

 private:
  std::string escaped_directory() const {
    std::string escaped;
    for (const char c : settings_.place) escaped += is_glob({&c, 1}) ? cat('[', c, ']') : cat(c);
    return escaped;
  }

  void remove_files(int64_t last) const {
    for (const FileStatus& file : find_files(escaped_directory() + "/*")) {
      const auto request = delivered_request(file.path, settings_.feed);
      if (request && *request <= last) remove_file(file.path);
    }
  }

  std::string spelling() const {
    const FileOptions& options = settings_.options;
    const NumberFormat number = options.text_format().number;
    Names parts{cat(static_cast<int>(settings_.shape), ',', static_cast<int>(options.format.value()), number.decimal,
                    number.thousands, options.quote, options.null.value_or("-")),
                options.date_format, options.encoding};
    for (const auto& [from, to] : settings_.rename) parts.push_back(pack_strings({from, to}));
    return to_hex(bytes_of(hash64(pack_strings(parts))));
  }

  Manifest new_load() const { return {.spelling = spelling(), .load = random_uuid()}; }

  Manifest manifest() const { return Manifest::read(settings_.place).value_or(Manifest()); }

  /// Throws unless the directory still stands there.
  Manifest manifest_at(const std::optional<Position>& expected) const {
    Manifest stored = manifest();
    if (stored.uuid != expected.value_or(Position()).uuid)
      throw_fault("another process has moved ", Manifest::path_in(settings_.place), ". Deliver again");
    return stored;
  }

  void save(Manifest next, const Position& to) const {
    next.feed = to.feed;
    next.request = to.request;
    next.uuid = to.uuid;
    next.meaning = to.meaning;
    next.write(settings_.place);
  }

  void write(const Shipment& shipment, const std::function<void()>& before_commit = [] {}) {
    const Position& to = shipment.position;
    AtomicFile::remove_leftovers(settings_.place);
    Shaper shaper(settings_.shape, to.layout, true, settings_.feed);
    shaper.start(to.request, shipment.time);
    Presentation presentation(settings_, shaper.columns());
    const std::map<FileFormat, std::string_view> extensions{{FileFormat::csv, "csv"},
                                                            {FileFormat::tsv, "tsv"},
                                                            {FileFormat::parquet, "parquet"},
                                                            {FileFormat::jsonl, "jsonl"}};
    AtomicFile file(cat(settings_.place, '/', delivered_name(settings_.feed, to.request), '.',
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

class DirectoryKind final : public TargetKind {
 public:
  DirectoryKind()
      : TargetKind({.when_occupied = "the directory holds files",
                    .position_holder = "_manifest.json",
                    .has_one_layout = false}) {}

  std::unique_ptr<Target> open(const TargetSettings& settings) const override {
    return std::make_unique<DirectoryTarget>(settings);
  }

  std::string place_for(const std::string& place, const std::string& feed) const override {
    // A table's name must not lead out of the directory.
    return replace_all(place, "{feed}", feed == ".." ? "__" : replace_all(feed, "/", "_"));
  }

  /// Each file stands for itself, and the manifest tells readers when their spelling changes.
  Names meaning(const TargetSettings& /*settings*/) const override { return {}; }

  bool check_access(const TargetSettings& settings, Names& notes) const override {
    if (is_remote(settings.place)) {
      notes.emplace_back("the right to write was not tried");
      return true;
    }
    require_writable(settings.place);
    return path_exists(settings.place);
  }
};

}  // namespace

std::shared_ptr<const TargetKind> read_directory_kind(const Setting& table, const std::string& directory,
                                                      TargetSettings& target) {
  if (const Setting* mode = table.find("mode"); mode != nullptr && !target.mode->is_log)
    mode->reject("history is the only mode of a directory");
  target.mode = history_mode();
  target.place = resolve_path(directory, text_of(table, "directory"));
  while (target.place.size() > 1 && target.place.ends_with('/')) target.place.pop_back();
  if (target.place.empty()) table.reject("`directory` is empty");
  std::optional<FileFormat>& format = target.options.format;
  if (!format) format = target.shape == Shape::debezium ? FileFormat::jsonl : FileFormat::parquet;
  if (format == FileFormat::sap_list) table.reject("a directory holds parquet, csv or jsonl");
  return std::make_shared<DirectoryKind>();
}

}  // namespace anydelta
