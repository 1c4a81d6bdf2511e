#include "targets/delta/data_writer.h"

#include <algorithm>

#include "base/hash.h"
#include "net/url.h"

namespace anydelta {
namespace {

/// As in other engines.
constexpr size_t kDescribedColumns = 32;

/// Names sort in the order of writing.
std::string data_file_name(int64_t version, int64_t number) {
  const auto padded = [](int64_t count) { return cat(count + 10'000'000'000).substr(1); };
  return cat("anydelta-", padded(version), '-', padded(number), '-', to_hex(bytes_of(random_id())), ".parquet");
}

}  // namespace

std::optional<int64_t> intended_version(const std::string& file_name) {
  if (!matches_pattern("anydelta-*-*-*.parquet", file_name)) return std::nullopt;
  return parse_integer(split(file_name, '-')[1]);
}

DataWriter::DataWriter(const DeltaLog& log, const StoredColumns& stored, const DeltaLimits& limits, Clock clock)
    : log_(log), stored_(stored), limits_(limits), clock_(std::move(clock)) {
  for (size_t i = 0; i < stored.columns.size(); ++i) {
    if (contains(stored.partitions, i)) continue;
    if (in_files_.size() < kDescribedColumns || contains(stored.sought, i)) described_.push_back(in_files_.size());
    in_files_.push_back(i);
    file_columns_.push_back(stored.columns[i]);
  }
}

DataWriter::~DataWriter() { abandon(); }

DataWriter::Partition& DataWriter::partition_of(Cells row) {
  packed_values_.clear();
  for (const size_t i : stored_.partitions) append_cell(packed_values_, row[i]);
  if (latest_ != nullptr && latest_->first == packed_values_) return latest_->second;
  const auto [found, is_new] = partitions_.try_emplace(packed_values_);
  latest_ = &*found;
  Partition& partition = found->second;
  if (!is_new) return partition;
  partition.waiting.columns.resize(in_files_.size());
  for (const size_t i : stored_.partitions) {
    const Column& column = stored_.columns[i];
    const Cell& value = row[i];
    if (const std::string reason = value ? partition_misfit(column.name, *value) : ""; !reason.empty())
      throw_fault("column ", shown(column.name), ": ", reason,
                  ". Or correct the source, and rebuild the table with `anydelta resend`");
    partition.values[column.name] = partition_text(value, column.type);
    partition.folder += partition_folder(column.name, partition.values[column.name]) + '/';
  }
  return partition;
}

bool DataWriter::is_full(const Partition& partition) const {
  return partition.waiting.rows >= limits_.group_rows || partition.waiting_bytes >= limits_.group_bytes;
}

void DataWriter::add(Cells row) {
  Partition& partition = partition_of(row);
  std::string* column = partition.waiting.columns.data();
  size_t bytes = 0;
  for (const size_t i : in_files_) {
    const Cell& cell = row[i];
    append_cell(*column++, cell);
    bytes += 1 + (cell ? cell->size() : 0);
  }
  ++partition.waiting.rows;
  partition.waiting_bytes += bytes;
  if (!partition.streams) waiting_bytes_ += bytes;
  if (is_full(partition) || waiting_bytes_ > limits_.waiting_bytes) make_room(partition);
}

void DataWriter::make_room(Partition& partition) {
  if (!partition.streams && is_full(partition) && partition.spilled.empty() && streaming_ < limits_.open_files) {
    partition.streams = true;
    ++streaming_;
    waiting_bytes_ -= partition.waiting_bytes;
  }
  partition.streams ? start_encoding(partition) : spill();
}

void DataWriter::spill() {
  if (!scratch_) scratch_.emplace();
  if (!scratch_file_) scratch_file_ = local_disk().create(scratch_->path() + "/rows");
  for (auto& [values, partition] : partitions_) {
    if (partition.streams || partition.waiting.rows == 0) continue;
    Spilled piece{.offset = scratch_bytes_, .rows = std::exchange(partition.waiting.rows, 0)};
    for (std::string& column : partition.waiting.columns) {
      scratch_file_->append(column);
      scratch_bytes_ += piece.sizes.emplace_back(column.size());
      std::string().swap(column);
    }
    partition.spilled.push_back(std::move(piece));
    partition.waiting_bytes = 0;
  }
  waiting_bytes_ = 0;
}

void DataWriter::await_encoding() {
  if (encoding_.valid()) encoding_.get();
}

void DataWriter::start_encoding(Partition& partition) {
  await_encoding();
  // The buffers go round, and keep their room.
  std::swap(in_work_, partition.waiting);
  partition.waiting.columns.resize(in_files_.size());
  for (std::string& column : partition.waiting.columns) column.clear();
  partition.waiting.rows = 0;
  partition.waiting_bytes = 0;
  encoding_ = std::async(std::launch::async, [this, &partition] { encode(partition, in_work_); });
}

void DataWriter::encode(Partition& partition, const PackedColumns& group) {
  if (!partition.encoder) {
    const std::string name = partition.folder + data_file_name(log_.table().number + 1, files_begun_++);
    partition.uri = percent_encode(name, "/=");
    const std::string path = log_.path_of(partition.uri);
    // One by one, since only the last of several folders is checked for a name that a killed process left unsynced.
    for (size_t end = 0; !is_remote(path) && (end = name.find('/', end + 1)) != std::string::npos;)
      local_disk().make_directory(cat(log_.root(), '/', name.substr(0, end)));
    partition.encoder = std::make_unique<FileEncoder>(path, file_columns_, described_, group);
  }
  FileEncoder& encoder = *partition.encoder;
  encoder.add(group, limits_.threads);
  if (encoder.rows() >= limits_.file_rows || encoder.bytes() >= limits_.file_bytes) end_file(partition);
}

void DataWriter::end_file(Partition& partition) {
  if (!partition.encoder) return;
  DataFile file{.path = partition.uri, .partition = partition.values, .time = clock_() / 1000};
  std::exchange(partition.encoder, nullptr)->finish(file);
  written_.push_back(std::move(file));
}

void DataWriter::write_rest(Partition& partition, const ReadableFile* scratch) {
  for (const Spilled& piece : partition.spilled) {
    uint64_t offset = piece.offset;
    for (size_t i = 0; i < piece.sizes.size(); offset += piece.sizes[i++]) {
      std::string& column = partition.waiting.columns[i];
      column.resize(column.size() + piece.sizes[i]);
      assert_that(scratch->read(offset, std::span(column).last(piece.sizes[i])), "spilled rows can be read back");
    }
    partition.waiting.rows += piece.rows;
    partition.waiting_bytes += offset - piece.offset;
    if (is_full(partition)) start_encoding(partition);
  }
  await_encoding();
  if (partition.waiting.rows > 0) encode(partition, partition.waiting);
  end_file(partition);
}

std::vector<DataFile> DataWriter::finish() {
  std::unique_ptr<ReadableFile> scratch;
  if (scratch_file_) {
    spill();
    std::exchange(scratch_file_, nullptr)->flush(false);
    scratch = local_disk().open(scratch_.value().path() + "/rows");
  }
  for (latest_ = nullptr; !partitions_.empty(); partitions_.erase(partitions_.begin()))
    write_rest(partitions_.begin()->second, scratch.get());
  streaming_ = waiting_bytes_ = scratch_bytes_ = 0;
  return std::exchange(written_, {});
}

std::vector<DataFile> DataWriter::abandon() {
  if (encoding_.valid()) encoding_.wait();
  latest_ = nullptr;
  partitions_.clear();
  return std::exchange(written_, {});
}

}  // namespace anydelta
