// usage: generate ROWS DAY
// Prints the table of workload.sql as CSV, as it stands on a day from 1 to 200. Each day changes 0.5% of the rows,
// deletes 0.3% and adds 0.25%, and no row changes twice. It is quick, so that a pipe from it measures the reader.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace {

uint64_t mix(uint64_t number) {
  number = (number ^ (number >> 30U)) * 0xBF58476D1CE4E5B9U;
  number = (number ^ (number >> 27U)) * 0x94D049BB133111EBU;
  return number ^ (number >> 31U);
}

class Printer {
 public:
  Printer() {
    for (size_t n = 0; n < groups_.size(); ++n) std::to_string(10'000 + n).copy(groups_.at(n).data(), 4, 1);
  }

  void text(std::string_view part) { at_ += part.copy(at_, part.size()); }
  /// Four digits for each group.
  template <int Groups>
  void digits(uint64_t number) {
    for (int group = Groups - 1; group >= 0; --group, number /= 10'000)
      std::memcpy(at_ + (group * 4), &groups_[number % 10'000], 4);
    at_ += Groups * 4;
  }
  bool flush(size_t beyond) {
    const size_t size = at_ - buffer_.data();
    if (size <= beyond) return true;
    at_ = buffer_.data();
    return std::fwrite(at_, 1, size, stdout) == size;
  }

 private:
  std::array<std::array<char, 4>, 10'000> groups_{};
  std::vector<char> buffer_ = std::vector<char>(1 << 20);
  char* at_ = buffer_.data();
};

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  const uint64_t rows = std::strtoull(words[1], nullptr, 10);
  const uint64_t days = std::strtoull(words[2], nullptr, 10) - 1;
  constexpr std::array<std::string_view, 4> tables{",MARA,00", ",MCH1,00", ",EQUI,00", ",KNA1,00"};
  constexpr std::array<std::string_view, 4> kinds{",001,CL_", ",002,CL_", ",023,CL_", ",300,CL_"};
  fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 1 << 20);
  Printer out;
  out.text("MANDT,CUOBJ,CINT,OBTAB,OBJEK,KLART,CLASS\n");
  for (uint64_t id = 0; id < rows + (rows * days / 400); ++id) {
    const uint64_t drawn = mix(id + 1);
    const uint64_t fate = mix(drawn);
    if (id < rows && fate % 1000 < days * 3) continue;
    out.text("100,00");
    out.digits<4>(id);
    out.text(",00");
    out.digits<2>(drawn % 50'000);
    out.text(tables.at(drawn >> 62U));
    out.digits<4>((drawn >> 20U) % 1'000'000'007);
    out.text(kinds.at(fate >> 62U));
    out.digits<1>((drawn >> 40U) + (id < rows && (fate >> 20U) % 200 < days ? 1 : 0));
    out.text("\n");
    if (!out.flush(256 << 10)) return 1;
  }
  return out.flush(0) ? 0 : 1;
}
