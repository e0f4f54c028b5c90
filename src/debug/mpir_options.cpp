#include <fmt/format.h>

#include "debug/mpir_session.hpp"

namespace assay::debug {
namespace {

using base::Arity;

base::OptionGroup debugger_options() {
  return {"Debugging",
          {{"rank", Arity::one, "N", "Open gdb on this rank, on its node"},
           {"gdb", Arity::one, "PROGRAM", "The gdb for --rank, such as cuda-gdb", "gdb"},
           {"gdb-arg", Arity::repeated, "ARG", "An argument for that gdb"},
           {"program", Arity::one, "NAME", "Hold this program, which the command only starts"},
           {"wait", Arity::flag, "", "Keep the ranks held until a tool attaches to Assay"},
           {"hold", Arity::one, "DURATION", "Held ranks go on by themselves after this", "1h"}}};
}

}  // namespace

std::vector<base::OptionGroup> session_options(const std::vector<base::OptionGroup>& for_launch) {
  std::vector all{debugger_options()};
  all.insert(all.end(), for_launch.begin(), for_launch.end());
  for (base::OptionGroup group : live_job_options()) {
    std::erase_if(group.options, [&](const base::Option& option) {
      return base::find_option(all, option.name) != nullptr;
    });
    all.push_back(std::move(group));
  }
  return all;
}

Session resolve_session(const base::Layer& flags, bool keeps_stdout_clear) {
  const std::vector options{debugger_options()};
  base::Layer variables = base::variable_layer(options);
  // ASSAY_RANK is what each rank is told of itself.
  variables.erase("rank");
  const base::Settings settings{{flags, variables, base::default_layer(options)}};
  Session session{.rank = settings.find("rank"),
                  .gdb = {settings.text("gdb")},
                  .program = std::filesystem::path(settings.text("program")).filename(),
                  .waits = settings.is_on("wait"),
                  .hold = settings.at("hold").duration(),
                  .keeps_stdout_clear = keeps_stdout_clear};
  for (const base::Value& word : settings.all("gdb-arg")) session.gdb.push_back(word.text);
  if (const auto program = settings.find("program"); program && session.program.empty())
    throw program->wrong("names no program", "give the file name of the binary");
  if (session.rank) std::ignore = session.rank->count(0);
  for (const char* name : {"gdb", "gdb-arg"}) {
    if (session.rank || !flags.contains(name)) continue;
    throw base::usage_error(fmt::format("--{} needs --rank", name),
                            "add --rank N, or start the debugger on Assay itself");
  }
  if (session.rank && flags.contains("wait")) {
    throw base::usage_error("--wait is for a tool that attaches to Assay, but --rank opens gdb",
                            "leave out one of the two");
  }
  return session;
}

int chosen_rank(const Session& session, int ranks) {
  const base::Value& rank = session.rank.value();
  if (rank.count(0) < ranks) return rank.count(0);
  throw rank.wrong(fmt::format("is no rank of a job of {}", ranks),
                   fmt::format("ranks count from 0, so the last is {}", ranks - 1));
}

}  // namespace assay::debug
