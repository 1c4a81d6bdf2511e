// anydelta._core: the C++ API as the Python package needs it. Every call into the engine gives up the GIL.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "streams.h"

namespace anydelta::python {
namespace {

namespace nb = nanobind;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

/// What one call may use, and how it is watched and stopped.
struct Control {
  unsigned threads;
  uint64_t memory;
  nb::object progress;
  std::stop_source stop;

  /// Must not outlive this object. Expects the GIL.
  api::Limits limits() const {
    api::Limits limits{.threads = threads, .memory = memory, .stop = stop.get_token()};
    if (progress.is_none()) return limits;
    limits.progress = [this](const std::string& feed, uint64_t rows, double share) {
      const nb::gil_scoped_acquire gil;
      progress(feed, rows, share < 0 ? std::nullopt : std::optional(share));
    };
    return limits;
  }
};

template <typename Value>
struct InTurns {
  Value value;
  Turns turns = std::make_shared<std::mutex>();

  /// Expects the GIL, and gives it up meanwhile.
  template <typename Work>
  auto use(const Work& work) const {
    const nb::gil_scoped_release others_may_run;
    const std::scoped_lock lock(*turns);
    return work(value);
  }
};

using Rows = InTurns<api::Rows>;
using Changes = InTurns<api::Changes>;

/// One of the dataclasses in anydelta.results.
template <typename... Fields>
nb::object result(const char* name, const Fields&... fields) {
  return nb::module_::import_("anydelta.results").attr(name)(fields...);
}

template <typename Items, typename Convert>
nb::list list_of(const Items& items, const Convert& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

nb::object counts_result(const api::Counts& counts) {
  return result("Counts", counts.read, counts.inserted, counts.updated, counts.deleted);
}

std::vector<std::string> notes_of(const std::vector<api::Request>& requests) {
  std::vector<std::string> notes;
  for (const api::Request& request : requests) notes.insert(notes.end(), request.notes.begin(), request.notes.end());
  return notes;
}

nb::object outcome_result(const api::Outcome& outcome) {
  const auto delivery = [](const api::DeliveryReport& report) {
    return result("Delivery", report.target, report.position, report.changes, report.error);
  };
  return result("Outcome", outcome.feed, outcome.request, counts_result(outcome.counts), outcome.exit_status,
                outcome.error, notes_of(outcome.requests), outcome.warnings, list_of(outcome.deliveries, delivery));
}

nb::object status_result(const std::pair<std::string, api::FeedStatus>& named) {
  const auto& [feed, status] = named;
  const auto target = [](const api::TargetStatus& one) {
    return result("TargetStatus", one.info.name, one.condition.request, one.condition.waiting, one.condition.error);
  };
  const auto& age = status.condition.age;
  return result("FeedStatus", feed, status.health, status.why, status.stored.request, status.stored.rows,
                age ? std::optional(static_cast<double>(*age) / 1e6) : std::nullopt, list_of(status.targets, target));
}

nb::object explanation_result(const api::Explanation& explanation, const api::Advice& advice) {
  nb::dict columns;
  for (const auto& [column, updates] : explanation.columns) columns[nb::cast(column)] = updates;
  const auto decimal = [](const std::optional<std::string>& text) {
    return text ? nb::module_::import_("decimal").attr("Decimal")(*text) : nb::none();
  };
  const auto movement = [&](const api::Movement& total) {
    return result("Movement", total.column, decimal(total.before), decimal(total.inserted), decimal(total.updated),
                  decimal(total.deleted), decimal(total.net), decimal(total.after), total.incomplete);
  };
  return result("Explanation", columns, list_of(explanation.totals, movement), advice.notes, advice.key);
}

void raise_by_exit_status(const std::exception_ptr& thrown, void* /*payload*/) try {
  std::rethrow_exception(thrown);
} catch (const api::Error& error) {
  const nb::object raised =
      nb::module_::import_("anydelta.errors").attr("error_for")(error.exit_status(), error.what());
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

Changes diff(const std::variant<std::string, nb::capsule>& old_source,
             const std::variant<std::string, nb::capsule>& new_source, api::DiffOptions options,
             const Control& control) {
  const auto opened = [](const auto& source) -> std::variant<std::string, ArrowArrayStream*> {
    if (const auto* capsule = std::get_if<nb::capsule>(&source)) return stream_in(*capsule);
    return std::get<std::string>(source);
  };
  const auto before = opened(old_source);
  const auto after = opened(new_source);
  options.limits = control.limits();
  const nb::gil_scoped_release others_may_run;
  return {std::visit([&](const auto&... sides) { return api::diff(sides..., options); }, before, after)};
}

void bind_options(nb::module_& module) {
  nb::class_<Control>(module, "Control")
      .def(nb::init<unsigned, uint64_t, nb::object>(), nb::arg(), nb::arg(), nb::arg().none())
      .def("stop", [](Control& control) { control.stop.request_stop(); });
  using Texts = std::map<std::string, std::string>;
  nb::class_<api::SideOptions>(module, "SideOptions").def(nb::init<Texts, Texts>());
  nb::class_<api::DiffOptions>(module, "DiffOptions")
      .def(nb::init<>())
      .def_rw("key", &api::DiffOptions::key)
      .def_rw("columns", &api::DiffOptions::columns)
      .def_rw("exclude", &api::DiffOptions::exclude)
      .def_rw("ignore", &api::DiffOptions::ignore)
      .def_rw("measures", &api::DiffOptions::measures)
      .def_rw("types", &api::DiffOptions::types)
      .def_rw("where", &api::DiffOptions::where)
      .def_rw("on_duplicate", &api::DiffOptions::on_duplicate)
      .def_rw("file_options", &api::DiffOptions::file_options)
      .def_rw("old_side", &api::DiffOptions::old_side)
      .def_rw("new_side", &api::DiffOptions::new_side)
      .def_rw("ignore_case", &api::DiffOptions::ignore_case)
      .def_rw("ignore_blanks", &api::DiffOptions::ignore_blanks);
  nb::class_<api::RunOptions>(module, "RunOptions")
      .def(nb::init<>())
      .def_rw("dry_run", &api::RunOptions::dry_run)
      .def_rw("full", &api::RunOptions::full)
      .def_rw("where", &api::RunOptions::where)
      .def_rw("allow_mass_delete", &api::RunOptions::allow_mass_delete)
      .def_rw("deliver", &api::RunOptions::deliver)
      .def_rw("jobs", &api::RunOptions::jobs);
}

/// Without the GIL, whose holder may be waiting for its turn at the same rows.
void write_to(int descriptor, const Rows& rows, const api::WriteOptions& options) {
  int failure = 0;
  const auto write = [&](std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) throw std::system_error(failure = errno, std::generic_category());
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  };
  try {
    rows.use([&](const api::Rows& value) { value.write(write, options); });
  } catch (const std::exception&) {
    if (failure == 0) throw;
    errno = failure;
    PyErr_SetFromErrno(PyExc_OSError);
    throw nb::python_error();
  }
}

void bind_rows(nb::module_& module) {
  nb::class_<Rows>(module, "Rows")
      .def("stream",
           [](const Rows& rows, const Control& control) {
             return stream_of(rows.value, rows.turns, {.stop = control.stop.get_token()});
           })
      .def("write", [](const Rows& rows, int descriptor, const std::string& format, bool for_spreadsheet,
                       const std::string& title, const std::vector<std::string>& notes, const Control& control) {
        const api::WriteOptions options{.format = format,
                                        .for_spreadsheet = for_spreadsheet,
                                        .title = title,
                                        .notes = notes,
                                        .limits = control.limits()};
        write_to(descriptor, rows, options);
      });
  nb::class_<Changes>(module, "Changes")
      .def("counts", [](const Changes& changes) { return counts_result(changes.value.counts()); })
      .def("notes", [](const Changes& changes) { return notes_of(changes.value.requests()); })
      .def("rows", [](const Changes& changes,
                      const std::string& shape) { return Rows{changes.value.rows(shape), changes.turns}; })
      .def("advice",
           [](const Changes& changes, const Control& control) {
             return changes.use([limits = control.limits()](const auto& value) { return value.advise(limits).notes; });
           })
      .def("explain", [](const Changes& changes, const Control& control) {
        const auto [explanation, advice] = changes.use([limits = control.limits()](const api::Changes& value) {
          return std::pair(value.explain(limits), value.advise(limits));
        });
        return explanation_result(explanation, advice);
      });
  module.def("diff", diff);
}

nb::list run(const api::Project& project, const std::vector<std::string>& feeds, api::RunOptions options,
             const Control& control) {
  options.limits = control.limits();
  if (options.jobs == 0) options.jobs = project.jobs();
  std::vector<api::Outcome> outcomes;
  {
    const nb::gil_scoped_release others_may_run;
    project.run_all(feeds, options, [&](const api::Outcome& outcome) { outcomes.push_back(outcome); });
  }
  return list_of(outcomes, outcome_result);
}

nb::list status(const api::Project& project) {
  std::vector<std::pair<std::string, api::FeedStatus>> all;
  {
    const nb::gil_scoped_release others_may_run;
    for (const api::Feed& feed : project.watched()) all.emplace_back(feed.name(), feed.status());
  }
  return list_of(all, status_result);
}

void bind_project(nb::module_& module) {
  nb::class_<api::Project>(module, "Project")
      .def(nb::init<std::string>(), Unlocked())
      .def("run", run)
      .def("status", status)
      .def(
          "changes",
          [](const api::Project& project, const std::string& feed, std::optional<int64_t> request) {
            return Changes{project.changes(feed, request)};
          },
          nb::arg(), nb::arg().none(), Unlocked())
      .def(
          "changes_since",
          [](const api::Project& project, const std::string& feed, int64_t request) {
            return Changes{project.changes_since(feed, request)};
          },
          Unlocked())
      .def(
          "show",
          [](const api::Project& project, const std::string& feed, std::optional<int64_t> request) {
            const api::View view = project.feed(feed).view();
            return Rows{request ? view.rows_at(*request) : view.rows()};
          },
          nb::arg(), nb::arg().none(), Unlocked());
}

}  // namespace
}  // namespace anydelta::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it
NB_MODULE(_core, module) {
  // A call that a second Ctrl-C has left behind may still hold objects at the exit.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(anydelta::python::raise_by_exit_status);
  anydelta::python::bind_options(module);
  anydelta::python::bind_rows(module);
  anydelta::python::bind_project(module);
}
