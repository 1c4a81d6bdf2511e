#include "server/listener.h"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 512
#include <arpa/inet.h>
#include <httplib.h>

namespace anydelta {
namespace {

constexpr size_t kMostBodyBytes = 16 << 10;
constexpr size_t kMostConnections = 128;
constexpr size_t kMostWaiting = 256;

void send(ServerReply reply, httplib::Response& out) {
  out.status = reply.status;
  for (const auto& [name, value] : reply.headers) out.set_header(name, value);
  if (!reply.stream) {
    out.set_content(std::move(reply.body), reply.content_type);
    return;
  }
  out.set_chunked_content_provider(reply.content_type,
                                   [stream = std::move(reply.stream)](size_t, httplib::DataSink& sink) {
                                     try {
                                       stream([&](std::string_view bytes) {
                                         if (!bytes.empty() && !sink.write(bytes.data(), bytes.size()))
                                           throw_fault("the client has gone");
                                       });
                                     } catch (const std::exception&) {
                                       return false;
                                     }
                                     sink.done();
                                     return true;
                                   });
}

ServerRequest received(const httplib::Request& in, bool tls) {
  ServerRequest request{
      .method = in.method == "HEAD" ? "GET" : in.method, .body = in.body, .peer = in.remote_addr, .tls = tls};
  request.set_target(in.target);
  for (const auto& [name, value] : in.headers) {
    std::string& all = request.headers[lower(name)];
    all += cat(all.empty() ? "" : ", ", value);
  }
  return request;
}

}  // namespace

ListenAddress ListenAddress::parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  const int64_t port = colon == std::string::npos ? -1 : parse_integer(text.substr(colon + 1)).value_or(-1);
  if (port < 0 || port > 65'535 || colon == 0) throw_usage("--listen takes HOST:PORT, such as 127.0.0.1:8470");
  const bool bracketed = text.starts_with('[') && text[colon - 1] == ']';
  return {.host = bracketed ? text.substr(1, colon - 2) : text.substr(0, colon), .port = static_cast<int>(port)};
}

bool is_loopback(std::string_view host) {
  in_addr address{};
  if (inet_pton(AF_INET, std::string(host).c_str(), &address) == 1) return ntohl(address.s_addr) >> 24U == 127;
  return lower(host) == "localhost" || host == "::1" || host == "[::1]";
}

struct Listener::State {
  std::unique_ptr<httplib::Server> server;
  std::jthread thread;
};

Listener::Listener(const ListenAddress& address, const std::string& certificate, const std::string& key,
                   Handler handler)
    : state_(std::make_unique<State>()) {
  const bool tls = !certificate.empty();
  state_->server = tls ? std::make_unique<httplib::SSLServer>(certificate.c_str(), key.c_str())
                       : std::make_unique<httplib::Server>();
  httplib::Server& server = *state_->server;
  if (!server.is_valid())
    throw_usage("cannot use ", certificate, " with ", key,
                ". --tls-cert takes a PEM chain, and --tls-key its PEM key with no passphrase");
  server.new_task_queue = [] { return new httplib::ThreadPool(4, kMostConnections, kMostWaiting); };
  // The library's default would let a second server share the port unnoticed.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_tcp_nodelay(true).set_payload_max_length(kMostBodyBytes).set_keep_alive_timeout(2).set_write_timeout(60);
  const auto answer = [tls, handle = std::move(handler)](const httplib::Request& in, httplib::Response& out) {
    try {
      send(handle(received(in, tls)), out);
    } catch (const HttpError& error) {
      send(error_reply(error.status(), error.what()), out);
    }
  };
  // Only a POST has its body read, and only the library's own routing does that.
  server.set_pre_routing_handler([answer](const httplib::Request& in, httplib::Response& out) {
    if (in.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
    answer(in, out);
    return httplib::Server::HandlerResponse::Handled;
  });
  server.Post("[^]{0,1000}", answer);
  int port = address.port;
  if (port == 0) {
    port = server.bind_to_any_port(address.host);
  } else if (!server.bind_to_port(address.host, port)) {
    port = -1;
  }
  const std::string host = address.host.find(':') == std::string::npos ? address.host : cat('[', address.host, ']');
  if (port < 0)
    throw_fault("cannot listen on ", printable(host), ':', address.port,
                ": the port is taken, or the address is not this machine's. Choose another with --listen");
  url_ = cat(tls ? "https://" : "http://", host, ':', port);
  state_->thread = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

Listener::~Listener() { state_->server->stop(); }

}  // namespace anydelta
