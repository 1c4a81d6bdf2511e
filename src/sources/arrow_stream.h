#pragma once

#include "sources/source.h"

struct ArrowArrayStream;

namespace anydelta {

/// Takes the stream over, also when it throws. Its rows can be read once. `name` is for messages.
SourceSettings arrow_stream_source(ArrowArrayStream* stream, const std::string& name);

}  // namespace anydelta
