// usage: simulation FIRST-SEED COUNT
// Each seed plays a feed's life with faults, and is judged after every command. One seed alone also prints its story.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <utility>

#include "base/planted_bug.h"
#include "engine/erasure.h"
#include "engine/housekeeping.h"
#include "faulty_disk.h"
#include "health_model.h"
#include "judge.h"
#include "meddler.h"
#include "rows/calendar.h"
#include "setup/feed_triggers.h"
#include "target_rows.h"
#include "turns.h"

namespace simulation {
namespace {

using namespace anydelta;

constexpr std::array<std::string_view, 5> kFaultNames{"no fault", "power cut", "kill", "full disk",
                                                      "lost acknowledgement"};

/// From this seed on, a life has only second tries. Others reach the one step that matters there too seldom.
constexpr uint64_t kFirstSeedOfRetries = 1'000'000;
constexpr int64_t kAfterTheLastStep = 99'999;

/// How often each thing happened, to show that the seeds reach it.
using Tally = std::map<std::string, uint64_t>;

class Life {
 public:
  Life(uint64_t seed, const std::string& home, std::string& story, Tally& tally)
      : home_(home),
        renews_in_slices_(seed % 2 == 1),
        dice_(seed),
        erasure_dice_(~seed),
        disk_(home + "/disk", dice_),
        world_(home, dice_),
        judge_(project_, world_),
        story_(story),
        tally_(tally) {
    story_ = world_.setup().toml();
    ++tally_["method " + world_.setup().method];
    load_project();
  }

  void play() {
    Names commands{"activate", "activate --discard", "cleanup",    "deliver",      "resend",
                   "rollback", "resend --since",     "run --full", "run --dry-run"};
    commands.insert(commands.end(), 6, "run");
    commands.insert(commands.end(), 2, "run --no-activate");
    commands.insert(commands.end(), 2, "run --no-deliver");
    if (world_.setup().method != "changes") commands.insert(commands.end(), 3, "run --where");
    const bool relays = !world_.setup().relay_shape.empty();
    if (relays)
      commands.insert(commands.end(), {"run g", "run g", "run g", "run g", "run g", "run g", "run", "resend"});
    const bool erases = erasure_dice_.one_in(3);
    const bool edits = dice_.one_in(2);
    if (dice_.one_in(2)) {
      attempt("run", Fault::none);
      world_.move_on();
    }
    for (int64_t left = dice_.one_in(25) ? 30 : 3 + dice_.below(5); left > 0; --left) {
      const std::string command = dice_.pick(commands);
      dice_.one_in(5) ? interleave(command) : attempt_with_any_fault(command);
      if (erases && erasure_dice_.one_in(2))
        erasure_dice_.one_in(5) ? interleave("erase") : attempt_with_any_fault("erase");
      world_.move_on();
      if (edits && dice_.one_in(3)) edit_settings([&] { world_.edit_settings(); });
      if (relays && dice_.one_in(3)) disturb_follower();
    }
    const bool full = world_.setup().has_pointer() && dice_.one_in(2);
    if (!attempt(full ? "run --full" : "run", Fault::none).first_error().empty()) {
      require(attempt("resend", Fault::none).first_error().empty(), "promise 4: `resend` has not mended a target");
    }
    if (relays) catch_up_follower();
    FeedOutcome again = attempt("run --no-deliver", Fault::none);
    // A pointer on a file answers a renamed column one run late, with a full read that finds what pointers cannot.
    if (world_.setup().has_pointer() && again.requests.at(0).reason == "the source's columns have changed")
      again = attempt("run --no-deliver", Fault::none);
    require(again.requests.at(0).counts.changes() == 0, "promise 5: a run on unchanged data has emitted changes");
    const FeedView view(project_.store, "f");
    check_feed_files(view);
    if (std::ranges::any_of(view.image().parts(), [](const auto& part) { return part.segment->is_slice(); }))
      ++tally_["images that end with slices"];
    if (was_always_masked_) require_no_clear_mail();
  }

  void play_retries() {
    // The first steps of all make the store's folder.
    attempt("run --no-deliver", Fault::kill, dice_.below(4));
    for (int round = 0; round < 8; ++round) {
      attempt("run --no-deliver", Fault::none);
      attempt("deliver", round < 2 ? Fault::none : dice_.pick<Fault>({Fault::kill, Fault::lost_acknowledgement}));
      attempt("deliver", Fault::power_cut, kAfterTheLastStep);
      world_.move_on();
    }
  }

 private:
  void attempt_with_any_fault(const std::string& command) {
    const auto fault = dice_.pick<Fault>({Fault::none, Fault::none, Fault::none, Fault::power_cut, Fault::power_cut,
                                          Fault::kill, Fault::full_disk, Fault::lost_acknowledgement});
    const bool failed = !attempt(command, fault).first_error().empty();
    // A second try finds part of its work done, and must not take that for durable.
    if (failed && fault != Fault::power_cut && dice_.one_in(2))
      attempt(dice_.one_in(2) ? "deliver" : command, Fault::power_cut, kAfterTheLastStep);
  }

  void require_no_clear_mail() {
    ++tally_["lives under a mask"];
    for (const auto& file : std::filesystem::recursive_directory_iterator(home_ + "/disk")) {
      if (!file.is_regular_file() || file.path().parent_path().filename() == "source") continue;
      require(read_file(file.path()).find(kClearMail) == std::string::npos, "a masked value is in ",
              file.path().string());
    }
  }

  void disturb_follower() {
    if (dice_.one_in(2)) {
      Follower follower = world_.setup().follower;
      follower.edit(dice_);
      edit_settings([&] { world_.set_follower(follower); });
      return;
    }
    const Meddling meddling = meddle_in(home_ + "/disk/out/relay", dice_);
    if (meddling.words.empty()) return;
    story_ += meddling.words + '\n';
    relay_may_be_damaged_ |= meddling.damaged;
    ++tally_["files meddled with"];
  }

  void catch_up_follower() {
    if (Follower follower = world_.setup().follower; std::exchange(follower.has_wrong_key, false)) {
      attempt("run g", Fault::none);
      edit_settings([&] { world_.set_follower(follower); });
    }
    if (!attempt("run g", Fault::none).first_error().empty()) {
      attempt("resend", Fault::none);
      require(attempt("run g", Fault::none).first_error().empty(), "promise 4: `resend` has not mended the feed g");
    }
    judge_.check_follower_has_caught_up();
  }

  void load_project() {
    project_ = Project::load(home_ + "/anydelta.toml");
    project_.store.clock = [this] { return world_.now(); };
    feed_ = project_.feed("f");
    if (world_.setup().method == "change_table") install_triggers(feed_);
  }

  void edit_settings(const std::function<void()>& edit) {
    const Setup before = world_.setup();
    edit();
    const Setup& after = world_.setup();
    was_always_masked_ &= after.mask() != "none";
    follower_was_edited_ |= before.relay_toml() != after.relay_toml();
    // Without a key, the compared columns stand in for it.
    may_need_resend_ |= before.typing() != after.typing();
    may_need_resend_ |= after.keyed ? before.key_has_client != after.key_has_client : before.ignore != after.ignore;
    const Names old_lines = split(before.toml(), '\n');
    for (const std::string& line : split(after.toml(), '\n')) {
      if (std::ranges::count(old_lines, line) == 0) story_ += cat("edit: ", line, '\n');
    }
    ++tally_["edits of settings"];
    load_project();
  }

  bool relay_is_unloaded() const {
    return std::ranges::any_of(project_.targets_of("f"), [](const TargetSettings& target) {
      return target.name == "relay" && position_of(target) == 0;
    });
  }

  /// Whether the product documents this refusal for a command that met no fault.
  bool is_excused(const std::string& command, const FeedOutcome& outcome) const {
    const std::string error = outcome.first_error();
    const auto says = [&](std::string_view words) { return error.find(words) != std::string::npos; };
    if (command == "run g") {
      return ((may_need_resend_ || !world_.setup().keyed) && says("may not match")) ||
             ((may_need_resend_ || world_.setup().follower.has_wrong_key) && says("same `key`")) ||
             (follower_was_edited_ && says("setting of this feed")) ||
             (relay_may_be_damaged_ && says("cut, altered or replaced")) || says("had rows erased") ||
             says("are being erased") || (relay_is_unloaded() && says("being loaded afresh"));
    }
    if (command == "erase" && says("holds no rows")) return true;
    if (relay_may_be_damaged_ && says("it was cut or altered")) return true;
    if (command == "rollback") return outcome.requests.at(0).number == 0;
    if (command == "run --where" && outcome.exit == Exit::usage) return says("a repair") || says("--where can");
    if (command == "resend --since" && (says("--since") || says("has left the change log"))) return true;
    return error == "discarded" || (may_need_resend_ && command != "resend" && says("`anydelta resend"));
  }

  api::ErasureReport erase() {
    std::set<std::string> ids;
    for (int count = world_.setup().keyed && !erasure_dice_.one_in(6) ? 5 : 0; count > 0; --count)
      ids.insert(cat(erasure_dice_.below(12)));
    story_ += cat('[', join(Names(ids.begin(), ids.end())), "] ");
    judge_.erasures().expect(ids);
    if (ids.empty()) judge_.expect_rebuild();
    const std::function<void(ErasedKeys&)> read_keys = [&](ErasedKeys& keys) {
      for (const std::string& id : ids) {
        std::string identity;
        for (const size_t i : keys.layout().key)
          append_cell(identity, keys.layout().columns[i].name == "id" ? id : "1");
        keys.add(identity);
      }
    };
    return erase_keys(project_, feed_, ids.empty() ? nullptr : read_keys, {});
  }

  FeedOutcome perform(const std::string& command) try {
    RunOptions options{.full = command.ends_with("--full"),
                       .as_of = world_.now(),
                       .allow_mass_delete = true,
                       .activate = !command.ends_with("--no-activate")};
    if (renews_in_slices_) options.fewest_rows_for_slices = 1;
    if (command.ends_with("--where")) {
      const Condition selection = draw_condition(dice_);
      judge_.learn(selection);
      options.where = selection.text;
      story_ += cat('[', selection.text, "] ");
    }
    if (command == "run g") return run_feed(project_, project_.feed("g"), options, false);
    if (command.ends_with("--dry-run")) return preview_feed(project_, feed_, options);
    if (command.starts_with("run"))
      return run_feed(project_, feed_, options, command.find("--no-") == std::string::npos);
    if (command.starts_with("activate")) return activate_feed(project_, feed_, options, command.ends_with("--discard"));
    if (command == "rollback") return rollback_feed(project_, feed_, judge_.active_request() - dice_.below(3), {});
    FeedOutcome outcome{.feed = "f"};
    if (command == "erase") outcome.deliveries = erase().deliveries;
    if (command == "deliver") deliver_feed(project_, outcome);
    if (command == "resend --since") {
      Delivery delivery(project_.store, dice_.pick(project_.targets_of("f")));
      outcome.deliveries = {delivery.resend(std::max<int64_t>(judge_.active_request() - dice_.below(4), 0))};
    }
    if (command == "resend") {
      for (const TargetSettings& target : project_.targets_of("f"))
        outcome.deliveries.push_back(Delivery(project_.store, target).resend({}));
    }
    if (command == "cleanup") {
      FeedWriter writer(project_.store, "f");
      tidy(project_, feed_, writer, {}, true);
    }
    return outcome;
  } catch (const std::exception& error) {
    return failed_outcome("f", error);
  }

  /// Most commands take about as many steps as the last of their kind did.
  int64_t& usual_steps(const std::string& command) {
    return usual_steps_.try_emplace(command, command.starts_with("run") ? 140 : 50).first->second;
  }

  void tell(const std::string& command, const std::string& circumstances, const FeedOutcome& outcome) {
    story_ += cat(timestamp_text(world_.now()), ' ', command, ", ", circumstances, ':');
    for (const Request& request : outcome.requests)
      story_ += cat(' ', request.number, ' ', status_name(request.status), ' ', kind_name(request.kind),
                    request.reason.empty() ? "" : cat(" (", request.reason, ')'));
    story_ += cat(' ', outcome.first_error(), '\n');
    ++tally_["commands"];
  }

  HealthModel& health_of(const std::string& command) { return command == "run g" ? follower_health_ : health_; }

  /// For a command whose process lived to report this.
  void hear(const std::string& command, const FeedOutcome& outcome) {
    if (command == "run --dry-run") return;
    if (command != "run g") judge_.hear(outcome);
    // A rollback that fails before its request has changed nothing, and is a refusal. Nor is a `resend` an attempt.
    if (command != "rollback" && command != "erase" && !command.starts_with("resend"))
      health_of(command).note_outcome(outcome, disk_.attempt_file());
  }

  /// `clean` is the command, if it met nothing in its way.
  void inspect(const std::string& clean) {
    judge_.inspect();
    const bool has_read = clean == "run" || clean == "run --full";
    if (has_read) world_.note_clock_seen();
    health_.check(has_read);
    if (!world_.setup().relay_shape.empty()) follower_health_.check(clean == "run g");
  }

  FeedOutcome attempt(const std::string& command, Fault fault, std::optional<int64_t> given_step = {}) {
    const int64_t step = given_step.value_or(dice_.below(usual_steps(command) + 2));
    if (command == "resend") judge_.expect_rebuild();
    FeedOutcome outcome;
    const bool struck = disk_.run(fault, step, [&] { outcome = perform(command); });
    const std::string error = outcome.first_error();
    const std::string_view name = kFaultNames.at(static_cast<size_t>(fault));
    tell(command, cat(name, fault == Fault::none ? "" : cat(" at step ", disk_.faulty_step(), " of ", disk_.steps())),
         outcome);
    if (struck) {
      ++tally_[cat("fault: ", name)];
    } else {
      usual_steps(command) = disk_.steps();
      require(error.empty() || is_excused(command, outcome), "with no fault, a command failed: ", error);
      if (command != "run --dry-run")
        require(outcome.warnings.empty(), "with no fault, a command warned: ", join(outcome.warnings));
      if (error.empty()) ++tally_[cat("done: ", command)];
    }
    const bool died = struck && (fault == Fault::power_cut || fault == Fault::kill);
    died ? health_of(command).note_death(disk_.attempt_file()) : hear(command, outcome);
    if (fault == Fault::power_cut) {
      health_.note_power_cut();
      follower_health_.note_power_cut();
    }
    inspect(fault == Fault::none && error.empty() ? command : "");
    return outcome;
  }

  /// Plays a second command in the middle of the first. One may find the feed busy, or the directory being rebuilt.
  void interleave(const std::string& first) {
    Names others{"run", "run", "deliver", "resend", "cleanup"};
    if (!world_.setup().relay_shape.empty()) others.insert(others.end(), {"run g", "run g", "resend"});
    const std::array commands{first, dice_.pick(others)};
    const bool rebuilds = std::ranges::count(commands, "resend") > 0;
    const bool loads = rebuilds || first == "erase" || judge_.erasures().may_reload() || relay_is_unloaded();
    if (rebuilds) judge_.expect_rebuild();
    const int64_t step = dice_.below(usual_steps(first) + 1);
    std::vector<std::pair<std::string, FeedOutcome>> ended;
    const auto player = [&](size_t i) {
      return [&, i] {
        FeedOutcome outcome = perform(commands.at(i));
        ended.emplace_back(commands.at(i), std::move(outcome));
      };
    };
    disk_.run(Fault::none, 0, [&] { Turns::play(dice_, step, player(0), player(1)); });
    ++tally_["pairs of commands"];
    for (const auto& [command, outcome] : ended) tell(command, cat("in turns from step ", step), outcome);
    for (const auto& [command, outcome] : ended) {
      const std::string error = outcome.first_error();
      const bool met_load = loads && command == "run g" &&
                            (error.find("resend") != std::string::npos || error.find("afresh") != std::string::npos);
      require(error.empty() || outcome.exit == Exit::busy || met_load || is_excused(command, outcome),
              "beside another, a command failed: ", error);
      hear(command, outcome);
    }
    inspect("");
  }

  std::string home_;
  bool renews_in_slices_;
  Dice dice_;
  /// Apart, so that lives with no erasure are told by their own dice alone.
  Dice erasure_dice_;
  FaultyDisk disk_;
  World world_;
  Project project_;
  FeedSettings feed_;
  Judge judge_;
  HealthModel health_{project_, "f"};
  HealthModel follower_health_{project_, "g"};
  std::string& story_;
  Tally& tally_;
  std::map<std::string, int64_t> usual_steps_;
  bool was_always_masked_ = world_.setup().mask() != "none";
  bool may_need_resend_ = false;
  bool follower_was_edited_ = false;
  bool relay_may_be_damaged_ = false;
};

}  // namespace
}  // namespace simulation

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words, words + count);
  const uint64_t first = std::stoull(arguments.at(1));
  const uint64_t seeds = std::stoull(arguments.at(2));
  if (const char* bug = std::getenv("PLANTED_BUG")) anydelta::planted_bug = bug;
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  simulation::Tally tally;
  for (uint64_t seed = first; seed < first + seeds; ++seed) {
    const anydelta::ScratchDirectory home;
    std::string story;
    try {
      simulation::Life life(seed, std::filesystem::canonical(home.path()), story, tally);
      seed < simulation::kFirstSeedOfRetries ? life.play() : life.play_retries();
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
