#pragma once

#include "anydelta/project.h"
#include "server/http.h"
#include "server/odata/pins.h"

namespace anydelta {

/// GET /odata/FEED and what lies below it: the feed as an OData 4.0 service with change tracking.
ServerReply odata_reply(const api::Feed& feed, Pins& pins, const ServerRequest& request);

}  // namespace anydelta
