#include <arrow/array.h>
#include <arrow/io/interfaces.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "rows/arrow_chunk.h"
#include "rows/arrow_status.h"
#include "sources/file/formats.h"
#include "sources/file/parquet_text.h"

namespace anydelta {
namespace {

/// A row group up to this size is one chunk, decoded by its worker. A larger one is streamed in slices.
constexpr int64_t kMostGroupBytes = 48 << 20;
constexpr int64_t kSliceBytes = 16 << 20;
constexpr int64_t kMostChunkRows = 1 << 20;

struct ParquetFile {
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::string context;
};

parquet::ReaderProperties file_properties() {
  // Arrow's own allocator hands memory back to the kernel between row groups, which costs more than decoding some.
  parquet::ReaderProperties properties(arrow::system_memory_pool());
  properties.set_page_checksum_verification(true);
  return properties;
}

/// Decodes one row group, or with a negative group only the schema.
class GroupReader {
 public:
  GroupReader(const ParquetFile& source, int group, int64_t batch_rows) : source_(source), group_(group) {
    parquet::ReaderProperties reading = file_properties();
    if (group >= 0 && batch_rows < source.metadata->RowGroup(group)->num_rows()) reading.enable_buffered_stream();
    parquet::ArrowReaderProperties properties;
    properties.set_pre_buffer(false);
    properties.set_batch_size(batch_rows);
    properties.set_arrow_extensions_enabled(true);
    // Spark's legacy stamps would overflow nanoseconds in the year 9999, which SAP data is full of.
    properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(source.file, reading, source.metadata), source_.context);
    check(builder.memory_pool(arrow::system_memory_pool())->properties(properties)->Build(&reader_), source_.context);
  }

  parquet::arrow::FileReader& file() { return *reader_; }

  /// The whole group.
  arrow::ArrayVector read_all(int64_t rows) try {
    const auto group = reader_->parquet_reader()->RowGroup(group_);
    arrow::ArrayVector columns;
    std::vector<int> left_to_arrow;
    for (const parquet::arrow::SchemaField& field : reader_->manifest().schema_fields) {
      auto& column = columns.emplace_back();
      if (field.is_leaf() && field.field->type()->id() == arrow::Type::STRING) column = read_text(*group, field, rows);
      if (!column) collect_leaves(field, left_to_arrow);
    }
    if (left_to_arrow.empty()) return columns;
    batches_ = unwrap(reader_->GetRecordBatchReader({group_}, left_to_arrow), source_.context);
    const arrow::ArrayVector others = read_slice(rows);
    size_t next = 0;
    for (auto& column : columns) {
      if (!column) column = others.at(next++);
    }
    return columns;
  } catch (const parquet::ParquetException& error) {
    throw_fault(source_.context, ": ", printable(error.what()));
  } catch (const std::out_of_range& error) {
    throw_fault(source_.context, ": ", error.what());
  }

  /// Exactly the next `rows` rows.
  arrow::ArrayVector read_slice(int64_t rows) {
    if (!batches_) batches_ = unwrap(reader_->GetRecordBatchReader({group_}), source_.context);
    arrow::RecordBatchVector parts;
    int64_t got = 0;
    for (; got < rows && parts.emplace_back(unwrap(batches_->Next(), source_.context));
         got += parts.back()->num_rows()) {
    }
    if (got != rows) throw_fault(source_.context, ": a row group does not have the rows that it claims");
    return (parts.size() == 1 ? parts.front() : unwrap(arrow::ConcatenateRecordBatches(parts), source_.context))
        ->columns();
  }

 private:
  std::shared_ptr<arrow::Array> read_text(parquet::RowGroupReader& group, const parquet::arrow::SchemaField& field,
                                          int64_t rows) const {
    const bool nullable = field.level_info.def_level > 0;
    const auto chunk = group.metadata()->ColumnChunk(field.column_index);
    // Early versions of Arrow's own writer said of some compressed pages that they were not.
    const bool misleading =
        source_.metadata->writer_version().VersionLt(parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
    if (chunk->compression() != parquet::Compression::SNAPPY || chunk->crypto_metadata() || misleading)
      return decode_text_pages(*group.GetColumnPageReader(field.column_index), rows, nullable, false);
    int64_t start = chunk->data_page_offset();
    if (chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0)
      start = std::min(start, chunk->dictionary_page_offset());
    const int64_t size = std::min(chunk->total_compressed_size(), unwrap(source_.file->GetSize(), source_.context));
    const auto bytes =
        std::make_shared<arrow::io::BufferReader>(unwrap(source_.file->ReadAt(start, size), source_.context));
    const auto pages =
        parquet::PageReader::Open(bytes, chunk->num_values(), parquet::Compression::UNCOMPRESSED, file_properties(),
                                  *source_.metadata->schema()->Column(field.column_index));
    return decode_text_pages(*pages, rows, nullable, true);
  }

  static void collect_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& out) {
    if (field.is_leaf()) out.push_back(field.column_index);
    for (const auto& child : field.children) collect_leaves(child, out);
  }

  ParquetFile source_;
  int group_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

class ParquetReader final : public Reader {
 public:
  ParquetReader(std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name, const FileOptions& options)
      : source_{.file = std::move(file), .context = name + " is cut off, damaged or not Parquet; export it again"} {
    GroupReader opened(source_, -1, 1);
    source_.metadata = opened.file().parquet_reader()->metadata();
    std::shared_ptr<arrow::Schema> schema;
    check(opened.file().GetSchema(&schema), source_.context);
    header_ = arrow_header(*schema, {.format = options.text_format(), .spelling = "parquet", .origin = name});
  }

  HeaderPtr header() override { return header_; }

  std::unique_ptr<Chunk> next() override {
    while (left_in_group_ == 0) {
      if (++group_ >= source_.metadata->num_row_groups()) return nullptr;
      const auto group = source_.metadata->RowGroup(group_);
      const int64_t rows = group->num_rows();
      if (rows <= 0) continue;
      if (std::cmp_greater(group->total_byte_size() / rows, kMaxRecordBytes))
        throw_fault(header_->place(rows_ + 1), ": the rows unpack to more than the limit of ", kMaxRecordBytes >> 20U,
                    " MB each. Export them without the longest column");
      if (group->total_byte_size() <= kMostGroupBytes && rows <= kMostChunkRows) {
        return make(
            rows, [source = source_, index = group_, rows] { return GroupReader(source, index, rows).read_all(rows); });
      }
      left_in_group_ = rows;
      slice_rows_ = std::clamp<int64_t>(kSliceBytes / ((group->total_byte_size() / rows) + 1), 1, 65'536);
      slices_ = std::make_unique<GroupReader>(source_, group_, slice_rows_);
    }
    const int64_t rows = std::min(slice_rows_, left_in_group_);
    left_in_group_ -= rows;
    return make(rows, [slice = slices_->read_slice(rows)] { return slice; });
  }

  double share_done() const override {
    return static_cast<double>(rows_) / static_cast<double>(std::max<int64_t>(source_.metadata->num_rows(), 1));
  }

 private:
  std::unique_ptr<Chunk> make(int64_t rows, ArrowDecoder decode) {
    return make_arrow_chunk(header_, rows_.fetch_add(rows), std::move(decode));
  }

  ParquetFile source_;
  HeaderPtr header_;
  int group_ = -1;
  std::atomic<int64_t> rows_ = 0;
  std::unique_ptr<GroupReader> slices_;
  int64_t slice_rows_ = 0;
  int64_t left_in_group_ = 0;
};

}  // namespace

std::unique_ptr<Reader> read_parquet(std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name,
                                     const FileOptions& options) {
  return std::make_unique<ParquetReader>(std::move(file), name, options);
}

}  // namespace anydelta
