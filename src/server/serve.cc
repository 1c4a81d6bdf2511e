#include "server/serve.h"

#include <sys/resource.h>

#include <condition_variable>

#include "base/embedded.h"
#include "base/signals.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/odata/service.h"
#include "server/project_watch.h"
#include "server/routes.h"

namespace anydelta {
namespace {

ServerReply page_file(const std::string& name) {
  const std::map<std::string, std::string> types{
      {"html", "text/html; charset=utf-8"}, {"css", "text/css"}, {"js", "text/javascript"}, {"svg", "image/svg+xml"}};
  const auto type = types.find(name.substr(name.rfind('.') + 1));
  const auto content = embedded_file(name);
  if (!content || type == types.end()) reject(404, "there is no such page. The monitor is at /");
  return {.content_type = type->second, .body = std::string(*content)};
}

class Router {
 public:
  Router(Access& access, Operations& operations, Pins& pins) : access_(access), operations_(operations), pins_(pins) {}

  ServerReply answer(const ServerRequest& request) const {
    ServerReply reply;
    try {
      reply = route(request);
    } catch (const HttpError& error) {
      reply = error_reply(error.status(), error.what());
    } catch (const std::exception& error) {
      reply = error_reply(exit_of(error) == Exit::usage ? 400 : 500, error.what());
    }
    // A flood of requests must not become a flood of lines.
    if (reply.status >= 400 && reply.status != 429 && reply.status != 404) {
      JsonLine line;
      line.text("method", request.method)
          .text("path", redact('/' + join(request.path, "/")))
          .number("status", reply.status);
      log_event(reply.status == 500 ? Level::error : Level::warning, "http",
                line.text("peer", request.peer).raw("reply", reply.body));
    }
    reply.headers.insert(
        {{"Cache-Control", "no-store"},
         {"X-Content-Type-Options", "nosniff"},
         {"Cross-Origin-Resource-Policy", "same-origin"},
         {"Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
          "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"}});
    if (!request.path.empty() && request.path.front() == "odata") reply.headers["OData-Version"] = "4.0";
    if (reply.status == 405) reply.headers["Allow"] = is_action(request.path) ? "POST" : "GET, HEAD";
    return reply;
  }

 private:
  static bool is_monitor(const Names& path) { return path.size() >= 2 && path[0] == "api" && path[1] == "feeds"; }
  static bool is_action(const Names& path) {
    return is_monitor(path) && path.size() == 4 &&
           (path[3] == "run" || path[3] == "approve" || path[3] == "rollback" || path[3] == "resend");
  }

  ServerReply route(const ServerRequest& request) const {
    const Names& path = request.path;
    if (path != Names{"healthz"}) access_.count(request);
    if (request.method == "POST" && path.size() > 2 && path.front() == "odata" && path.back() == "$batch")
      reject(501, "$batch is not supported");
    if (request.method != (is_action(path) ? "POST" : "GET"))
      reject(405, is_action(path) ? "an action needs POST" : "this can only be read, with GET");
    if (path == Names{"healthz"}) return {.body = R"({"status":"ok"})"};
    if (is_action(path)) {
      access_.require_actor(request);
      return action_reply(operations_, request);
    }
    const bool may_act = access_.require_reader(request);
    pins_.release_idle();
    if (is_monitor(path)) return monitor_reply(operations_, request, may_act);
    if (path == Names{"metrics"}) return metrics_reply(operations_);
    if (path.size() >= 2 && path.front() == "odata") return odata_reply(operations_.feed(path[1]), pins_, request);
    return page_file(path.empty() ? "index.html" : join(path, "/"));
  }

  Access& access_;
  Operations& operations_;
  Pins& pins_;
};

/// Each state that a client pages through keeps its files open.
void allow_all_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void operate_until(const std::stop_token& stop, Operations& operations, ProjectWatch& watch) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any pause;
  // At once, even while an edited project's patterns are being looked up.
  const std::stop_callback on_stop(stop, [&] { operations.stop(); });
  while (!stop.stop_requested()) {
    watch.look(operations);
    operations.keep_going();
    pause.wait_for(lock, stop, std::chrono::milliseconds(500), [] { return false; });
  }
  operations.stop();
  operations.finish();
}

}  // namespace

void serve(const std::string& project_file, const ServeOptions& options) {
  ProjectWatch watch(project_file);
  const api::Project project(project_file);
  const ListenAddress address = ListenAddress::parse(options.listen);
  Access access(options.tokens, is_loopback(address.host));
  allow_all_open_files();
  Pins pins;
  Operations operations(project, options.jobs, options.limits, [&](const api::Outcome& outcome) {
    log_outcome(outcome, options.quiet);
    pins.release_idle();
  });
  const Router router(access, operations, pins);
  std::stop_source stopper;
  const CleanStop stop([&] {
    log_event(Level::info, "stopping");
    stopper.request_stop();
  });
  {
    const Listener listener(address, options.tls_certificate, options.tls_key,
                            [&](const ServerRequest& request) { return router.answer(request); });
    log_event(Level::info, "listening",
              JsonLine().text("url", listener.url()).number("feeds", operations.scheduled_feeds()));
    if (!is_loopback(address.host) && options.tls_certificate.empty()) {
      log_event(
          Level::warning, "warning",
          JsonLine().text("message", "tokens and rows cross the network in the clear. Add --tls-cert and --tls-key"));
    }
    operate_until(stopper.get_token(), operations, watch);
  }
  log_event(Level::info, "stopped");
}

}  // namespace anydelta
