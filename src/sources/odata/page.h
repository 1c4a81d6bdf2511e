#pragma once

#include <functional>
#include <map>
#include <memory>

#include "net/transport.h"
#include "rows/row.h"

namespace anydelta {

/// One reply of a collection, in JSON of any OData version. Its links are read first, so that the next page can
/// download while the entities are decoded.
class Page {
 public:
  /// A string is given unescaped, a number or bool as written, and a nested value as compact JSON.
  using VisitMember = std::function<void(std::string_view name, Cell value)>;

  /// Throws unless the body is one whole collection.
  explicit Page(HttpReply reply);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;
  ~Page();

  const std::optional<Url>& next_link() const { return next_link_; }
  const std::optional<Url>& delta_link() const { return delta_link_; }
  /// Calls `member` for each member of an entity, and then `end`.
  void for_each_entity(const VisitMember& member, const std::function<void()>& end);

 private:
  struct Document;
  [[noreturn]] void throw_malformed() const;

  Url url_;
  std::unique_ptr<Document> document_;
  std::optional<Url> next_link_;
  std::optional<Url> delta_link_;
};

/// An annotation's name in lower case, without "@" and "odata."; empty if the name is no annotation.
std::string annotation_of(std::string_view name);

}  // namespace anydelta
