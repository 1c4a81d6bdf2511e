#pragma once

#include "methods/method.h"

namespace anydelta {

/// Asks a source for the rows with certain keys, some at a time.
class KeyLookUps {
 public:
  explicit KeyLookUps(const ReadContext& context);

  /// The key columns among a source's, in the image's order.
  std::vector<size_t> key_in(const Schema& typed) const;
  /// Identities as `Layout::append_identity` writes them.
  void start(Names identities);
  /// Unset when all have been asked for. Where the source cannot be asked for the keys, or past `most_reads`, one
  /// selection of all rows does it.
  std::optional<Selection> next(size_t most_reads);

 private:
  Predicate has_key(std::string_view identity) const;

  Layout layout_;
  size_t keys_per_read_;
  bool selectable_ = true;
  Names waiting_;
};

}  // namespace anydelta
