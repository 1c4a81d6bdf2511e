#include "cli/console.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "rows/calendar.h"

namespace anydelta {

bool is_colourful(int descriptor) { return isatty(descriptor) != 0 && std::getenv("NO_COLOR") == nullptr; }

std::string paint(std::string_view text, Colour colour, bool colourful) {
  constexpr std::array<int, 6> codes{0, 32, 31, 33, 2, 1};
  if (!colourful || colour == Colour::plain) return std::string(text);
  return cat("\x1b[", codes.at(static_cast<size_t>(colour)), 'm', text, "\x1b[0m");
}

void write_output(std::string_view bytes) { write_to(STDOUT_FILENO, bytes); }

void write_to(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0)
      throw Error(errno == EPIPE ? Exit::done : Exit::fault, "cannot write the output: " + system_message());
    bytes.remove_prefix(written);
  }
}

JsonLine& JsonLine::raw(std::string_view name, std::string_view json) {
  if (body_.size() > 1) body_ += ',';
  append_json_string(body_, name);
  body_.append(":").append(json);
  return *this;
}

JsonLine& JsonLine::text(std::string_view name, std::string_view value) {
  raw(name, "");
  append_json_string(body_, is_utf8(value) ? std::string(value) : printable(value));
  return *this;
}

JsonLine& JsonLine::text_or_null(std::string_view name, std::string_view value) {
  return value.empty() ? raw(name, "null") : text(name, value);
}

JsonLine& JsonLine::texts(std::string_view name, const Names& values) {
  Names quoted;
  for (const std::string& value : values) append_json_string(quoted.emplace_back(), value);
  return raw(name, cat('[', join(quoted, ","), ']'));
}

Console::Console(const Arguments& arguments) : arguments_(arguments) {
  if (!arguments.memory_limit.empty() && parse_size(arguments.memory_limit).value_or(0) < (64U << 20U)) {
    refuse("--memory-limit takes a size of at least 64MB, such as 512MB or 2GB");
  }
  if (arguments.as_of.empty()) return;
  const auto moment = parse_moment(arguments.as_of);
  if (!moment || moment->initial) refuse("--as-of takes an ISO 8601 time, such as 2025-03-01T12:00:00Z");
  as_of_ = moment->micros();
}

Project Console::project() const {
  Project project = Project::load(arguments_.config);
  if (as_of_) project.store.clock = [time = *as_of_] { return time; };
  return project;
}

Resources Console::resources(const std::string& label) {
  Resources resources;
  resources.memory_limit = parse_size(arguments_.memory_limit).value_or(resources.memory_limit);
  // Each thread holds a chunk, which may be a whole Parquet row group.
  const auto affordable = static_cast<unsigned>(resources.memory_limit / (64 << 20));
  resources.threads = arguments_.threads > 0 ? arguments_.threads : std::min(available_cores(), affordable);
  if (!arguments_.quiet && isatty(STDERR_FILENO) != 0) {
    resources.progress = [this, label, started = steady_time()](uint64_t rows, double share) {
      draw_progress(label, started, rows, share);
    };
  }
  return resources;
}

void Console::draw_progress(const std::string& label, Micros started, uint64_t rows, double share) {
  const std::scoped_lock lock(mutex_);
  const Micros now = steady_time();
  if (now - started < kSecond / 2 || now - last_drawn_ < kSecond / 10) return;
  last_drawn_ = now;
  constexpr int width = 20;
  const int filled = std::clamp(static_cast<int>(share * width), 0, width);
  const std::string bar = share < 0 ? "" : cat(" [", std::string(filled, '#'), std::string(width - filled, '.'), ']');
  std::cerr << cat("\r\x1b[K", printable(label).substr(0, 20), bar, ' ', with_commas(rows), " rows, ",
                   with_commas(rows * kSecond / (now - started)), " rows/s");
}

void Console::clear_progress() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(last_drawn_, 0) != 0) std::cerr << "\r\x1b[K";
}

void Console::say(const std::string& line) {
  if (!arguments_.quiet) warn(line);
}

void Console::warn(const std::string& line) {
  clear_progress();
  std::cerr << line + '\n';
}

std::string Console::paint(std::string_view text, Colour colour) const {
  return anydelta::paint(text, colour, is_colourful(STDERR_FILENO));
}

std::string describe_counts(const Counts& counts) {
  return cat(with_commas(counts.inserted), " inserted, ", with_commas(counts.updated), " updated, ",
             with_commas(counts.deleted), " deleted");
}

std::string describe_time(Micros time) { return time == 0 ? "" : format_moment(time, "YYYY-MM-DDThh:mm:ssZ"); }

JsonLine request_json(const std::string& feed, const Request& request, std::string_view status) {
  JsonLine line;
  line.text("feed", feed).raw("request", request.number > 0 ? cat(request.number) : "null").text("status", status);
  line.number("read", request.counts.read).number("inserted", request.counts.inserted);
  line.number("updated", request.counts.updated).number("deleted", request.counts.deleted);
  line.raw("missed", request.missed < 0 ? "null" : cat(request.missed));
  line.text_or_null("kind", request.kind)
      .text_or_null("reason", request.reason)
      .text_or_null("selection", request.selection);
  line.text_or_null("uuid", request.uuid).text_or_null("started", describe_time(request.started));
  line.text_or_null("finished", describe_time(request.finished));
  line.texts("notes", request.notes).text_or_null("error", request.error);
  return line;
}

}  // namespace anydelta
