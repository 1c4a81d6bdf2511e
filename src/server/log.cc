#include "server/log.h"

#include <array>
#include <cstdio>

#include "rows/calendar.h"

namespace anydelta {

void log_event(Level level, std::string_view event, JsonLine fields) {
  constexpr std::array<std::string_view, 3> levels{"info", "warning", "error"};
  fields.text("event", event).text("level", levels.at(static_cast<size_t>(level)));
  const std::string line = fields.text("time", timestamp_text(system_time() / 1000 * 1000) + 'Z').str() + '\n';
  std::ignore = std::fwrite(line.data(), 1, line.size(), stderr);
}

void log_outcome(const api::Outcome& outcome, bool quiet) {
  const auto log = [&](std::string_view event, const std::string& error, const JsonLine& fields) {
    if (!quiet || !error.empty()) log_event(error.empty() ? Level::info : Level::error, event, fields);
  };
  for (const api::Request& request : outcome.requests)
    log("request", request.error, request_json(outcome.feed, request, request.status));
  for (const api::DeliveryReport& delivery : outcome.deliveries)
    log("delivery", delivery.error, delivery_json(delivery).text("feed", outcome.feed));
  for (const std::string& warning : outcome.warnings)
    log_event(Level::warning, "warning", JsonLine().text("feed", outcome.feed).text("message", warning));
}

}  // namespace anydelta
