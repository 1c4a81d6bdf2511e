#include "meddler.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/disk.h"
#include "faulty_disk.h"
#include "rows.h"

namespace simulation {

Meddling meddle_in(const std::string& directory, Dice& dice) {
  Names names = anydelta::path_exists(directory) ? anydelta::local_disk().list(directory) : Names();
  std::erase_if(
      names, [](const std::string& name) { return !name.starts_with("f-") || name.find("copy") != std::string::npos; });
  if (names.empty()) return {};
  std::ranges::sort(names);
  const std::filesystem::path file = cat(directory, '/', dice.one_in(3) ? dice.pick(names) : names.back());
  const std::string name = file.filename();
  const std::string bytes = read_file(file);
  if (dice.one_in(2)) {
    const std::string copy = cat(file.stem().string(), dice.one_in(2) ? " (copy)" : ".copy", file.extension().string());
    std::ofstream(cat(directory, '/', copy)) << bytes;
    return {.words = cat("stray file ", copy)};
  }
  const bool cuts = dice.one_in(2);
  const std::string other = cuts ? bytes.substr(0, bytes.rfind('\n', bytes.size() - 2) + 1)
                                 : read_file(cat(directory, '/', dice.pick(names)));
  std::ofstream(file) << other;
  return {.words = cat(cuts ? "cut " : "replaced ", name), .damaged = other != bytes};
}

}  // namespace simulation
