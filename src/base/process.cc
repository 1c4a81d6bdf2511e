#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include "base/error.h"

namespace anydelta {
namespace {

std::vector<char*> pointers_to(Names& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Names environment_with(const Environment& extra) {
  Names variables;
  for (const auto& [name, value] : extra) variables.push_back(cat(name, '=', value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!extra.contains(split(*entry, '=').front())) variables.emplace_back(*entry);
  }
  return variables;
}

}  // namespace

Process::Process(const Names& arguments, const std::string& directory, const Environment& extra,
                 std::optional<Micros> timeout)
    : program_(arguments.at(0)), timeout_(timeout) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_fault("cannot start ", shown(program_), ": ", system_message());
  fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  posix_spawnattr_setsigmask(&attributes, &restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  Names words = arguments;
  Names variables = environment_with(extra);
  const int error = posix_spawnp(&id_, program_.c_str(), &actions, &attributes, pointers_to(words).data(),
                                 pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  output_ = ends[0];
  if (error != 0) {
    close(output_);
    errno = error;
    throw_fault("cannot start ", shown(program_), ": ", system_message(),
                R"(. A command is a list of the program and its arguments, such as ["sh", "export.sh"])");
  }
}

Process::~Process() {
  close(output_);
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

size_t Process::read(std::span<char> out) {
  if (id_ == 0) return 0;
  pollfd ready{.fd = output_, .events = POLLIN, .revents = 0};
  if (timeout_ && poll(&ready, 1, static_cast<int>(std::min<Micros>(*timeout_ / 1000, INT_MAX))) == 0) {
    throw TransientError(
        cat("the command ", shown(program_), " wrote nothing for ", describe_duration(*timeout_), ". Raise `timeout`"));
  }
  const ssize_t got = ::read(output_, out.data(), out.size());
  if (got < 0) throw_fault("cannot read from ", shown(program_), ": ", system_message());
  if (got > 0) return got;
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(id_, &status, 0)) < 0 && errno == EINTR) {
  }
  id_ = 0;
  if (ended < 0) {
    throw_fault(
        "cannot tell whether the command ", shown(program_), " has worked: ", system_message(),
        ". The program that calls anydelta must neither ignore SIGCHLD nor wait for children that are not its own");
  }
  if (status == 0) return 0;
  throw TransientError(cat("the command ", shown(program_),
                           WIFEXITED(status) ? cat(" exited with status ", WEXITSTATUS(status))
                                             : cat(" was ended by signal ", WTERMSIG(status)),
                           ". See its own messages above"));
}

}  // namespace anydelta
