#include "sources/file/gzip.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>

#include "base/error.h"

namespace anydelta {
namespace {

class Inflation {
 public:
  Inflation(ByteSource packed, std::string context) : packed_(std::move(packed)), context_(std::move(context)) {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
    isal_gzip_header_init(&header_);
  }

  size_t read(std::span<char> out) {
    const auto room = static_cast<uint32_t>(std::min<size_t>(out.size(), UINT32_MAX));
    while (room > 0) {
      if (state_.avail_in == 0 && !ended_) take_input();
      if (state_.block_state == ISAL_BLOCK_FINISH) {
        if (ended_) break;
        if (!start_next_member()) continue;
      }
      if (state_.wrapper_flag == 0) {
        read_header();
        continue;
      }
      state_.next_out = reinterpret_cast<uint8_t*>(out.data());
      state_.avail_out = room;
      if (const int code = isal_inflate(&state_); code != ISAL_DECOMP_OK)
        throw_fault(context_, code == ISAL_INCORRECT_CHECKSUM ? ": its checksum is wrong" : "", ". Export it again");
      if (state_.avail_out < room) return room - state_.avail_out;
      if (ended_ && state_.block_state != ISAL_BLOCK_FINISH) throw_fault(context_, ". Export it again");
    }
    return 0;
  }

 private:
  void take_input() {
    state_.next_in = reinterpret_cast<uint8_t*>(input_.data());
    state_.avail_in = static_cast<uint32_t>(packed_(input_));
    ended_ = state_.avail_in == 0;
  }

  /// False if the input has only zeros left, with which a tape or an archive may pad a file.
  bool start_next_member() {
    for (; state_.avail_in > 0 && *state_.next_in == 0; --state_.avail_in) ++state_.next_in;
    if (state_.avail_in == 0) return false;
    isal_inflate_reset(&state_);  // It keeps the input, and the choice of format.
    isal_gzip_header_init(&header_);
    return true;
  }

  /// `isal_inflate` would read it too, but forgets its flags between two pieces of input.
  void read_header() {
    const int code = isal_read_gzip_header(&state_, &header_);
    if (code != ISAL_DECOMP_OK && (code != ISAL_END_INPUT || ended_)) throw_fault(context_, ". Export it again");
  }

  ByteSource packed_;
  std::string context_;
  inflate_state state_{};
  isal_gzip_header header_{};
  std::array<char, 256 << 10> input_{};
  bool ended_ = false;
};

}  // namespace

ByteSource undo_gzip(ByteSource packed, std::string context) {
  return [inflation = std::make_shared<Inflation>(std::move(packed), std::move(context))](std::span<char> out) {
    return inflation->read(out);
  };
}

}  // namespace anydelta
