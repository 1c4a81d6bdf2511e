#include "net/transport.h"

#include <curl/curl.h>

#include <array>

#include "base/error.h"

namespace anydelta {
namespace {

size_t take_body(char* bytes, size_t /*unit*/, size_t count, void* body) {
  auto& out = *static_cast<std::string*>(body);
  if (out.size() + count > kMaxReplyBytes) return 0;
  out.append(bytes, count);
  return count;
}

void* new_handle() {
  [[maybe_unused]] static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_easy_init();
}

[[noreturn]] void throw_exchange_error(CURLcode code, const Url& url, const std::string& cause) {
  if (code == CURLE_WRITE_ERROR || code == CURLE_FILESIZE_EXCEEDED) {
    throw_fault(url.shown(), ": the reply is larger than the limit of ", kMaxReplyBytes >> 20U,
                " MB. Lower `page_size`, or have the service send pages");
  }
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
    throw_fault(url.origin, ": ", cause, ". If your own authority signed the certificate, name its file in `ca_file`");
  const bool cut = code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_GOT_NOTHING;
  throw TransientError(cat(url.shown(), cut ? ": the reply was cut short: " : ": ", cause,
                           cut ? ". Run again, or set `retries`" : ". Check the URL, the network and `timeout`"));
}

}  // namespace

Transport::Transport(const WebSettings& settings, std::optional<Micros> timeout)
    : settings_(settings), curl_(new_handle(), curl_easy_cleanup) {
  const long seconds = std::max<long>(timeout.value_or(10 * kMinute) / kSecond, 1);
  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "anydelta");
  curl_easy_setopt(curl, CURLOPT_COOKIEFILE, "");
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L << 10U);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, std::min(seconds, 60L));
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, seconds);
  curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(kMaxReplyBytes));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  const char* trusted = settings.ca_file.empty() ? std::getenv("SSL_CERT_FILE") : settings.ca_file.c_str();
  if (trusted != nullptr) curl_easy_setopt(curl, CURLOPT_CAINFO, trusted);
  if (!settings.proxy.empty()) curl_easy_setopt(curl, CURLOPT_PROXY, settings.proxy.c_str());
  // The environment's proxy is not for this machine itself; one that the settings name is for everything.
  if (!settings.proxy.empty()) curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
}

HttpReply Transport::exchange(const HttpRequest& request) {
  const Url& url = request.url;
  if (url.origin.starts_with("http:") && !url.loopback && !settings_.allow_http) {
    throw_usage(url.origin, " is plain HTTP, which anyone on the way can read. Use https, or set `allow_http = true`");
  }
  CURL* curl = curl_.get();
  if (settings_.proxy.empty()) curl_easy_setopt(curl, CURLOPT_PROXY, url.loopback ? "" : nullptr);
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(curl_slist_append(nullptr, "Expect:"),
                                                             curl_slist_free_all);
  for (const auto& [name, value] : request.headers) {
    if (value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
      throw_fault("the value for the header ", name, " has a line break. Remove it");
    curl_slist_append(headers.get(), cat(name, ": ", value).c_str());
  }
  HttpReply reply{.url = url};
  std::array<char, CURL_ERROR_SIZE> cause{};
  curl_easy_setopt(curl, CURLOPT_URL, url.text().c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
  if (request.method == "POST") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  }
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  if (code != CURLE_OK)
    throw_exchange_error(code, url, printable(cause[0] != 0 ? cause.data() : curl_easy_strerror(code)));

  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
  for (curl_header* header = nullptr; (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;)
    reply.headers[lower(header->name)] = header->value;
  curl_off_t wait = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &wait);
  if (reply.headers.contains("retry-after")) reply.retry_after = wait * kSecond;
  if (const time_t date = curl_getdate(reply.header("date").c_str(), nullptr); date > 0) reply.date = date * kSecond;
  return reply;
}

}  // namespace anydelta
