// usage: simulation FIRST-SEED COUNT
// Each seed plays a feed's life with faults, and is judged after every command. One seed alone also prints its story.
#include <malloc.h>

#include <array>
#include <filesystem>
#include <iostream>

#include "engine/feed_triggers.h"
#include "engine/housekeeping.h"
#include "faulty_disk.h"
#include "judge.h"

namespace simulation {
namespace {

using namespace anydelta;

constexpr std::array<std::string_view, 5> kFaultNames{"no fault", "power cut", "kill", "full disk",
                                                      "lost acknowledgement"};

/// How often each thing happened, to show that the seeds reach it.
using Tally = std::map<std::string, uint64_t>;

class Life {
 public:
  Life(uint64_t seed, const std::string& home, std::string& story, Tally& tally)
      : dice_(seed),
        disk_(home + "/disk", dice_),
        world_(home, dice_),
        project_(Project::load(home + "/anydelta.toml")),
        feed_(project_.feed("f")),
        judge_(project_, world_),
        story_(story),
        tally_(tally) {
    project_.store.clock = [this] { return world_.now(); };
    story_ = world_.toml();
    ++tally_["method " + world_.method()];
    if (world_.method() == "change_table") install_triggers(feed_);
  }

  void play() {
    const Names commands{"run",
                         "run",
                         "run",
                         "run",
                         "run",
                         "run --full",
                         "run --no-activate",
                         "run --no-activate",
                         "activate --discard",
                         "run --no-deliver",
                         "run --no-deliver",
                         "activate",
                         "deliver",
                         "rollback",
                         "cleanup",
                         "resend"};
    for (int64_t left = dice_.one_in(25) ? 30 : 3 + dice_.below(5); left > 0; --left) {
      const std::string command = dice_.pick(commands);
      const auto fault = dice_.pick<Fault>({Fault::none, Fault::none, Fault::none, Fault::power_cut, Fault::power_cut,
                                            Fault::kill, Fault::full_disk, Fault::lost_acknowledgement});
      attempt(command, fault);
      world_.move_on();
    }
    attempt(world_.has_pointer() && dice_.one_in(2) ? "run --full" : "run", Fault::none);
    const FeedOutcome again = attempt("run --no-deliver", Fault::none);
    require(again.requests.at(0).counts.changes() == 0, "promise 5: a run on unchanged data has emitted changes");
    check_feed_files(FeedView(project_.store, "f"));
  }

 private:
  FeedOutcome perform(const std::string& command) try {
    const RunOptions options{.full = command.ends_with("--full"),
                             .as_of = world_.now(),
                             .allow_mass_delete = true,
                             .activate = !command.ends_with("--no-activate")};
    if (command.starts_with("run"))
      return run_feed(project_, feed_, options, command.find("--no-") == std::string::npos);
    if (command.starts_with("activate")) return activate_feed(project_, feed_, options, command.ends_with("--discard"));
    if (command == "rollback") return rollback_feed(project_, feed_, judge_.active_request() - dice_.below(3), {});
    FeedOutcome outcome{.feed = "f"};
    if (command == "deliver") deliver_feed(project_, outcome);
    if (command == "resend")
      outcome.deliveries = {Delivery(project_.store, project_.targets_of("f").front()).resend({})};
    if (command == "cleanup") {
      FeedWriter writer(project_.store, "f");
      tidy(project_, feed_, writer, {}, true);
    }
    return outcome;
  } catch (const std::exception& error) {
    return failed_outcome("f", error);
  }

  FeedOutcome attempt(const std::string& command, Fault fault) {
    // Most commands take about as many steps as the last of their kind did.
    int64_t& usual_steps = usual_steps_.try_emplace(command, command.starts_with("run") ? 140 : 50).first->second;
    const int64_t step = dice_.below(usual_steps + 2);
    if (command == "resend") judge_.expect_rebuild();
    FeedOutcome outcome;
    const bool struck = disk_.run(fault, step, [&] { outcome = perform(command); });
    if (!struck) usual_steps = disk_.steps();
    const std::string error = outcome.first_error();
    const std::string_view name = kFaultNames.at(static_cast<size_t>(fault));
    story_ += cat(command, ", ", name, fault == Fault::none ? "" : cat(" at step ", step, " of ", disk_.steps()), ':');
    for (const Request& request : outcome.requests)
      story_ += cat(' ', request.number, ' ', status_name(request.status), ' ', request.kind);
    story_ += cat(' ', error, '\n');
    ++tally_["commands"];
    if (struck) ++tally_[cat("fault: ", name)];
    if (!struck) {
      const bool may_refuse = command == "rollback" && outcome.requests.at(0).number == 0;
      require(error.empty() || error == "discarded" || may_refuse, "with no fault, a command failed: ", error);
      require(outcome.warnings.empty(), "with no fault, a command warned: ", join(outcome.warnings));
      if (command == "rollback" && error.empty()) ++tally_["rollbacks"];
    }
    if (!struck || (fault != Fault::power_cut && fault != Fault::kill)) judge_.hear(outcome);
    judge_.inspect();
    return outcome;
  }

  Dice dice_;
  FaultyDisk disk_;
  World world_;
  Project project_;
  FeedSettings feed_;
  Judge judge_;
  std::string& story_;
  Tally& tally_;
  std::map<std::string, int64_t> usual_steps_;
};

}  // namespace
}  // namespace simulation

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words, words + count);
  const uint64_t first = std::stoull(arguments.at(1));
  const uint64_t seeds = std::stoull(arguments.at(2));
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  simulation::Tally tally;
  for (uint64_t seed = first; seed < first + seeds; ++seed) {
    const anydelta::ScratchDirectory home;
    std::string story;
    try {
      simulation::Life(seed, std::filesystem::canonical(home.path()), story, tally).play();
    } catch (const std::exception& error) {
      std::cout << story << "seed " << seed << " fails: " << error.what() << '\n';
      return 1;
    }
    if (seeds == 1) std::cout << anydelta::replace_all(story, home.path(), "");
  }
  for (const auto& [what, times] : tally) std::cout << what << ": " << times << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "usage: simulation FIRST-SEED COUNT (" << error.what() << ")\n";
  return 2;
}
