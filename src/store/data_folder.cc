#include "store/data_folder.h"

#include "base/error.h"
#include "base/hash.h"

namespace anydelta {

std::string DataFolder::stem(FileId id) { return to_hex(bytes_of(id)); }

std::string DataFolder::path(FileId id, std::string_view extension) const {
  return cat(directory, '/', stem(id), '.', extension);
}

std::unique_ptr<ReadableFile> DataFolder::open(FileId id, std::string_view extension) const {
  try {
    return disk->open(path(id, extension));
  } catch (const Error& error) {
    throw_fault(error.what(), ". If this store file is lost, restore the store from a backup; see docs/store.md");
  }
}

void throw_damaged(std::string_view path, std::string_view how) {
  throw_fault("the store file ", path, " is damaged: ", how, ". Restore the store from a backup; see docs/store.md");
}

}  // namespace anydelta
