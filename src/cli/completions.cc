#include "cli/completions.h"

namespace anydelta {
namespace {

std::string texts(const std::vector<CommandWords::Word>& words) {
  Names all;
  for (const CommandWords::Word& word : words) all.push_back(word.text);
  return join(all, " ");
}

/// Shell code that follows the words typed so far down to a command, and sets `commands` and `flags` to its own.
std::string look_up(const std::vector<CommandWords>& commands, std::string_view typed) {
  Names paths;
  std::string cases;
  for (const CommandWords& command : commands) {
    const std::string path = cat('"', command.path.empty() ? "" : " ", join(command.path, " "), '"');
    if (!command.path.empty()) paths.push_back(path);
    cases += cat("    ", path, ") commands='", texts(command.commands), "' flags='", texts(command.flags), "' ;;\n");
  }
  return cat("  local at='' word commands flags\n  for word in ", typed, "; do\n    case \"$at $word\" in ",
             join(paths, " | "), ") at=\"$at $word\" ;; esac\n  done\n  case \"$at\" in\n", cases, "  esac\n");
}

std::string fish(const std::vector<CommandWords>& commands) {
  const auto quoted = [](const std::string& text) {
    return cat('\'', replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'"), '\'');
  };
  std::string script;
  for (const CommandWords& command : commands) {
    Names conditions;
    for (const std::string& word : command.path) conditions.push_back("__fish_seen_subcommand_from " + word);
    if (!command.commands.empty()) conditions.push_back("not __fish_seen_subcommand_from " + texts(command.commands));
    const std::string start = cat("complete -c anydelta -n '", join(conditions, "; and "), "' ");
    for (const auto& word : command.commands)
      script += cat(start, "-f -a ", word.text, " -d ", quoted(word.description), '\n');
    for (const auto& flag : command.flags)
      script +=
          cat(start, "-l ", flag.text.substr(2), flag.takes_value ? " -r" : "", " -d ", quoted(flag.description), '\n');
  }
  return script;
}

}  // namespace

std::string completion_script(const std::string& shell, const std::vector<CommandWords>& commands) {
  if (shell == "fish") return fish(commands);
  if (shell == "bash") {
    return cat("_anydelta() {\n", look_up(commands, R"("${COMP_WORDS[@]:1:COMP_CWORD-1}")"),
               R"(  word=${COMP_WORDS[COMP_CWORD]}
  [[ $word == -* ]] && commands=$flags
  mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word")
}
complete -o default -F _anydelta anydelta
)");
  }
  return cat("#compdef anydelta\n_anydelta() {\n", look_up(commands, R"("${(@)words[2,CURRENT-1]}")"),
             R"(  [[ $PREFIX == -* ]] && commands=$flags
  if [[ -n $commands ]]; then compadd -- ${=commands}; else _files; fi
}
if [[ $funcstack[1] == _anydelta ]]; then _anydelta "$@"; else compdef _anydelta anydelta; fi
)");
}

}  // namespace anydelta
