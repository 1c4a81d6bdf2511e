#include <algorithm>
#include <cstdlib>

#include "base/disk.h"
#include "base/embedded.h"
#include "cli/console.h"
#include "cli/tally.h"
#include "server/serve.h"
#include "sources/file/file_system.h"

// The commands that take a project from nothing into production.
namespace anydelta {
namespace {

std::string token_from(const char* name) {
  const char* value = std::getenv(name);
  if (value != nullptr && *value == 0) throw_usage(name, " is set, but empty. Give it a token, or unset it");
  return value != nullptr ? value : "";
}

}  // namespace

Exit init_command(const Arguments& arguments) try {
  Console console(arguments);
  if (!arguments.dry_run && path_exists(arguments.config))
    throw_usage(arguments.config, " exists already. --dry-run prints the proposal, and --config writes it elsewhere");
  const api::Draft draft = api::draft({.source = arguments.names.at(0),
                                       .file_options = arguments.file_options,
                                       .user = arguments.user,
                                       .directory = parent_directory(arguments.config),
                                       .target = arguments.to});
  if (!arguments.dry_run) {
    AtomicFile file(arguments.config);
    file.write(draft.toml);
    file.commit();
  }
  if (arguments.json) {
    JsonLine()
        .text_or_null("file", arguments.dry_run ? "" : arguments.config)
        .texts("feeds", draft.feeds)
        .texts("notes", draft.notes)
        .text("toml", draft.toml)
        .print();
  } else if (arguments.dry_run) {
    write_output(draft.toml);
  }
  for (const std::string& note : draft.notes) console.say(note);
  if (!arguments.dry_run)
    console.say(cat("Wrote ", arguments.config, ". Read it over, then try `anydelta check` and `anydelta run`."));
  return Exit::done;
} catch (const std::runtime_error& error) {
  throw Error(exit_of(error), with_flags(error.what()));
}

Exit check_command(const Arguments& arguments) {
  Console console(arguments);
  Tally tally(console);
  Exit exit = Exit::done;
  console.project().check(arguments.names, [&](const api::Finding& finding) {
    exit = combine(exit, static_cast<Exit>(finding.exit_status));
    const std::string head = cat(finding.kind, ' ', printable(finding.name), ": ");
    if (finding.error.empty()) {
      const std::string line =
          cat(head, console.paint("ok", Colour::green), finding.notes.empty() ? "" : "; " + join(finding.notes, "; "));
      std::ranges::any_of(finding.notes, is_warning) ? console.warn(line) : console.say(line);
    } else {
      tally.fail(cat(finding.kind, ' ', finding.name), finding.error,
                 cat(head, console.paint("failed", Colour::red), ": ", finding.error));
    }
    if (finding.kind != "store") tally.count(finding.kind, finding.error.empty() ? "ok" : "failed");
    if (!arguments.json) return;
    JsonLine line;
    line.text("kind", finding.kind).text("name", finding.name).text("status", finding.error.empty() ? "green" : "red");
    line.texts("notes", finding.notes).text_or_null("error", finding.error).print();
  });
  tally.finish();
  return exit;
}

Exit schema_command(const Arguments& /*arguments*/) {
  write_output(embedded_file("anydelta.schema.json").value());
  return Exit::done;
}

Exit serve_command(const Arguments& arguments) {
  Console console(arguments);
  if (console.as_of()) throw_usage("serve goes by the real clock. Leave out --as-of");
  const Tokens tokens{.full = token_from("ANYDELTA_TOKEN"), .read_only = token_from("ANYDELTA_READ_TOKEN")};
  api::Limits limits = console.limits();
  // The terminal has the server's log.
  limits.progress = nullptr;
  serve(arguments.config, {.listen = arguments.listen,
                           .tls_certificate = arguments.tls_certificate,
                           .tls_key = arguments.tls_key,
                           .tokens = tokens,
                           .jobs = arguments.jobs.value_or(4),
                           .limits = limits,
                           .quiet = arguments.quiet});
  return Exit::done;
}

}  // namespace anydelta
