#include "sources/source.h"

#include <algorithm>

#include "base/signals.h"
#include "sources/file/file_source.h"
#include "sources/odata/odata_source.h"
#include "sources/sql/sql_source.h"
#include "sql/registry.h"

namespace anydelta {

std::unique_ptr<Source> open_source(const SourceSettings& settings) {
  if (settings.open) return settings.open();
  if (!settings.connection) return open_file_source(settings);
  if (settings.connection->is_odata()) return std::make_unique<ODataSource>(settings);
  return std::make_unique<SqlSource>(settings);
}

SourceSettings parse_source(const std::string& text, const FileOptions& options) {
  if (!is_database_url(text) && !is_http_url(text)) return {.file = text, .options = options};
  const size_t mark = text.rfind('#');
  if (mark == std::string::npos || mark + 1 == text.size()) {
    throw_usage("a URL needs its table or entity set after it, as in sqlite:shop.db#orders");
  }
  return {.options = options,
          .connection = ConnectionSettings{.url = text.substr(0, mark)},
          .table = text.substr(mark + 1)};
}

void with_retries(int64_t retries, const std::function<void()>& attempt,
                  const std::function<void(const std::string&)>& on_retry) {
  for (int64_t failures = 0;; ++failures) {
    try {
      attempt();
      return;
    } catch (const TransientError& error) {
      if (failures >= retries) throw;
      on_retry(redact(cat("retried after: ", error.what())));
      pause_before_retry((kSecond / 2) << std::min<int64_t>(failures, 7));
    }
  }
}

}  // namespace anydelta
