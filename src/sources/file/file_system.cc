#include "sources/file/file_system.h"

#include <arrow/buffer.h>
#include <arrow/filesystem/s3fs.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/disk.h"
#include "base/hash.h"
#include "base/planted_bug.h"
#include "rows/arrow_status.h"
#include "sources/objects/object_store.h"

namespace anydelta {
namespace {

ObjectStore& store_of(const std::string& path) {
  static std::mutex mutex;
  static auto& stores = *new std::map<std::string, std::unique_ptr<ObjectStore>>;
  const std::scoped_lock lock(mutex);
  const ObjectUrl url(path);
  auto& store = stores[url.root];
  if (!store) store = path.starts_with("s3:") ? open_s3_bucket(url) : open_azure_container(url);
  return *store;
}

/// `beside` is any URL in the same store.
FileStatus status_of(const arrow::fs::FileInfo& info, const std::string& beside) {
  // Listings give milliseconds and single look-ups whole seconds.
  const auto seconds = std::chrono::floor<std::chrono::seconds>(info.mtime()).time_since_epoch().count();
  return {.path = ObjectUrl(beside).root + info.path().substr(info.path().find('/')),
          .size = info.size(),
          .modified = seconds * 1'000'000'000};
}

std::vector<FileStatus> list_objects(const std::string& directory, bool recursive) {
  ObjectStore& store = store_of(directory);
  arrow::fs::FileSelector selector;
  selector.base_dir = store.path_in_files(directory);
  if (selector.base_dir.ends_with('/')) selector.base_dir.pop_back();
  selector.allow_not_found = true;
  selector.recursive = recursive;
  std::vector<FileStatus> files;
  for (const auto& info : unwrap(store.files().GetFileInfo(selector), directory)) {
    if (info.IsFile()) files.push_back(status_of(info, directory));
  }
  return files;
}

constexpr size_t kMostFolderDepth = 32;

/// Where the first folder named `**` starts.
size_t find_any_depth(const std::string& pattern) { return ("/" + pattern).find("/**/"); }

/// The pattern with so many folders in place of its `**`.
std::string at_depth(std::string pattern, size_t depth) {
  const size_t at = find_any_depth(pattern);
  if (at == std::string::npos) return pattern;
  pattern.erase(at, 3);
  for (; depth > 0; --depth) pattern.insert(at, "*/");
  return pattern;
}

std::vector<FileStatus> find_objects(const std::string& pattern) {
  const size_t slash = pattern.rfind('/', pattern.find_first_of("*?["));
  if (slash < ObjectUrl(pattern).root.size()) throw_usage(pattern, ": a pattern cannot stand for a bucket. Name one");
  auto files = list_objects(pattern.substr(0, slash), pattern.find('/', slash + 1) != std::string::npos);
  std::erase_if(files, [&](const FileStatus& file) {
    const ptrdiff_t depth = std::ranges::count(file.path, '/') - std::ranges::count(pattern, '/') + 1;
    return depth < 0 || !matches_pattern(at_depth(pattern, depth), file.path);
  });
  return files;
}

Names matching_paths(const std::string& pattern) {
  glob_t found{};
  const auto unreadable = [](const char*, int error) { return error == ENOENT || error == ENOTDIR ? 0 : 1; };
  const int code = glob(pattern.c_str(), GLOB_NOSORT, unreadable, &found);
  Names paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (code == GLOB_ABORTED) throw_fault("cannot list ", pattern, ": ", system_message());
  return paths;
}

std::vector<FileStatus> find_local_files(const std::string& pattern) {
  const size_t any_depth = find_any_depth(pattern);
  std::vector<FileStatus> files;
  for (size_t depth = 0; depth <= kMostFolderDepth; ++depth) {
    for (const std::string& path : matching_paths(at_depth(pattern, depth))) {
      if (auto status = file_status(path)) {
        files.push_back(std::move(*status));
      } else if (std::filesystem::is_symlink(path) && !std::filesystem::exists(path)) {
        throw_fault(path, " is a link to a file that is not there. Restore that file, or remove the link");
      }
    }
    if (any_depth == std::string::npos || matching_paths(at_depth(pattern.substr(0, any_depth + 3), depth + 1)).empty())
      return files;
  }
  throw_fault(pattern, ": the folders are nested deeper than the limit of ", kMostFolderDepth,
              ". Look for a link that leads back up");
}

}  // namespace

bool is_glob(std::string_view path) { return path.find_first_of("*?[") != std::string_view::npos; }

std::string escape_glob(std::string_view path) {
  std::string escaped;
  for (const char c : path) escaped += is_glob({&c, 1}) ? cat('[', c, ']') : cat(c);
  return escaped;
}

bool is_remote(std::string_view path) {
  return path.starts_with("s3://") || path.starts_with("abfs://") || path.starts_with("abfss://");
}

std::optional<FileStatus> file_status(const std::string& path) {
  if (is_remote(path)) {
    ObjectStore& store = store_of(path);
    const auto info = unwrap(store.files().GetFileInfo(store.path_in_files(path)), path);
    return info.IsFile() ? std::optional(status_of(info, path)) : std::nullopt;
  }
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT && errno != ENOTDIR) throw_fault("cannot read ", path, ": ", system_message());
    return std::nullopt;
  }
  if (S_ISDIR(status.st_mode)) return std::nullopt;
  if (!S_ISREG(status.st_mode)) return FileStatus{.path = path, .size = -1};
  return FileStatus{.path = path,
                    .size = status.st_size,
                    .modified = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

std::vector<FileStatus> find_files(const std::string& pattern) {
  if (auto status = file_status(pattern)) return {std::move(*status)};
  if (!is_glob(pattern)) return {};
  const std::string whole = ('/' + pattern).ends_with("/**") ? pattern + "/*" : pattern;
  std::vector<FileStatus> files = is_remote(whole) ? find_objects(whole) : find_local_files(whole);
  std::ranges::sort(files, {}, &FileStatus::path);
  return files;
}

std::vector<FileStatus> list_files_below(const std::string& directory) {
  if (is_remote(directory)) return list_objects(directory, true);
  std::vector<FileStatus> files;
  if (!std::filesystem::is_directory(directory)) return files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (auto status = file_status(entry.path())) files.push_back(std::move(*status));
  }
  std::ranges::sort(files, {}, &FileStatus::path);
  return files;
}

std::shared_ptr<arrow::io::RandomAccessFile> open_random_access(const std::string& path) {
  if (is_remote(path)) return unwrap(store_of(path).files().OpenInputFile(store_of(path).path_in_files(path)), path);
  if (access(path.c_str(), R_OK) != 0) throw_fault("cannot read ", path, ": ", system_message());
  return unwrap(arrow::io::ReadableFile::Open(path, arrow::system_memory_pool()), path);
}

std::string read_whole_file(const std::string& path) {
  const auto file = open_random_access(path);
  return unwrap(file->Read(unwrap(file->GetSize(), path)), path)->ToString();
}

void remove_file(const std::string& path) {
  if (is_remote(path)) {
    store_of(path).remove(path);
  } else {
    local_disk().remove(path);
  }
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  if (is_remote(path_)) {
    stream_ = store_of(path_).create(path_);
    return;
  }
  temporary_ = cat(parent_directory(path_), "/.anydelta-", random_id(), ".tmp");
  auto opened = arrow::io::FileOutputStream::Open(temporary_);
  if (!opened.ok()) throw_fault("cannot write ", path_, ": ", system_message());
  stream_ = *opened;
  // What replaces a private file stays private.
  if (struct stat old{}; stat(path_.c_str(), &old) == 0) fchmod((*opened)->file_descriptor(), old.st_mode & 0777U);
}

AtomicFile::~AtomicFile() {
  if (committed_) return;
  std::ignore = stream_->Abort();
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::remove_leftovers(const std::string& directory) {
  if (is_remote(directory)) return;
  for (const std::string& name : local_disk().list(directory)) {
    if (matches_pattern(".anydelta-*.tmp", name)) local_disk().remove(cat(directory, '/', name));
  }
}

void AtomicFile::write(std::string_view bytes) { check(stream_->Write(bytes), path_); }

void AtomicFile::close() {
  if (const auto* local = dynamic_cast<arrow::io::FileOutputStream*>(stream_.get())) {
    if (!is_planted("delivered file not synced") && fsync(local->file_descriptor()) != 0)
      throw_fault("cannot sync ", path_, ": ", system_message());
  }
  check(stream_->Close(), path_);
}

bool AtomicFile::put_if_absent(const std::string& path, std::string_view bytes) {
  if (is_remote(path)) return store_of(path).put_if_absent(path, bytes);
  AtomicFile file(path);
  file.write(bytes);
  file.close();
  // Unlike a rename, a link never replaces a file.
  if (link(file.temporary_.c_str(), path.c_str()) != 0) {
    if (errno == EEXIST) return false;
    const bool has_no_links = errno == EPERM || errno == ENOTSUP || errno == ENOSYS;
    throw_fault("cannot write ", path, ": ", system_message(),
                has_no_links ? ". Put-if-absent needs a file system with hard links, so choose another place" : "");
  }
  local_disk().sync_directory(parent_directory(path));
  return true;
}

void AtomicFile::commit() {
  close();
  if (!temporary_.empty()) {
    if (rename(temporary_.c_str(), path_.c_str()) != 0) throw_fault("cannot write ", path_, ": ", system_message());
    local_disk().sync_directory(parent_directory(path_));
  }
  committed_ = true;
}

void shut_down_file_systems() {
  if (arrow::fs::IsS3Initialized()) std::ignore = arrow::fs::FinalizeS3();
}

}  // namespace anydelta
