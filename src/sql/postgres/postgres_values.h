#pragma once

#include <optional>
#include <vector>

#include "rows/chunk.h"

// PostgreSQL's binary COPY format, as its documentation and each type's send function define it.
namespace anydelta {

/// Unset for a type that is not decoded here; such a column is selected as text.
std::optional<Type> postgres_type(uint32_t oid, int modifier);

/// `tuples` holds each row as COPY sent it. Only rows that changed are ever decoded.
std::unique_ptr<Chunk> make_copy_chunk(HeaderPtr header, std::vector<uint32_t> oids, PackedRows tuples);

/// Appends a row in COPY's text format.
void append_copy_row(std::string& out, Cells cells, const Schema& columns);

}  // namespace anydelta
