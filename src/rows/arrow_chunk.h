#pragma once

#include <arrow/type_fwd.h>

#include "rows/chunk.h"

namespace anydelta {

/// Gives one array per column. It runs on a worker thread.
using ArrowDecoder = std::function<arrow::ArrayVector()>;

/// `header` with the schema's columns.
HeaderPtr arrow_header(const arrow::Schema& schema, Header header);
std::unique_ptr<Chunk> make_arrow_chunk(HeaderPtr header, uint64_t first_row, ArrowDecoder decode);

}  // namespace anydelta
