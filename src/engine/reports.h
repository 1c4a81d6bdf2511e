#pragma once

#include "base/json_line.h"
#include "delivery/delivery.h"

// The JSON that the command line, the server's log and the monitor share. Scripts depend on its fields.
namespace anydelta {

/// To the second, in UTC.
std::string describe_time(Micros time);
/// The fields that `run --json` and `requests --json` share.
JsonLine request_json(const std::string& feed, const Request& request, std::string_view status);
JsonLine delivery_json(const DeliveryReport& report);

}  // namespace anydelta
