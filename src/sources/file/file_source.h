#pragma once

#include "sources/file/file_system.h"
#include "sources/source.h"

namespace anydelta {

/// Files, standard input or a command's output.
std::unique_ptr<Source> open_file_source(const SourceSettings& settings);

/// The files to read, in name order, once their `ready` marker is there. Throws if there are none, except under
/// `pick = "each"`, where an empty folder just means nothing new.
std::vector<FileStatus> ready_files(const SourceSettings& settings);

}  // namespace anydelta
