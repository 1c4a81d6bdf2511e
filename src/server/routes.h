#pragma once

#include "server/http.h"
#include "server/operations.h"

namespace anydelta {

/// GET /api/feeds and what lies below it.
ServerReply monitor_reply(const Operations& operations, const ServerRequest& request, bool may_act);
/// POST /api/feeds/FEED/ACTION.
ServerReply action_reply(Operations& operations, const ServerRequest& request);
/// Prometheus' text format.
ServerReply metrics_reply(const Operations& operations);

/// A page of one request's changes.
ServerReply changes_reply(const api::View& view, const api::Request& of, const ServerRequest& request);
/// The same for those that the guard stopped.
ServerReply stopped_changes_reply(const api::Changes& changes, const api::Request& of, const ServerRequest& request);
/// The changes of one key, newest first.
ServerReply history_reply(const api::View& view, const ServerRequest& request);
/// A request's changes, or with no number the image, as a file.
ServerReply download_reply(const api::Project& project, const api::Feed& feed, std::optional<int64_t> number,
                           const ServerRequest& request);

}  // namespace anydelta
