#include <atomic>
#include <future>
#include <thread>

#include "base/disk.h"
#include "base/error.h"
#include "sources/sql/sql_source.h"
#include "store/row_file.h"

namespace anydelta {
namespace {

/// A package lands in a scratch file and counts only when whole, so a retry never repeats or skips a row.
class PackageReader final : public ResultReader {
 public:
  PackageReader(SourceSettings settings, Names queries, const Header& header)
      : settings_(std::move(settings)),
        queries_(std::move(queries)),
        data_folder_{.disk = &local_disk(), .directory = scratch_.path(), .durable = false},
        promises_(queries_.size()) {
    set_header(header, "packages");
    for (auto& promise : promises_) landed_.push_back(promise.get_future());
    for (int64_t i = 0; i < std::min<int64_t>(settings_.connection.value().max_parallel, std::ssize(queries_)); ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  std::unique_ptr<Chunk> next() override {
    PackedRows rows;
    while (!rows.full() && (file_ || current_ < queries_.size())) {
      if (!file_) {
        file_id_ = landed_[current_++].get();
        offset_ = 0;
        if (file_id_ != 0) file_.emplace(data_folder_, file_id_);
        continue;
      }
      offset_ = file_->read(offset_, block_);
      for (const std::string_view record : block_.records) rows.add_packed(record, ++position_);
      if (offset_ < file_->size()) continue;
      data_folder_.disk->remove(file_->path());
      file_.reset();
    }
    return make_chunk(header_, std::move(rows));
  }

  double share_done() const override { return static_cast<double>(current_) / static_cast<double>(queries_.size()); }

 private:
  void work(const std::stop_token& stop) {
    for (size_t i = 0; !stop.stop_requested() && (i = started_++) < queries_.size();) {
      try {
        FileId id = 0;
        with_retries(settings_.retries, [&] { id = land(queries_[i], stop); }, [](const std::string&) {});
        promises_[i].set_value(id);
      } catch (const std::exception& error) {
        // No longer transient: starting the whole read again is what packages are there to avoid.
        const Error fault(exit_of(error), cat("package ", i + 1, " of ", queries_.size(), ": ", error.what()));
        promises_[i].set_exception(std::make_exception_ptr(fault));
      }
    }
  }

  /// Returns 0 for a package with no rows.
  FileId land(const std::string& sql, const std::stop_token& stop) const {
    const auto database = open_snapshot(settings_);
    const auto reader = database->query(
        sql, {.origin = header_->origin, .key = header_->key, .wanted_as_text = header_->wanted_as_text});
    if (reader->header()->columns != header_->columns)
      throw_fault(header_->origin, " changed its columns during the read");
    RowFileWriter file(data_folder_);
    Row row;
    std::string packed;
    while (const auto chunk = reader->next()) {
      if (stop.stop_requested()) return 0;
      Blocks blocks(file.id());
      for (size_t i = 0, count = chunk->load(); i < count; ++i) {
        chunk->read(i, row);
        packed.clear();
        append_cells(packed, row.cells());
        blocks.add(packed);
      }
      blocks.close();
      file.append(blocks);
    }
    if (has_read_replaced_storage(*database))
      throw TransientError("a table was truncated or rewritten while the read waited for it. Run the feed again");
    file.finish();
    return file.records() > 0 ? file.id() : 0;
  }

  SourceSettings settings_;
  Names queries_;
  ScratchDirectory scratch_;
  DataFolder data_folder_;
  std::vector<std::promise<FileId>> promises_;
  std::vector<std::future<FileId>> landed_;
  std::atomic<size_t> started_ = 0;
  std::atomic<size_t> current_ = 0;
  FileId file_id_ = 0;
  std::optional<RowFile> file_;
  uint64_t offset_ = 0;
  Block block_;
  /// Last, so that they are joined before what they use is destroyed.
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<Reader> read_packages(const SourceSettings& settings, Names queries, const Header& header) {
  return std::make_unique<PackageReader>(settings, std::move(queries), header);
}

}  // namespace anydelta
