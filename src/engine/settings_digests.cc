#include "engine/settings_digests.h"

#include <algorithm>

#include "base/planted_bug.h"

namespace anydelta {

std::string meaning_of(const FeedSettings& feed, const RowRules& rules) {
  const DeltaSettings& delta = feed.delta;
  const TextFormat format = feed.source.options.text_format();
  Names parts{is_planted("edit of where unnoticed") ? "" : rules.where,
              pack_strings(rules.key),
              pack_strings(rules.columns),
              pack_strings(rules.exclude),
              pack_strings(rules.ignore),
              feed.source.table,
              feed.source.query,
              cat(static_cast<int>(delta.method), ',', delta.safety_lower, ',', delta.safety_upper.value_or(-1), ',',
                  static_cast<int>(rules.on_duplicate), format.number.decimal, format.number.thousands),
              delta.format,
              delta.timezone,
              delta.mode_field,
              format.date_pattern,
              feed.source.connection ? feed.source.connection->name : "",
              cat(feed.source.options.trim ? "t" : "f", feed.source.options.null.value_or("-"))};
  parts.push_back(pack_strings({delta.table, delta.sequence, delta.schema}));
  if (delta.method == DeltaSettings::Method::changes)
    parts.insert(parts.end(), {pack_strings(rules.measures), delta.shape});
  for (const StampField& field : delta.fields) parts.push_back(pack_strings({field.column, field.time_column}));
  return to_hex(hash128(pack_strings(parts)));
}

std::string types_of(const RowRules& rules) {
  Names parts{pack_strings(rules.columns), pack_strings(rules.exclude)};
  for (const auto& [name, type] : rules.types) parts.push_back(cat(fold_name(name), ':', type_name(type)));
  std::ranges::sort(parts.begin() + 2, parts.end());
  return to_hex(hash128(pack_strings(parts)));
}

std::string origin_of(const SourceSettings& source, const std::string& pattern) {
  // A new password is no new origin.
  return to_hex(hash128(pack_strings({pattern.empty() ? source.file : pattern, redact(join(source.command)),
                                      source.connection ? redact(source.connection->url) : "",
                                      source.connection ? pack_map(source.connection->web.params) : ""})));
}

std::string spelling_of(const FileOptions& options, const std::string& pattern) {
  return to_hex(hash128(
      pack_strings({pattern, options.encoding, cat(options.delimiter.value_or(0), options.quote, options.skip_rows)})));
}

}  // namespace anydelta
