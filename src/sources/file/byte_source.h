#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

namespace arrow::io {
class InputStream;
}

namespace anydelta {

/// Fills some of `out` and returns how much; 0 means the end. A stream that breaks off throws.
using ByteSource = std::function<size_t(std::span<char> out)>;

/// Standard input, a pipe or a file, local or remote.
ByteSource open_bytes(const std::string& path);
ByteSource bytes_in(std::shared_ptr<arrow::io::InputStream> stream, std::string name);
/// Undoes gzip or zstd if the name ends in ".gz" or ".zst".
ByteSource decompress(ByteSource bytes, const std::string& name);
/// Converts to UTF-8 from an encoding that iconv knows; with no encoding, nothing is done.
ByteSource decode_text(ByteSource bytes, const std::string& encoding, const std::string& name);

/// Converts text between two encodings, piece by piece.
class Transcoder {
 public:
  Transcoder(const std::string& from, const std::string& to);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder();

  /// Moves what it can from `in` to `out`, leaving a character that is cut off. False at one it cannot convert.
  bool convert(std::string_view& in, std::string& out);
  /// Appends a last letter that waited for an accent.
  void finish(std::string& out);

 private:
  void* state_;
};

}  // namespace anydelta
