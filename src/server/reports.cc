#include "server/reports.h"

#include "rows/calendar.h"

namespace anydelta {

std::string describe_time(Micros time) { return time == 0 ? "" : format_moment(time, "YYYY-MM-DDThh:mm:ssZ"); }

JsonLine request_json(const std::string& feed, const api::Request& request, std::string_view status) {
  JsonLine line;
  line.text("feed", feed).raw("request", request.number > 0 ? cat(request.number) : "null").text("status", status);
  line.number("read", request.counts.read).number("inserted", request.counts.inserted);
  line.number("updated", request.counts.updated).number("deleted", request.counts.deleted);
  line.raw("missed", request.missed ? cat(*request.missed) : "null");
  line.text_or_null("kind", request.kind)
      .text_or_null("reason", request.reason)
      .text_or_null("selection", request.selection);
  line.text_or_null("uuid", request.uuid).text_or_null("started", describe_time(request.started));
  line.text_or_null("finished", describe_time(request.finished));
  line.texts("notes", request.notes).text_or_null("error", request.error);
  return line;
}

JsonLine delivery_json(const api::DeliveryReport& report) {
  JsonLine line;
  line.text("target", report.target)
      .text("status", report.error.empty() ? "green" : "red")
      .number("position", report.position);
  line.number("requests", report.requests).number("changes", report.changes).flag("loaded", report.loaded);
  line.texts("notes", report.notes).text_or_null("error", report.error);
  return line;
}

Schema typed(const std::vector<api::Column>& columns) {
  Schema schema;
  for (const auto& [name, spelled] : columns) {
    Type type = spelled == "json" ? Type{.kind = Kind::json} : parse_type(replace_all(spelled, " with zone", ""));
    type.zoned = spelled.ends_with(" with zone");
    schema.push_back({.name = name, .type = type});
  }
  return schema;
}

}  // namespace anydelta
