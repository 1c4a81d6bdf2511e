#include "targets/delta/file_encoder.h"

#include <arrow/memory_pool.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <unordered_set>

#include "base/pipeline.h"
#include "output/sink_stream.h"
#include "rows/calendar.h"
#include "rows/number.h"
#include "targets/delta/spark_calendar.h"

namespace anydelta {
namespace {

constexpr int kDigitsOfInt32 = 9;
constexpr int kDigitsOfInt64 = 18;
constexpr size_t kBatchCells = 1024;
constexpr size_t kBytesWorthThreads = 256 << 10;

__extension__ using Int128 = __int128;

parquet::schema::NodePtr parquet_column(const Column& column) {
  using Logical = parquet::LogicalType;
  using Physical = parquet::Type;
  const Type& type = column.type;
  const auto node = [&](const std::shared_ptr<const Logical>& logical, Physical::type physical, int length = -1) {
    return parquet::schema::PrimitiveNode::Make(column.name, parquet::Repetition::OPTIONAL, logical, physical, length);
  };
  // clang-format off
  switch (type.kind) {
    case Kind::integer: return node(Logical::None(), Physical::INT64);
    case Kind::real: return node(Logical::None(), Physical::DOUBLE);
    case Kind::boolean: return node(Logical::None(), Physical::BOOLEAN);
    case Kind::date: return node(Logical::Date(), Physical::INT32);
    case Kind::timestamp: return node(Logical::Timestamp(type.zoned, Logical::TimeUnit::MICROS), Physical::INT64);
    case Kind::binary: return node(Logical::None(), Physical::BYTE_ARRAY);
    case Kind::decimal: break;
    default: return node(Logical::String(), Physical::BYTE_ARRAY);
  }
  // clang-format on
  const auto decimal = Logical::Decimal(type.precision, type.scale);
  if (type.precision > kDigitsOfInt64) return node(decimal, Physical::FIXED_LEN_BYTE_ARRAY, sizeof(Int128));
  return node(decimal, type.precision > kDigitsOfInt32 ? Physical::INT64 : Physical::INT32);
}

/// Filling a dictionary that is then given up costs more than all the rest of encoding.
bool repeats_values(std::string_view packed) {
  constexpr size_t sample = 4096;
  std::unordered_set<std::string_view> distinct;
  size_t count = 0;
  for (; count < sample && !packed.empty(); ++count) distinct.insert(take_cell(packed).value_or(""));
  return distinct.size() * 10 <= count * 9;
}

/// The number times ten to the power of its type's scale.
template <typename Integer>
Integer unscaled(std::string_view number, const Type& type) {
  if (!is_digit(number.back()) || !fits(number, type))
    throw_fault("Delta's type ", type_name(type), " cannot hold ", shown(number), ". Make the column text in `types`");
  Integer value = 0;
  for (const char digit : number) {
    if (is_digit(digit)) value = (value * 10) + (digit - '0');
  }
  const size_t point = number.find('.');
  for (size_t places = point == std::string_view::npos ? 0 : number.size() - point - 1;
       std::cmp_less(places, type.scale); ++places)
    value *= 10;
  return number.front() == '-' ? -value : value;
}

Moment moment_of(std::string_view text) {
  const auto moment = parse_moment(text);
  if (!moment) throw_fault("Delta cannot hold the date ", shown(text), ". Make the column text in `types`");
  return *moment;
}

/// `convert` gets a cell's text and its place in the batch. Returns the number of NULLs.
template <typename Writer, typename Convert>
int64_t encode_cells(parquet::ColumnWriter& writer, std::string_view packed, const Convert& convert) {
  std::array<typename Writer::T, kBatchCells> values{};
  std::array<int16_t, kBatchCells> is_set{};
  int64_t nulls = 0;
  while (!packed.empty()) {
    size_t cells = 0;
    size_t set = 0;
    for (; cells < kBatchCells && !packed.empty(); ++cells) {
      const uint64_t tag = take_varint(packed);
      is_set[cells] = tag > 0 ? 1 : 0;
      if (tag == 0) continue;
      values[set] = convert(take_bytes(packed, tag - 1), set);
      ++set;
    }
    nulls += static_cast<int64_t>(cells - set);
    static_cast<Writer&>(writer).WriteBatch(static_cast<int64_t>(cells), is_set.data(), nullptr, values.data());
  }
  return nulls;
}

void encode_decimals(parquet::ColumnWriter& writer, std::string_view packed, const Type& type) {
  if (type.precision <= kDigitsOfInt32) {
    encode_cells<parquet::Int32Writer>(writer, packed,
                                       [&](auto text, size_t) { return unscaled<int32_t>(text, type); });
  } else if (type.precision <= kDigitsOfInt64) {
    encode_cells<parquet::Int64Writer>(writer, packed,
                                       [&](auto text, size_t) { return unscaled<int64_t>(text, type); });
  } else {
    std::array<std::array<uint8_t, sizeof(Int128)>, kBatchCells> big_endian{};
    encode_cells<parquet::FixedLenByteArrayWriter>(writer, packed, [&](auto text, size_t place) {
      big_endian[place] = std::bit_cast<std::array<uint8_t, sizeof(Int128)>>(unscaled<Int128>(text, type));
      std::ranges::reverse(big_endian[place]);
      return parquet::FixedLenByteArray(big_endian[place].data());
    });
  }
}

/// Readers sort NaN above all numbers, so a column with one has no bounds. JSON cannot spell infinity either.
ValueBounds encode_reals(parquet::ColumnWriter& writer, std::string_view packed) {
  double low = INFINITY;
  double high = -INFINITY;
  bool has_values = false;
  bool is_finite = true;
  const int64_t nulls = encode_cells<parquet::DoubleWriter>(writer, packed, [&](auto text, size_t) {
    const double number = to_double(text);
    low = std::min(low, number);
    high = std::max(high, number);
    has_values = true;
    is_finite &= std::isfinite(number);
    return number;
  });
  ValueBounds bounds{.nulls = nulls, .has_values = has_values};
  if (!has_values || !is_finite) return bounds;
  append_real(bounds.low.emplace(), low);
  append_real(bounds.high.emplace(), high);
  return bounds;
}

void encode_column(parquet::ColumnWriter& writer, std::string_view packed, const Type& type, ValueBounds& of_reals) {
  switch (type.kind) {
    case Kind::integer:
      encode_cells<parquet::Int64Writer>(writer, packed, [](auto text, size_t) {
        // A shape negates and subtracts measures.
        if (const auto number = parse_integer(text)) return *number;
        throw_fault("Delta's type long cannot hold ", shown(text),
                    ". Make the measure a decimal of 20 digits in `types`, and give the target a new `directory`");
      });
      break;
    case Kind::decimal:
      encode_decimals(writer, packed, type);
      break;
    case Kind::real:
      of_reals.add(encode_reals(writer, packed), type);
      break;
    case Kind::boolean:
      encode_cells<parquet::BoolWriter>(writer, packed, [](auto text, size_t) { return text == "true"; });
      break;
    case Kind::date:
      encode_cells<parquet::Int32Writer>(writer, packed,
                                         [](auto text, size_t) { return static_cast<int32_t>(moment_of(text).days); });
      break;
    case Kind::timestamp:
      encode_cells<parquet::Int64Writer>(writer, packed, [](auto text, size_t) { return moment_of(text).micros(); });
      break;
    default:
      encode_cells<parquet::ByteArrayWriter>(writer, packed,
                                             [](auto text, size_t) { return parquet::ByteArray(text); });
  }
}

}  // namespace

size_t PackedColumns::bytes() const {
  size_t sum = 0;
  for (const std::string& column : columns) sum += column.size();
  return sum;
}

FileEncoder::FileEncoder(const std::string& path, Schema columns, std::vector<size_t> described,
                         const PackedColumns& sample)
    : columns_(std::move(columns)),
      described_(std::move(described)),
      bounds_(columns_.size(), {.nulls = 0, .has_values = false}),
      file_(path),
      stream_(std::make_shared<SinkStream>([this](std::string_view part) {
        file_.write(part);
        bytes_ += std::ssize(part);
      })) {
  parquet::schema::NodeVector nodes;
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(arrow::system_memory_pool())->compression(parquet::Compression::SNAPPY);
  properties.enable_page_checksum()->disable_write_page_index();
  properties.set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  for (size_t i = 0; i < columns_.size(); ++i) {
    nodes.push_back(parquet_column(columns_[i]));
    if (!repeats_values(sample.columns[i])) properties.disable_dictionary(columns_[i].name);
    // Parquet's own bounds pass over NaN, and a reader that trusts them would skip it.
    if (columns_[i].type.kind == Kind::real) properties.disable_statistics(columns_[i].name);
  }
  const auto schema = parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, nodes);
  writer_ = parquet::ParquetFileWriter::Open(stream_, std::static_pointer_cast<parquet::schema::GroupNode>(schema),
                                             properties.build(), gregorian_calendar_notes());
}

FileEncoder::~FileEncoder() { stream_->abandon(); }

void FileEncoder::add(const PackedColumns& group, unsigned threads) {
  parquet::RowGroupWriter* writer = writer_->AppendBufferedRowGroup();
  size_t next = 0;
  Pipeline::run(group.bytes() < kBytesWorthThreads ? 1 : threads, [&]() -> Pipeline::Task {
    if (next == columns_.size()) return {};
    return [&, i = next++](Pipeline::Turn&) {
      encode_column(*writer->column(static_cast<int>(i)), group.columns[i], columns_[i].type, bounds_[i]);
    };
  });
  writer->Close();
  rows_ += group.rows;
}

void FileEncoder::finish(DataFile& file) {
  writer_->Close();
  file_.commit();
  const auto footer = writer_->metadata();
  std::vector<std::pair<Column, ValueBounds>> described;
  for (const size_t i : described_) {
    const Type& type = columns_[i].type;
    for (int group = 0; group < footer->num_row_groups() && type.kind != Kind::real; ++group)
      bounds_[i].add(ValueBounds::of_chunk(*footer->RowGroup(group)->ColumnChunk(static_cast<int>(i)), type), type);
    described.emplace_back(columns_[i], bounds_[i]);
  }
  file.size = bytes_;
  file.records = rows_;
  file.stats = statistics_json(rows_, described);
}

}  // namespace anydelta
