#include "sources/odata/page.h"

#include "base/error.h"
#include "rows/json_values.h"

namespace anydelta {
namespace {

namespace ondemand = simdjson::ondemand;
using ondemand::json_type;

/// Visits the members around the entities: those at the top in version 4, and those inside "d" in version 2.
template <typename Visit>
void walk_envelope(ondemand::object object, const Visit& visit, bool top = true) {
  for (ondemand::field member : object) {
    const std::string_view name = member.unescaped_key().value();
    ondemand::value value = member.value();
    if (top && name == "d" && value.type() == json_type::object) {
      walk_envelope(value.get_object(), visit, false);
    } else {
      visit(name, value);
    }
  }
}

bool holds_entities(std::string_view name) { return name == "value" || name == "results" || name == "d"; }

}  // namespace

struct Page::Document {
  std::string text;
  ondemand::parser parser;
  ondemand::document json;
};

std::string annotation_of(std::string_view name) {
  if (name.starts_with('@')) return lower(name.substr(name.starts_with("@odata.") ? 7 : 1));
  return {};
}

Page::Page(HttpReply reply) : url_(std::move(reply.url)), document_(std::make_unique<Document>()) {
  std::string& text = document_->text = std::move(reply.body);
  const size_t size = text.size();
  text.append(simdjson::SIMDJSON_PADDING, ' ');
  std::map<std::string, std::string> links;
  int collections = 0;
  try {
    document_->json = document_->parser.iterate(text.data(), size, text.size());
    walk_envelope(document_->json.get_object(), [&](std::string_view name, ondemand::value value) {
      // An error may follow the rows that were sent before it happened.
      if (name == "error") collections = INT32_MIN;
      if (holds_entities(name) && value.type() == json_type::array) ++collections;
      const std::string link = name.starts_with("__") ? cat(name.substr(2), "link") : annotation_of(name);
      if ((link == "nextlink" || link == "deltalink" || link == "context") && !value.is_null())
        links[link] = value.get_string().value();
    });
    if (!document_->json.at_end()) collections = 0;
  } catch (const simdjson::simdjson_error&) {
    throw_malformed();
  }
  if (collections != 1) throw_malformed();
  const Url base = links["context"].empty() ? url_ : url_.resolve(links["context"]);
  // A link that is only a query stays on the resource that was asked for.
  const auto resolve = [&](const std::string& link) { return (link.starts_with('?') ? url_ : base).resolve(link); };
  if (!links["nextlink"].empty()) next_link_ = resolve(links["nextlink"]);
  if (!links["deltalink"].empty()) delta_link_ = resolve(links["deltalink"]);
}

Page::~Page() = default;

void Page::throw_malformed() const {
  throw TransientError(cat(url_.shown(),
                           ": the reply is not one whole JSON collection, so it was cut short or is not "
                           "OData. It starts ",
                           shown(redact(trim(document_->text).substr(0, 4096))), ". Nothing was changed; run again"));
}

void Page::for_each_entity(const VisitMember& member, const std::function<void()>& end) try {
  document_->json.rewind();
  std::string buffer;
  walk_envelope(document_->json.get_object(), [&](std::string_view name, ondemand::value value) {
    if (!holds_entities(name) || value.type() != json_type::array) return;
    for (auto entity : value.get_array()) {
      for (ondemand::field field : entity.get_object()) {
        std::string_view key = field.escaped_key();
        if (key.find('\\') != std::string_view::npos) key = field.unescaped_key().value();
        if (key != "__metadata") member(key, json_cell(field.value(), buffer));
      }
      end();
    }
  });
} catch (const simdjson::simdjson_error&) {
  throw_malformed();
}

}  // namespace anydelta
