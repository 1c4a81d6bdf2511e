#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/checksum.h"
#include "base/disk.h"
#include "base/planted_bug.h"
#include "output/manifest.h"
#include "output/row_writer.h"
#include "output/sized_decimals.h"
#include "sources/file/file_system.h"
#include "targets/directory/file_erasure.h"
#include "targets/folder_kind.h"
#include "targets/presentation.h"
#include "targets/registry.h"
#include "targets/unfit.h"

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
    return !Manifest::read(settings_.place) && !find_files(escape_glob(settings_.place) + "/[!_]*").empty();
  }

  void load(const std::optional<Position>& from, const Shipment& image) override {
    const auto claim = [&] {
      const bool sized = manifest_at(from).sized_decimals;
      Manifest{.feed = settings_.feed, .target = settings_.name, .sized_decimals = sized}.write(settings_.place);
    };
    if (!from) claim();
    // The old files may be the last copy of their rows, so they stay until the image has proved readable.
    ListedFile file = write(image, [&] {
      if (from) claim();
      remove_through(OwnFiles(settings_.place, settings_.feed), INT64_MAX);
    });
    Manifest fresh = new_load();
    fresh.image = image.position.request;
    add_and_save(fresh, image.position, std::move(file));
  }

  void apply(const Position& from, const Shipment& changes) override {
    from.assert_leads_to(changes.position);
    Manifest stored = manifest_at(from);
    if (stored.mismatch == 0 && stored.spelling != spelling()) stored.mismatch = changes.position.request;
    add_and_save(stored, changes.position, write(changes));
  }

  void move(const Position& from, const Position& to) override { save(manifest_at(from), to); }

  void adopt(const Position& at) override {
    manifest_at(std::nullopt);
    save(new_load(), at);
  }

  void repeat(const Position& at, const std::vector<Shipment>& requests) override {
    if (requests.empty()) return;
    if (manifest().spelling != spelling()) note_mismatch(at, requests.front().position.request);
    std::map<int64_t, ListedFile> written;
    for (const Shipment& request : requests) written[request.position.request] = write(request);
    // The same rows need not give the same bytes, as under another delimiter.
    manifest_at(at).relist(settings_.place, written);
  }

  uint64_t erase(const Position& at, const Erasure& erasure) override {
    Manifest stored = manifest_at(at);
    if (!stored.spelling.empty() && stored.spelling != spelling())
      settings_.throw_needs_resend("its files were written under other options, so their keys cannot be read");
    return erase_in_files(settings_, std::move(stored), erasure, at.layout);
  }

  void note_mismatch(const Position& at, int64_t request) override {
    Manifest stored = manifest_at(at);
    if (stored.mismatch > 0) return;
    stored.mismatch = request;
    stored.write(settings_.place);
  }

  void expire(int64_t last, Micros time) override {
    const OwnFiles own(settings_.place, settings_.feed);
    remove_through(own, std::min(last, last_past_keep(own, time)));
  }

 private:
  /// Files go oldest first, each by its own date. One that is dated in the future, or before the file before it, was
  /// written under a clock that had stepped, and goes with the files after it.
  int64_t last_past_keep(const OwnFiles& own, Micros limit) const {
    const Micros future = limit + settings_.keep.value_or(0) + kDay;
    const Manifest newest = manifest();
    int64_t last = newest.listed_after;
    Micros previous = INT64_MIN;
    const auto passes = [&](const Manifest& page) {
      for (const auto& [request, file] : page.list) {
        if (file.time >= limit && file.time <= future) return false;
        if (std::exchange(previous, file.time) <= file.time && file.time < limit) last = request;
      }
      return true;
    };
    for (const auto& [number, name] : own.pages) {
      if (!passes(Manifest::read(settings_.place, number).value_or(Manifest()))) return last;
    }
    passes(newest);
    return last;
  }

  void remove_through(const OwnFiles& own, int64_t last) const {
    for (const auto& [request, name] : own.delivered) {
      if (request <= last) remove_file(cat(settings_.place, '/', name));
    }
    for (const auto& [request, name] : own.pages) {
      if (request < last) remove_file(cat(settings_.place, '/', name));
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

  Manifest new_load() const {
    return {.spelling = spelling(), .sized_decimals = manifest().sized_decimals, .load = random_uuid()};
  }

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
    next.target = settings_.name;
    next.request = to.request;
    next.uuid = to.uuid;
    next.meaning = to.meaning;
    next.write(settings_.place);
  }

  void add_and_save(Manifest next, const Position& to, ListedFile file) const {
    next.add_file(settings_.place, to.request, to.uuid, std::move(file));
    const auto text_of = [&](const std::vector<size_t>& columns) {
      Names names;
      for (const size_t i : columns) names.push_back(settings_.renamed(to.layout.columns[i]));
      return key_text(names);
    };
    next.key = text_of(to.layout.key);
    next.renamed.clear();
    std::ranges::copy_if(to.layout.columns, std::back_inserter(next.renamed), [&](const Column& column) {
      return !column.former_names.empty() && settings_.renamed(column) == column.name;
    });
    next.blank_texts.clear();
    for (const Column& column : to.layout.columns) {
      if (column.blank_is_text) next.blank_texts.push_back(settings_.renamed(column));
    }
    next.additive = settings_.shape == Shape::additive;
    if (next.additive || settings_.shape == Shape::bw) next.measures = text_of(to.layout.measures);
    save(std::move(next), to);
  }

  Schema as_written(Schema columns) const {
    if (settings_.options.format != FileFormat::parquet || std::ranges::none_of(columns, is_unsized_decimal) ||
        manifest().sized_decimals)
      return columns;
    for (Column& column : columns) {
      if (is_unsized_decimal(column)) column.type = {};
    }
    return columns;
  }

  ListedFile write(const Shipment& shipment, const std::function<void()>& before_commit = [] {}) {
    const Position& to = shipment.position;
    if (!std::exchange(has_written_, true)) AtomicFile::remove_leftovers(settings_.place);
    Shaper shaper(settings_.shape, to.layout, true, settings_.feed);
    shaper.start(to.request, shipment.time, shipment.content != Shipment::Content::changes);
    Presentation presentation(settings_, shaper.columns());
    const std::map<FileFormat, std::string_view> extensions{{FileFormat::csv, "csv"},
                                                            {FileFormat::tsv, "tsv"},
                                                            {FileFormat::parquet, "parquet"},
                                                            {FileFormat::jsonl, "jsonl"}};
    ListedFile listed{
        .name = cat(delivered_name(settings_.feed, to.request), '.', extensions.at(settings_.options.format.value())),
        .time = shipment.time};
    AtomicFile file(cat(settings_.place, '/', listed.name));
    FileChecksum checksum;
    const ByteSink sink = [&](std::string_view bytes) {
      file.write(bytes);
      checksum.add(bytes);
      listed.bytes += std::ssize(bytes);
    };
    const auto writer = make_row_writer(sink, as_written(presentation.columns()), settings_.options);
    const Shaper::Emit emit = [&](Cells cells) { writer->write(presentation.present(cells)); };
    screened(shipment, settings_, file_checks(settings_, to.layout)).play([&](const Change& change) {
      shaper.add(change, emit);
    });
    writer->finish();
    before_commit();
    file.commit();
    listed.checksum = checksum.text();
    return listed;
  }

  TargetSettings settings_;
  bool has_written_ = false;
};

class DirectoryKind final : public FolderKind {
 public:
  DirectoryKind()
      : FolderKind({.when_occupied = "the directory holds files",
                    .position_holder = "_manifest.json",
                    .has_one_layout = false,
                    .load_spares_others = true}) {}

  std::unique_ptr<Target> open(const TargetSettings& settings) const override {
    return std::make_unique<DirectoryTarget>(settings);
  }

  /// Each file stands for itself, and the manifest tells readers when their spelling changes.
  Names meaning(const TargetSettings& /*settings*/) const override { return {}; }
};

}  // namespace

std::shared_ptr<const TargetKind> read_directory_kind(const Setting& table, const std::string& directory,
                                                      TargetSettings& target) {
  if (const Setting* mode = table.find("mode"); mode != nullptr && !target.mode->is_log)
    mode->reject("history is the only mode of a directory");
  target.mode = history_mode();
  target.place = read_directory(table, directory);
  target.options = FileOptions::read(table);
  std::optional<FileFormat>& format = target.options.format;
  if (!format) format = is_envelope(target.shape) ? FileFormat::jsonl : FileFormat::parquet;
  if (format == FileFormat::sap_list || format == FileFormat::xlsx)
    table.reject("a directory holds parquet, csv or jsonl");
  return std::make_shared<DirectoryKind>();
}

}  // namespace anydelta
