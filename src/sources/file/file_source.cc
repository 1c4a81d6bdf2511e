#include "sources/file/file_source.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "base/disk.h"
#include "base/error.h"
#include "sources/file/folder_columns.h"
#include "sources/file/formats.h"
#include "sources/file/margins.h"

namespace anydelta {
namespace {

std::shared_ptr<arrow::io::RandomAccessFile> hold_in_memory(const ByteSource& bytes) {
  constexpr size_t most_bytes = size_t{1} << 30U;
  std::string all;
  std::string block(1 << 20, '\0');
  while (const size_t got = bytes(block)) {
    if (all.size() + got > most_bytes) {
      throw_fault(
          "with `mask`, a copy of the source is held in memory, and this one passes the limit of 1 GiB. Read it as a "
          "plain file, or in smaller parts");
    }
    all.append(block, 0, got);
  }
  return std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(all)));
}

/// Parquet and workbooks keep their index at the end, so a stream of them must land in a file first.
std::shared_ptr<arrow::io::RandomAccessFile> save_to_scratch_file(const ByteSource& bytes, const FileOptions& options) {
  if (options.stays_off_disk) return hold_in_memory(bytes);
  const ScratchDirectory scratch;
  const std::string path = scratch.path() + "/input";
  const auto file = local_disk().create(path);
  std::string block(1 << 20, '\0');
  while (const size_t got = bytes(block)) file->append({block.data(), got});
  file->flush(false);
  return open_random_access(path);
}

using AdvicePtr = std::shared_ptr<AdviceList>;

bool needs_random_access(const FileOptions& options) {
  return options.format == FileFormat::parquet || options.format == FileFormat::xlsx;
}

std::unique_ptr<Reader> read_indexed(std::shared_ptr<arrow::io::RandomAccessFile> file, const std::string& name,
                                     const FileOptions& options, const AdvicePtr& advice) {
  if (options.format == FileFormat::parquet) return read_parquet(std::move(file), name, options);
  return without_margins(read_workbook(std::move(file), name, options, *advice), options, advice);
}

std::unique_ptr<Reader> read_stream(ByteSource bytes, const std::string& name, const FileOptions& options,
                                    const AdvicePtr& advice) {
  bytes = decompress(std::move(bytes), name);
  if (needs_random_access(options)) return read_indexed(save_to_scratch_file(bytes, options), name, options, advice);
  bytes = decode_text(std::move(bytes), options.encoding, name);
  if (options.format == FileFormat::jsonl) return read_json_lines(std::move(bytes), name, options);
  const auto read = options.format == FileFormat::sap_list ? read_sap_list : read_csv;
  return without_margins(read(std::move(bytes), name, options, *advice), options, advice);
}

/// Several files as one table, or one file from a `copy` of it.
class FilesReader final : public Reader {
 public:
  FilesReader(std::vector<FileStatus> files, FileOptions options, AdvicePtr advice, FolderChoice folders,
              std::shared_ptr<arrow::io::RandomAccessFile> copy = nullptr)
      : files_(std::move(files)),
        options_(std::move(options)),
        advice_(std::move(advice)),
        folders_(std::move(folders)),
        copy_(std::move(copy)) {
    for (const FileStatus& file : files_) total_bytes_ += file.size;
    open();
    // A part in JSON Lines may be empty, and then says nothing of the columns.
    if (first_header_->open_ended && first_header_->columns.empty()) first_chunk_ = next_chunk();
    if (first_chunk_) first_header_ = first_chunk_->header();
  }

  HeaderPtr header() override { return first_header_; }
  std::unique_ptr<Chunk> next() override { return first_chunk_ ? std::move(first_chunk_) : next_chunk(); }

  double share_done() const override {
    return total_bytes_ > 0 ? static_cast<double>(bytes_done_) / static_cast<double>(total_bytes_) : -1;
  }

 private:
  std::unique_ptr<Chunk> next_chunk() {
    while (current_ < files_.size()) {
      if (auto chunk = reader_->next()) {
        const double share = reader_->share_done();
        if (share >= 0)
          bytes_done_ = bytes_before_ + static_cast<int64_t>(share * static_cast<double>(files_[current_].size));
        return chunk;
      }
      const FileStatus& file = files_[current_];
      if (!copy_ && file.size >= 0 && file_status(file.path) != file) {
        throw TransientError(file.path +
                             " changed while it was read. Let the export finish first; `ready` can wait for it");
      }
      bytes_before_ += file.size;
      if (++current_ < files_.size()) open();
    }
    return nullptr;
  }

  void open() {
    const FileStatus& file = files_[current_];
    FileOptions options = options_;
    if (!options.format) options.format = format_of_name(file.path);
    if (needs_random_access(options) && file.size >= 0 && !is_compressed_name(file.path)) {
      reader_ = read_indexed(copy_ ? copy_ : open_random_access(file.path), file.path, options, advice_);
    } else {
      const auto counted_bytes = [this, bytes = copy_ ? bytes_in(copy_, file.path)
                                                      : open_bytes(file.path)](std::span<char> out) {
        const size_t got = bytes(out);
        bytes_done_ += static_cast<int64_t>(got);
        return got;
      };
      reader_ = read_stream(counted_bytes, file.path == "-" ? "standard input" : file.path, options, advice_);
    }
    reader_ = with_folder_columns(std::move(reader_), folders_.columns_of(file.path));
    if (!first_header_) first_header_ = reader_->header();
    require_same_columns(*reader_->header());
  }

  void require_same_columns(const Header& header) const {
    const auto folded = [](const Header& of) {
      Names names;
      for (const Column& column : of.columns) names.push_back(fold_name(column.name));
      std::ranges::sort(names);
      return names;
    };
    if (header.open_ended || folded(header) == folded(*first_header_)) return;
    if (header.columns.empty() || first_header_->columns.empty()) {
      throw_fault(header.columns.empty() ? header.origin : first_header_->origin,
                  " is empty, without even a header. Complete or remove it");
    }
    throw_fault(header.origin, " has the columns ", shown(join(column_names(header.columns))), ", but ",
                first_header_->origin, " has ", shown(join(column_names(first_header_->columns))),
                ". Files that are read as one table need the same columns; narrow the pattern, or set `pick`");
  }

  std::vector<FileStatus> files_;
  FileOptions options_;
  AdvicePtr advice_;
  FolderChoice folders_;
  std::shared_ptr<arrow::io::RandomAccessFile> copy_;
  size_t current_ = 0;
  int64_t total_bytes_ = 0;
  int64_t bytes_before_ = 0;
  std::atomic<int64_t> bytes_done_ = 0;
  std::unique_ptr<Reader> reader_;
  HeaderPtr first_header_;
  std::unique_ptr<Chunk> first_chunk_;
};

class FileSource final : public Source {
 public:
  explicit FileSource(SourceSettings settings) : settings_(std::move(settings)) {}

  bool selects() const override { return !settings_.command.empty(); }

  std::unique_ptr<Reader> read(const Selection& selection) override {
    if (settings_.command.empty()) {
      std::vector<FileStatus> files = ready_files(settings_);
      FolderChoice folders = choose_folders(files, selection);
      return std::make_unique<FilesReader>(std::move(files), settings_.options, advice_, std::move(folders));
    }
    const auto process =
        std::make_shared<Process>(settings_.command, settings_.directory, selection.environment, settings_.timeout);
    return read_stream([process](std::span<char> out) { return process->read(out); },
                       cat("the output of ", shown(settings_.command.front())), settings_.options, advice_);
  }

  void expect_columns(const Names& known) override { known_ = known; }
  std::vector<Advice> advice() const { return advice_->all(); }

  Names notes() const override {
    Names notes;
    for (const Advice& one : advice()) notes.push_back("warning: " + one.words());
    return notes;
  }

 private:
  /// Unasked, only the folders that a pattern's wildcards find in the parts of one table are columns. A folder that
  /// dates a full export would otherwise change every row each day.
  FolderChoice choose_folders(const std::vector<FileStatus>& files, const Selection& selection) {
    const std::string pattern = resolve_path(settings_.directory, settings_.file);
    if (const auto wanted = settings_.options.folder_columns)
      return {.start = *wanted ? pattern.size() - settings_.file.size() : SIZE_MAX};
    if (settings_.pick != Pick::all || files.front().path == pattern) return {};
    const size_t wildcard = pattern.find_first_of("*?[", pattern.size() - settings_.file.size());
    FolderChoice choice{.start = pattern.rfind('/', wildcard) + 1};
    if (known_.empty()) return choice;
    // A feed that has read without one goes on so, since each of its rows would change.
    Names named = known_;
    for (const Names* more : {&selection.key, &selection.only_columns, &selection.unwanted_columns, &selection.retyped})
      named.insert(named.end(), more->begin(), more->end());
    selection.where.collect_columns(named);
    for (const FileStatus& file : files) {
      for (const FolderColumn& column : choice.columns_of(file.path)) {
        if (!lists_column(named, column.name)) choice.left_out.push_back(column.name);
      }
    }
    if (!choice.left_out.empty() && selection.only_columns.empty()) {
      advice_->add(
          {.option = "folder_columns",
           .value = "true",
           .finding = cat("the folders' names hold ", shown(join(choice.left_out)), ", which earlier rows lack"),
           .step = "To add that to each row, set `folder_columns` to true; false reads no folder's name"});
    }
    return choice;
  }

  SourceSettings settings_;
  Names known_;
  AdvicePtr advice_ = std::make_shared<AdviceList>();
};

class FileCopy final : public Source {
 public:
  FileCopy(FileStatus file, FileOptions options, std::function<ByteSource()> open)
      : file_(std::move(file)), options_(std::move(options)), open_(std::move(open)) {}

  std::unique_ptr<Reader> read(const Selection& /*selection*/) override {
    return std::make_unique<FilesReader>(std::vector{file_}, options_, std::make_shared<AdviceList>(), FolderChoice(),
                                         save_to_scratch_file(open_(), options_));
  }

 private:
  FileStatus file_;
  FileOptions options_;
  std::function<ByteSource()> open_;
};

/// Spark and Hadoop mark a finished folder with the one, and keep in the other what they have not committed.
bool is_left_by_a_writer(const std::string& path, const std::string& pattern) {
  return std::ranges::any_of(std::array{"/_SUCCESS/", "/_temporary/"}, [&](const char* name) {
    const auto has_it = [&](const std::string& text) { return cat('/', text, '/').find(name) != std::string::npos; };
    return has_it(path) && !has_it(pattern);
  });
}

void wait_for(const std::string& marker, const SourceSettings& settings) {
  const Micros deadline = steady_time() + settings.timeout.value_or(0);
  while (!file_status(marker)) {
    if (steady_time() >= deadline) {
      throw TransientError(cat("the `ready` marker ", marker,
                               " is not there, so nothing was read. Set `timeout` to wait longer for it"));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

}  // namespace

std::unique_ptr<Source> open_file_source(const SourceSettings& settings) {
  return std::make_unique<FileSource>(settings);
}

std::unique_ptr<Source> open_file_copy(FileStatus file, FileOptions options, std::function<ByteSource()> open) {
  return std::make_unique<FileCopy>(std::move(file), std::move(options), std::move(open));
}

std::vector<Advice> survey_files(SourceSettings settings) {
  // A total is often a formula that was never calculated.
  settings.options.error_cells = ErrorCells::null;
  FileSource source(std::move(settings));
  try {
    const auto reader = source.read({});
    while (const auto chunk = reader->next()) chunk->load();
  } catch (const Error&) {
    return source.advice();  // If none of it helps, the next reader meets the fault again.
  }
  return source.advice();
}

std::vector<FileStatus> ready_files(const SourceSettings& settings) {
  if (settings.file == "-") return {{.path = "-", .size = -1}};
  constexpr std::string_view placeholder = "{file}";
  const bool marker_per_file = settings.ready.find(placeholder) != std::string::npos;
  const auto marker_of = [&](const FileStatus& file) {
    return marker_per_file ? replace_all(settings.ready, placeholder, file.path)
                           : resolve_path(settings.directory, settings.ready);
  };
  if (!settings.ready.empty() && !marker_per_file) wait_for(marker_of({}), settings);
  const std::string pattern = resolve_path(settings.directory, settings.file);
  // The project's own folder is no pattern, whatever its name.
  const bool must_escape = is_glob(settings.directory) && !file_status(pattern);
  std::vector<FileStatus> files =
      find_files(must_escape ? resolve_path(escape_glob(settings.directory), settings.file) : pattern);
  std::erase_if(files, [&](const FileStatus& file) { return is_left_by_a_writer(file.path, pattern); });
  Names markers;
  for (const FileStatus& file : files) markers.push_back(settings.ready.empty() ? "" : marker_of(file));
  std::ranges::sort(markers);
  std::erase_if(files, [&](const FileStatus& file) { return std::ranges::binary_search(markers, file.path); });
  if (settings.pick == Pick::each) {
    // Only the last ones may still be on their way. Any other is waited for when it is read.
    while (marker_per_file && !files.empty() && !file_status(marker_of(files.back()))) files.pop_back();
    return files;
  }
  if (files.empty()) {
    throw_fault(is_glob(settings.file) ? "no file matches " : "there is no file ", pattern,
                path_exists(pattern) ? ", only a directory. Name its files with a pattern such as DIRECTORY/*.csv"
                                     : ". Check the path");
  }
  if (settings.pick == Pick::latest) files.erase(files.begin(), files.end() - 1);
  if (!marker_per_file) return files;
  for (FileStatus& file : files) {
    wait_for(marker_of(file), settings);
    file = file_status(file.path).value_or(file);
  }
  return files;
}

}  // namespace anydelta
