#include "setup/draft.h"

#include <algorithm>
#include <filesystem>
#include <regex>

#include "net/url.h"
#include "setup/discovery.h"
#include "setup/proposal.h"
#include "sources/file/file_system.h"
#include "sql/registry.h"

namespace anydelta {
namespace {

/// More tables than this become one pattern.
constexpr size_t kMostStanzas = 25;

std::string toml_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return replace_all(out, "\x7F", "\\u007F");
}

std::string value(std::string_view text) { return toml_string(replace_all(text, "${", "$${")); }

std::string key_name(const std::string& name) {
  return !name.empty() && percent_encode(name) == name && name.find_first_of(".~") == std::string::npos
             ? name
             : toml_string(name);
}

std::string list(const Names& texts) {
  Names values;
  for (const std::string& text : texts) values.push_back(value(text));
  return cat('[', join(values), ']');
}

std::string comment(std::string_view text) {
  std::string out = "#";
  size_t line_start = 0;
  for (const std::string& word : split(printable(text), ' ')) {
    if (out.size() - line_start + word.size() > 100) {
      line_start = out.size() + 1;
      out += "\n#";
    }
    out += ' ' + word;
  }
  return out + '\n';
}

/// A path as the project file must spell it.
std::string path_from(const std::string& directory, const std::string& path) {
  namespace fs = std::filesystem;
  if (is_remote(path) || fs::path(path).is_absolute()) return path;
  return fs::absolute(path).lexically_normal().lexically_proximate(fs::absolute(directory).lexically_normal());
}

/// A name that needs no quotes in a shell: "exports/Sales 2025-*.csv.gz" is sales_2025.
std::string feed_name(std::string_view text) {
  const std::string name = std::regex_replace(lower(text), std::regex(R"([\x00-/:-`{-\x7F]+)"), "_");
  const size_t start = name.find_first_not_of('_');
  return start == std::string::npos ? "rows" : name.substr(start, name.find_last_not_of('_') - start + 1);
}

std::string delta_table(const Proposal& proposal, const std::string& method) {
  std::string text = cat("[feeds.", key_name(proposal.feed), ".delta]\n", comment(proposal.why_method),
                         "method = ", toml_string(method), '\n');
  Names fields;
  for (const StampField& field : proposal.stamps) {
    fields.push_back(field.time_column.empty()
                         ? value(field.column)
                         : cat("{ date = ", value(field.column), ", time = ", value(field.time_column), " }"));
  }
  if (fields.empty()) return text;
  if (method == "snapshot") {
    return text + comment("If the source holds only recent rows, use these instead:") +
           cat("# method = ", toml_string(proposal.pointer), "\n# fields = [", join(fields), "]\n");
  }
  return text + cat("fields = [", join(fields), "]\n") +
         comment("Stamps with no zone count as UTC. If they are local time, name the zone:") +
         "# timezone = \"Europe/Berlin\"\n" +
         comment("A pointer sees no deletes. A full read, this often, finds them and any change with no stamp.") +
         "reconcile_every = \"1d\"\n";
}

std::string stanza(const Proposal& proposal, Names source, std::map<std::string, std::string> options) {
  options.insert(proposal.spelling.begin(), proposal.spelling.end());
  for (const auto& [name, text] : options)
    source.push_back(cat(name, " = ", name == "skip_rows" || name == "trim" ? text : value(text)));
  std::string out =
      cat("\n[feeds.", key_name(proposal.feed), "]\nsource = { ", join(source), " }\n", comment(proposal.why_key));
  out += proposal.key.empty() ? "# key = [\"COLUMN\"]\n" : cat("key = ", list(proposal.key), '\n');
  if (!proposal.measures.empty())
    out += cat(comment("Columns that can be summed, for additive targets and BW's record modes."),
               "measures = ", list(proposal.measures), '\n');
  if (!proposal.ignore.empty())
    out += cat(comment("This looks like the time of the export. A change in it alone is no update; remove it here if "
                       "it should be."),
               "ignore = ", list(proposal.ignore), '\n');
  out += "# every = \"15m\"    # or cron = \"0 2 * * *\": its schedule under `anydelta serve`\n";
  for (const std::string& caveat : proposal.caveats) out += comment(caveat);
  if (!proposal.types.empty()) {
    out += cat("\n[feeds.", key_name(proposal.feed), ".types]\n",
               comment("Every value fits these. The other columns stay as they are, leading zeros and all."));
    for (const auto& [column, type] : proposal.types)
      out += cat(key_name(column), " = ", toml_string(type_name(type)), '\n');
  }
  return out + '\n' + delta_table(proposal, proposal.method);
}

/// Takes the password out of a URL or a connection string. False if there is none.
bool strip_password(std::string& url) {
  const std::string before = url;
  const UrlForm form = product_at(url).url_form;
  if (form == UrlForm::connection_string) {
    url = std::regex_replace(
        url, std::regex(R"((;|^odbc:)\s*(pwd|password)\s*=\s*(\{(\}\}|[^}])*\}|[^;]*);?)", std::regex::icase), "$1");
  } else if (form == UrlForm::server) {
    url = std::regex_replace(url, std::regex("^([a-z]+://[^:/@]*):[^/]*@"), "$1@");
    url = std::regex_replace(url, std::regex("([?&])password=[^&]*&?"), "$1");
  }
  if (url == before) return false;
  while (url.ends_with('?') || url.ends_with('&') || url.ends_with(';')) url.pop_back();
  return true;
}

class Drafter {
 public:
  explicit Drafter(DraftRequest request) : request_(std::move(request)) {
    for (const auto& [name, text] : request_.file_options) options_.set(name, text);
    draft_.toml = comment("Proposed by `anydelta init`. Read it over, then try `anydelta check` and `anydelta run`.");
  }

  Draft write() {
    const std::string& source = request_.source;
    if (source == "-")
      throw_usage("init reads its source several times, so it cannot take standard input. Save the rows to a file");
    if (!is_utf8(source)) throw_usage("a project file can only name paths that are UTF-8. Rename the file");
    is_database_url(source) || is_http_url(source) ? add_connection() : add_file();
    draft_.toml +=
        cat('\n', comment("A target takes each change exactly once. Without one, `anydelta changes` prints them."),
            "# [targets.files]\n# feed = ", toml_string(draft_.feeds.size() == 1 ? draft_.feeds.front() : "*"),
            "\n# directory = \"out/{feed}\"\n# format = \"csv\"\n");
    return draft_;
  }

 private:
  void add_file() {
    const std::string& path = request_.source;
    if (!request_.user.empty()) throw_usage("--user goes with a connection URL");
    if (!options_.format && !format_of_name(path) && is_sap_list(path))
      options_.set("format", request_.file_options["format"] = "sap-list");
    const std::string base = path.substr(path.rfind('/') + 1);
    add(propose(feed_name(base.substr(0, base.find('.'))), {.file = path, .options = options_}),
        {"file = " + value(path_from(request_.directory, path))});
  }

  bool is_sap_list(const std::string& path) const try {
    FileOptions as_list = options_;
    as_list.format = FileFormat::sap_list;
    return open_source({.file = path, .options = as_list})->read({})->header()->columns.size() > 1;
  } catch (const Error&) {
    return false;
  }

  void add_connection() {
    const size_t mark = request_.source.rfind('#');
    const ConnectionSettings connection = connection_at(request_.source.substr(0, mark), request_.user);
    std::string url = connection.url;
    const bool had_password = strip_password(url);
    const bool is_file = product_at(url).url_form == UrlForm::file;
    if (const size_t path = url.find(':') + 1; is_file && url[path] != '/')
      url = url.substr(0, path) + path_from(request_.directory, url.substr(path));
    draft_.toml += cat("\n[connections.source]\nurl = ", value(url), '\n',
                       request_.user.empty() ? "" : cat("user = ", value(request_.user), '\n'));
    if (had_password || !connection.password.empty()) draft_.toml += cat("password = \"${", kPasswordVariable, "}\"\n");
    if (had_password)
      draft_.notes.push_back(
          cat("The password is not in the file. Put it into the environment as ", kPasswordVariable, '.'));
    if (mark != std::string::npos) {
      add_table(connection, parse_source(request_.source, {}).table, false);
      return;
    }
    std::vector<Discovered> found = discover(connection, "");
    std::erase_if(found, [](const Discovered& entry) {
      return (entry.kind != "table" && entry.kind != "entity") ||
             TableName::parse(entry.name).table.starts_with("anydelta_");
    });
    if (found.empty())
      throw_fault("there is no table or entity set at this URL. `anydelta discover URL` shows what there is");
    if (found.size() > kMostStanzas) {
      add_pattern(connection, found.size());
      return;
    }
    for (const Discovered& entry : found) {
      try {
        add_table(connection, entry.name, found.size() > 1);
      } catch (const Error& error) {
        if (found.size() == 1) throw;
        draft_.notes.push_back(redact(cat(printable(entry.name), " is left out: ", error.what())));
      }
    }
    if (draft_.feeds.empty()) throw_fault("no table could be read. ", draft_.notes.back());
  }

  void add_pattern(const ConnectionSettings& connection, size_t count) {
    if (connection.is_odata()) throw_usage("the service has ", count, " entity sets. Name one, as in URL#Orders");
    draft_.feeds = {"*"};
    draft_.toml += cat(
        '\n',
        comment(cat(
            "One feed for each of the ", count,
            " tables, by snapshot and with its primary key. Narrow the pattern as needed. ",
            "`anydelta init URL#TABLE --dry-run` proposes a stanza for one table, which then takes its place here.")),
        "[feeds.\"{table}\"]\nsource = { connection = \"source\", tables = \"*\" }\n");
  }

  void add_table(const ConnectionSettings& connection, const std::string& table, bool one_of_many) {
    std::string name =
        feed_name(connection.is_odata() ? table.substr(table.rfind('/') + 1) : TableName::parse(table).table);
    while (one_of_many && std::ranges::count(draft_.feeds, name) > 0) name += "_2";
    Proposal proposal =
        propose(name, {.options = options_, .connection = connection, .table = table, .timeout = kMinute});
    if (connection.is_odata() && tracks_changes(connection, table)) {
      proposal.method = "odata";
      proposal.why_method = "The service keeps a delta of its own. The first run subscribes to it.";
      proposal.stamps.clear();
    }
    add(proposal, {"connection = \"source\"", cat(connection.is_odata() ? "entity = " : "table = ", value(table))});
  }

  void add(const Proposal& proposal, const Names& source) {
    draft_.feeds.push_back(proposal.feed);
    draft_.toml += stanza(proposal, source, request_.file_options);
    for (const std::string& caveat : proposal.caveats) draft_.notes.push_back(cat(proposal.feed, ": ", caveat, '.'));
    if (!proposal.ignore.empty())
      draft_.notes.push_back(cat(proposal.feed, ": changes in ", printable(join(proposal.ignore)), " are ignored."));
    draft_.notes.push_back(cat(proposal.feed, ": ",
                               proposal.key.empty() ? "no key" : "key " + printable(join(proposal.key)), "; method ",
                               proposal.method, ". ", proposal.why_method));
  }

  DraftRequest request_;
  FileOptions options_;
  Draft draft_;
};

}  // namespace

ConnectionSettings connection_at(const std::string& url, const std::string& user) {
  const char* password = std::getenv(kPasswordVariable);
  std::string stripped = url;
  const bool takes_it = password != nullptr && product_at(url).url_form != UrlForm::file && !strip_password(stripped);
  return {.url = url, .user = user, .password = takes_it ? password : ""};
}

Draft draft_project(const DraftRequest& request) { return Drafter(request).write(); }

}  // namespace anydelta
