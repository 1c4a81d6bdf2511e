#include "output/arrow_batches.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/record_batch.h>
#include <arrow/util/decimal.h>

#include <utility>

#include "rows/arrow_status.h"
#include "rows/calendar.h"

namespace anydelta {
namespace {

std::shared_ptr<arrow::DataType> arrow_type(const Type& type) {
  const auto unit = type.scale > 6 ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
  // clang-format off
  switch (type.kind) {
    case Kind::integer: return arrow::int64();
    case Kind::real: return arrow::float64();
    case Kind::boolean: return arrow::boolean();
    case Kind::date: return arrow::date32();
    case Kind::time: return arrow::time64(unit);
    case Kind::timestamp: return arrow::timestamp(unit, type.zoned ? "UTC" : "");
    case Kind::binary: return arrow::binary();
    case Kind::decimal:
      if (type.precision == 0) return arrow::utf8();
      return type.precision <= 38 ? arrow::decimal128(type.precision, type.scale) : arrow::decimal256(type.precision, type.scale);
    default: return arrow::utf8();
  }
  // clang-format on
}

template <typename Builder, typename Value>
arrow::Status append_to(arrow::ArrayBuilder& builder, const Value& value) {
  return static_cast<Builder&>(builder).Append(value);
}

template <typename Builder, typename Decimal>
arrow::Status append_decimal(arrow::ArrayBuilder& builder, std::string_view value, int scale) {
  std::string digits;
  append_padded(digits, value, scale);
  if (const size_t point = digits.find('.');
      point != std::string::npos && std::cmp_greater(digits.size() - point - 1, scale))
    return arrow::Status::Invalid("too many digits");
  std::erase(digits, '.');
  const auto number = Decimal::FromString(digits);
  return number.ok() ? append_to<Builder>(builder, *number) : number.status();
}

/// In the unit of `arrow_type`; unset if out of range.
std::optional<int64_t> ticks_of(std::string_view value, const Type& type) {
  const auto moment = parse_canonical_moment(value);
  if (!moment) return std::nullopt;
  if (type.kind == Kind::date) return moment->days;
  // Counted from the next day, the start of the earliest one need not be in range.
  const int64_t unit = type.scale > 6 ? 1 : 1000;
  const int64_t later = moment->days < 0 ? 1 : 0;
  int64_t ticks = 0;
  if (__builtin_mul_overflow(moment->days + later, kNanosPerDay / unit, &ticks) ||
      __builtin_add_overflow(ticks, (moment->nanos / unit) - (later * kNanosPerDay / unit), &ticks))
    return std::nullopt;
  return ticks;
}

arrow::Status append_moment(arrow::ArrayBuilder& builder, std::string_view value, const Type& type) {
  const auto ticks = ticks_of(value, type);
  if (!ticks) return arrow::Status::Invalid("out of range");
  if (type.kind == Kind::date) return append_to<arrow::Date32Builder>(builder, static_cast<int32_t>(*ticks));
  return append_to<arrow::TimestampBuilder>(builder, *ticks);
}

std::string explain_unheld(std::string_view format, std::string_view value, const Type& type) {
  return cat(format, " cannot hold ", shown(value), " as ", type_name(type),
             ". Write CSV or JSON Lines, or make the column text in `types`");
}

arrow::Status append_typed(arrow::ArrayBuilder& builder, arrow::Type::type id, std::string_view value,
                           const Type& type) {
  // clang-format off
  switch (id) {
    case arrow::Type::INT64: return append_to<arrow::Int64Builder>(builder, parse_integer(value).value());
    case arrow::Type::DOUBLE: return append_to<arrow::DoubleBuilder>(builder, to_double(value));
    case arrow::Type::BOOL: return append_to<arrow::BooleanBuilder>(builder, value == "true");
    case arrow::Type::DECIMAL128: return append_decimal<arrow::Decimal128Builder, arrow::Decimal128>(builder, value, type.scale);
    case arrow::Type::DECIMAL256: return append_decimal<arrow::Decimal256Builder, arrow::Decimal256>(builder, value, type.scale);
    case arrow::Type::TIME64: return append_to<arrow::Time64Builder>(builder, parse_time_of_day(value).value() / (type.scale > 6 ? 1 : 1000));
    case arrow::Type::DATE32: case arrow::Type::TIMESTAMP: return append_moment(builder, value, type);
    default: return append_to<arrow::BinaryBuilder>(builder, value);
  }
  // clang-format on
}

}  // namespace

ArrowBatches::ArrowBatches(std::string_view format, Schema columns)
    : format_(format), context_(cat("cannot write ", format)), columns_(std::move(columns)) {
  arrow::FieldVector fields;
  for (const Column& column : columns_) {
    fields.push_back(arrow::field(column.name, arrow_type(column.type)));
    builders_.push_back(unwrap(arrow::MakeBuilder(fields.back()->type()), context_));
  }
  schema_ = arrow::schema(fields);
}

void ArrowBatches::add(Cells cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    const Cell& cell = cells[i];
    const Column& column = columns_[i];
    if (!cell) {
      check(builders_[i]->AppendNull(), context_);
    } else if (!append_typed(*builders_[i], schema_->field(static_cast<int>(i))->type()->id(), *cell, column.type)
                    .ok()) {
      throw_fault("column ", shown(column.name), ": ", explain_unheld(format_, *cell, column.type));
    }
    bytes_ += 8 + cell.value_or("").size();
  }
  ++rows_;
}

std::shared_ptr<arrow::RecordBatch> ArrowBatches::take() {
  arrow::ArrayVector arrays;
  for (const auto& builder : builders_) arrays.push_back(unwrap(builder->Finish(), context_));
  bytes_ = 0;
  return arrow::RecordBatch::Make(schema_, std::exchange(rows_, 0), arrays);
}

ValueCheck arrow_value_check(std::string_view format, const Type& type) {
  if (type.kind == Kind::decimal && type.precision > 0)
    return [=](std::string_view value) { return is_digit(value.back()) ? "" : explain_unheld(format, value, type); };
  if (type.kind != Kind::date && type.kind != Kind::timestamp) return nullptr;
  return [=](std::string_view value) {
    const bool is_recent = value.find('-') == 4 && (value.starts_with("19") || value.starts_with("20"));
    return is_recent || ticks_of(value, type) ? "" : explain_unheld(format, value, type);
  };
}

}  // namespace anydelta
