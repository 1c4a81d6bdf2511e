#include "rows/json.h"
#include "sources/odata/service.h"

namespace anydelta {
namespace {

/// A member of a JSON object; empty if there is none, or the text is something else.
std::string member_of(const std::string& json, std::string_view wanted) {
  std::string found;
  try {
    JsonParser().read_object(json, [&](std::string_view name, Cell value, bool) {
      if (name == wanted) found = value.value_or("");
    });
  } catch (const Error&) {
    return {};
  }
  return found;
}

/// SAP Analytics Cloud writes its stable number into the message, in square brackets.
int sac_number_of(std::string_view message) {
  for (size_t at = 0; (at = message.find('[', at)) != std::string_view::npos; ++at) {
    const std::string_view rest = message.substr(at + 1, 5);
    if (rest.size() == 5 && rest.ends_with(']') && all_digits(rest.substr(0, 4)))
      return static_cast<int>(parse_integer(rest.substr(0, 4)).value_or(0));
  }
  return 0;
}

std::string_view explain(long status, int sac_number) {
  switch (sac_number) {
    case 1201:
      return "The namespace is unknown, or the OAuth client may not read it. Check `url` and the client's access";
    case 1204:
      return "There is no such model. `anydelta discover` lists the models and their ids";
    case 1213:
      return R"(Delta is switched off for this model. Switch it on in the tenant, or use method = "snapshot")";
    case 1214:
    case 1215:
      return "The subscription is gone or unreadable. `anydelta subscriptions list` shows those that exist";
    case 1218:
      return "Another subscription has this external id. `anydelta subscriptions list` shows it";
    case 1220:
    case 1401:
      return "The model has no such column. Check `columns` and `where`";
    case 1221:
    case 1402:
      return "Fact data needs every dimension. Keep them all in `columns`, or read FactDataAggregation";
    case 1227:
      return "The subscription belongs to another user. Log on as its owner, or start anew with `anydelta run --full`";
    case 1618:
      return "The tenant allows no more subscriptions. Find unused ones with `anydelta subscriptions list`, and drop "
             "them";
    case 3401:
      return R"(The OAuth client needs the purpose "API Access" and the access "Data Export Service")";
    case 3707:
      return "The model has no such entity set. `anydelta discover` lists them";
    case 3727:
      return "The space is locked. Have an administrator unlock it";
    default:
      break;
  }
  if (status == 401) return "The logon was refused. Check `user` and `password`, `token`, or the OAuth client";
  if (status == 403) return "This user may not do that. Ask for the right";
  if (status == 404) return "Check `url`, which is the service's root, and `entity`";
  return "Check the feed's settings, and the service's own log";
}

}  // namespace

void throw_service_error(const HttpReply& reply) {
  const std::string error = member_of(reply.body, "error");
  std::string words = member_of(error, "message");
  if (words.starts_with('{')) words = member_of(words, "value");
  const int number = sac_number_of(words);
  const std::string code = member_of(error, "code");
  const std::string head = cat(reply.url.shown(), " answers ", reply.status, ": ",
                               words.empty() ? excerpt(reply) : printable(redact(words).substr(0, 500)));
  if (code == "RSODP_ODATA/012" || code == "RSODP_ODATA/013")
    throw TransientError(
        cat(head, " (", code, "). Another read of this ODP source is under way. Run again when it ends"));
  throw ServiceError(cat(head, ". ", explain(reply.status, number)), reply.status, number);
}

}  // namespace anydelta
