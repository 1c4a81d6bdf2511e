#include "setup/draft.h"

#include <algorithm>
#include <optional>
#include <regex>

#include "setup/destination.h"
#include "setup/discovery.h"
#include "setup/logon.h"
#include "setup/proposal.h"
#include "setup/toml_text.h"
#include "setup/whole_database.h"
#include "sources/file/file_source.h"
#include "sql/registry.h"

namespace anydelta {
namespace {

using toml_text::comment;
using toml_text::in_quotes;
using toml_text::key_name;
using toml_text::list;
using toml_text::value;

/// More tables than this become one pattern.
constexpr size_t kMostStanzas = 25;

/// A name that needs no quotes in a shell: "exports/Sales 2025-*.csv.gz" is sales_2025.
std::string feed_name(std::string_view text) {
  const std::string name = std::regex_replace(lower(text), std::regex(R"([\x00-/:-`{-\x7F]+)"), "_");
  const size_t start = name.find_first_not_of('_');
  return start == std::string::npos ? "rows" : name.substr(start, name.find_last_not_of('_') - start + 1);
}

std::string delta_table(const Proposal& proposal, const std::string& method) {
  std::string text = cat("[feeds.", key_name(proposal.feed), ".delta]\n", comment(proposal.why_method),
                         "method = ", in_quotes(method), '\n');
  if (proposal.has_log && method != "log")
    text += comment("For changes within a second under `anydelta serve`, or if the table grows large:") +
            "# method = \"log\"\n";
  Names fields;
  for (const StampField& field : proposal.stamps) {
    fields.push_back(field.time_column.empty()
                         ? value(field.column)
                         : cat("{ date = ", value(field.column), ", time = ", value(field.time_column), " }"));
  }
  if (fields.empty()) return text;
  if (method == "snapshot") {
    return text + comment(proposal.when_pointer) +
           cat("# method = ", in_quotes(proposal.pointer), "\n# fields = [", join(fields), "]\n");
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
    source.push_back(cat(name, " = ", FileOptions::is_bare(name) ? text : value(text)));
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
      out += cat(key_name(column), " = ", in_quotes(type_name(type)), '\n');
  }
  return out + '\n' + delta_table(proposal, proposal.method);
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
    if (destination_) {
      destination_->add_to(draft_);
      return draft_;
    }
    draft_.toml +=
        cat('\n', comment("A target takes each change exactly once. Without one, `anydelta changes` prints them."),
            "# [targets.files]\n# feed = ", in_quotes(draft_.feeds.size() == 1 ? draft_.feeds.front() : "*"),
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
    if (!request_.target.empty()) destination_.emplace(request_, std::nullopt);
    const std::string name = feed_name(base.substr(0, base.find('.')));
    Names source{"file = " + value(toml_text::path_from(request_.directory, path))};
    if (!options_.format) options_.format = format_of_name(path);
    const Names taken = take_advice(path);
    const std::optional<Proposal> of_newest = propose_for_exports(name, {.file = path, .options = options_});
    if (of_newest) source.emplace_back(R"(pick = "latest")");
    Proposal proposal = of_newest ? *of_newest : propose(name, {.file = path, .options = options_});
    proposal.caveats.insert(proposal.caveats.begin(), taken.begin(), taken.end());
    add(proposal, source);
  }

  /// Sets the options that the files seem to need, and returns why.
  Names take_advice(const std::string& path) {
    Names reasons;
    if (options_.format == FileFormat::parquet || options_.format == FileFormat::jsonl) return reasons;
    Names declined;
    while (true) {
      std::vector<Advice> advice = survey_files({.file = path, .options = options_});
      std::erase_if(advice,
                    [&](const Advice& one) { return options_.has(one.option) || lists_column(declined, one.option); });
      if (advice.empty()) return reasons;
      // The rest may only follow from the first, as odd names do from a title.
      const Advice& first = advice.front();
      if (const auto other = file_that_would_lose_rows(path, first)) {
        declined.push_back(first.option);
        reasons.push_back(cat(first.finding, ". `", first.option, "` is not set, since it would drop rows of ", *other,
                              " too. Export the files alike, or leave that row out with `where`"));
        continue;
      }
      options_.set(first.option, request_.file_options[first.option] = first.value);
      reasons.push_back(cat(first.finding, ", so `", first.option, "` is set. Check that this is right"));
    }
  }

  /// An option that skips rows holds for each file of a glob.
  std::optional<std::string> file_that_would_lose_rows(const std::string& path, const Advice& advice) const {
    if (!advice.option.starts_with("skip_") || !is_glob(path)) return std::nullopt;
    const auto is_same = [&](const Advice& own) { return own.option == advice.option && own.value == advice.value; };
    for (const FileStatus& file : ready_files({.file = path})) {
      if (std::ranges::none_of(survey_files({.file = escape_glob(file.path), .options = options_}), is_same))
        return file.path;
    }
    return std::nullopt;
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
    ConnectionSettings connection = connection_at(request_.source.substr(0, mark), request_.user);
    connection.name = "source";
    if (!request_.target.empty()) destination_.emplace(request_, connection);
    const bool mirrors_database = destination_ && mark == std::string::npos && !connection.is_odata();
    if (mirrors_database && destination_->takes_parallel_writers())
      draft_.toml += cat('\n', comment("How many tables `run` works on at once."), "jobs = 4\n");
    draft_connection(connection, kPasswordVariable, request_.directory, draft_);
    if (mirrors_database) {
      draft_whole_database(connection, &destination_.value(), draft_);
    } else if (mark != std::string::npos) {
      add_table(connection, parse_source(request_.source, {}).table, false);
    } else {
      add_each_table(connection);
    }
  }

  void add_each_table(const ConnectionSettings& connection) {
    std::vector<Discovered> found = discover(connection, "");
    std::erase_if(found, [](const Discovered& entry) {
      return (entry.kind != "table" && entry.kind != "entity") ||
             TableName::parse(entry.name).table.starts_with("anydelta_");
    });
    if (found.empty())
      throw_fault("there is no table or entity set at this URL. `anydelta discover URL` shows what there is");
    if (found.size() > kMostStanzas) {
      if (connection.is_odata())
        throw_usage("the service has ", found.size(), " entity sets. Name one, as in URL#Orders");
      draft_whole_database(connection, nullptr, draft_);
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
  std::optional<Destination> destination_;
  Draft draft_;
};

}  // namespace

Draft draft_project(const DraftRequest& request) { return Drafter(request).write(); }

}  // namespace anydelta
