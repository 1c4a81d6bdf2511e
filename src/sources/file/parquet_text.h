#pragma once

#include <arrow/type_fwd.h>

#include <memory>

namespace parquet {
class PageReader;
}

namespace anydelta {

/// Decodes a flat text column of one row group straight from its pages, several times faster than Arrow's general
/// reader, and keeps a dictionary as a dictionary. Returns null if a page is neither PLAIN nor dictionary-coded.
/// Throws std::out_of_range if the pages contradict themselves.
/// With `snappy`, the pages come still compressed.
std::shared_ptr<arrow::Array> decode_text_pages(parquet::PageReader& pages, int64_t rows, bool nullable, bool snappy);

}  // namespace anydelta
