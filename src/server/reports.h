#pragma once

#include "anydelta/reports.h"
#include "base/clock.h"
#include "base/json_line.h"
#include "rows/schema.h"

// How the command line, the server's log and the monitor spell the API's reports. Scripts depend on the JSON's fields.
namespace anydelta {

/// To the second, in UTC.
std::string describe_time(Micros time);
/// The fields that `run --json` and `requests --json` share.
JsonLine request_json(const std::string& feed, const api::Request& request, std::string_view status);
JsonLine delivery_json(const api::DeliveryReport& report);

/// The columns with their types read from their names.
Schema typed(const std::vector<api::Column>& columns);

}  // namespace anydelta
