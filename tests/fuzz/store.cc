#include <map>

#include "fuzz.h"
#include "store/image.h"
#include "store/records.h"

namespace anydelta {
namespace {

/// Just enough of a disk for one segment.
class MemoryDisk final : public Disk {
 public:
  std::map<std::string, std::string> files;

  std::unique_ptr<WritableFile> create(const std::string& path) override {
    return std::make_unique<File>(files[path].erase());
  }
  std::unique_ptr<ReadableFile> open(const std::string& path) override {
    if (!files.contains(path)) throw_fault("there is no ", path);
    return std::make_unique<File>(files.at(path));
  }
  void remove(const std::string& path) override { files.erase(path); }
  Names list(const std::string& /*directory*/) override { return {}; }
  void make_directory(const std::string& /*directory*/) override {}
  void sync_directory(const std::string& /*directory*/) override {}
  std::unique_ptr<FileLock> lock(const std::string& /*path*/, LockMode /*mode*/) override { return nullptr; }

 private:
  class File final : public WritableFile, public ReadableFile {
   public:
    explicit File(std::string& bytes) : bytes_(bytes) {}
    void append(std::string_view more) override { bytes_ += more; }
    void flush(bool /*durable*/) override {}
    uint64_t size() const override { return bytes_.size(); }
    bool read(uint64_t offset, std::span<char> out) const override {
      return offset <= bytes_.size() && bytes_.copy(out.data(), out.size(), offset) == out.size();
    }
    std::string_view map() override { return bytes_; }
    void release_pages() const override {}

   private:
    std::string& bytes_;
  };
};

struct Sample {
  MemoryDisk disk;
  DataFolder data_folder{.disk = &disk, .directory = "store", .durable = false};
  Layout layout{.columns = {{.name = "id"}, {.name = "v"}}, .key = {0}};
  FileId id = 0;

  /// `first` stands in for the first packed row.
  explicit Sample(std::string_view first) {
    SegmentWriter writer(data_folder, {});
    id = writer.id();
    SegmentPart part(id);
    for (uint64_t n = 0; n < 40; ++n) {
      part.add(n == 0 ? std::string(first) : pack_strings({cat(n), std::string(200, 'v')}), {.low = n + 1},
               hash_identity(pack_strings({cat(n)})));
    }
    part.blocks.close();
    writer.append(part);
    writer.finish({}, nullptr);
  }

  /// All that a run could learn from it. With no memory, the index is read and not mapped.
  std::string read(bool with_memory) const {
    const Image image(data_folder, {id});
    image.fit_into(with_memory ? UINT32_MAX : 0);
    std::string seen;
    image.scan(layout.columns, [&](Cells cells) {
      append_cells(seen, cells);
      return true;
    });
    Segment::Cursor cursor;
    Row row;
    for (int n = 0; n < 50; ++n) {
      const RowId found = image.find(pack_strings({cat(n)}), layout, cursor, row);
      seen += cat(found, found == kNoRow ? 0 : image.look_up_fingerprint(found).low);
    }
    return seen;
  }
};

void overwrite(std::string& file, std::string_view& edits) {
  const size_t at = take_varint(edits) % (file.size() + 1);
  const std::string_view bytes = take_bytes(edits, take_choice(edits, 9));
  file.replace(at, bytes.empty() ? std::string::npos : bytes.size(), bytes);
}

}  // namespace

/// Whatever happens to the files, reading them fails or gives what was written.
void fuzz_damaged_store(std::string_view bytes) {
  static Sample sample("");
  static const auto undamaged = sample.disk.files;
  static const std::string whole = sample.read(true);
  sample.disk.files = undamaged;
  const bool with_memory = take_choice(bytes, 2) == 0;
  while (!bytes.empty()) {
    std::string& file = sample.disk.files.at(
        sample.data_folder.path(sample.id, Names{"rows", "prints", "index"}[take_choice(bytes, 3)]));
    overwrite(file, bytes);
  }
  must(sample.read(with_memory) == whole, "damage is noticed");
}

/// Nonsense behind a right checksum may give wrong rows, but must not reach outside its memory.
void fuzz_forged_store(std::string_view bytes) {
  const size_t part = take_choice(bytes, 3);
  const bool with_memory = take_choice(bytes, 2) == 0;
  if (part == 0) {
    const auto request = decode_record<Request>(cat(bytes_of(hash64(bytes)), bytes), "the catalog");
    const Layout layout = Layout::deserialize(bytes);
    status_name(request.status);
    for (const Column& column : layout.columns) type_name(column.type);
    layout.describe_identity(std::vector<Cell>(layout.columns.size()));
    return;
  }
  Sample sample(part == 1 ? bytes : "");
  if (part == 1) LogReader(sample.data_folder, {.file = sample.id, .changes = 1}, sample.layout.columns).next();
  if (part == 2) {
    std::string body;
    const SealedFile index(sample.data_folder, sample.id, "index");
    body.assign(index.view<char>(0, index.size()).data(), index.size());
    while (!bytes.empty()) overwrite(body, bytes);
    SealedWriter forged(sample.data_folder, sample.id, "index");
    forged.append(body);
    forged.finish();
  }
  sample.read(with_memory);
}

}  // namespace anydelta
