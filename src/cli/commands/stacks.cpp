#include <unistd.h>

#include "base/console.hpp"
#include "cli/commands/commands.hpp"
#include "cli/frame/output.hpp"
#include "debug/listing.hpp"
#include "debug/live_stacks.hpp"
#include "debug/stack_view.hpp"

namespace assay::cli {
namespace {

base::OptionGroup sampling_options() {
  using base::Arity;
  return {"Sampling",
          {{"full", Arity::flag, "", "Keep every frame: start-up, MPI, the system's libraries"},
           {"lines", Arity::flag, "", "Tell ranks apart by source line too"},
           {"wait", Arity::one, "TIME", "How long the slowest node may take", "30s"},
           {"format", Arity::one, "FORMAT", "text, json, markdown or html", "text"},
           {"dry-run", Arity::flag, "", "Print the commands, and stop no rank"}}};
}

int run_stacks(const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands;
  if (operands.size() > 1 || (operands.size() == 1 && operands[0].empty())) {
    throw base::usage_error("stacks takes one results folder, or none",
                            "write: assay stacks [DIR]");
  }
  const base::Settings settings{{arguments.flags, base::variable_layer({sampling_options()}),
                                 base::default_layer({sampling_options()})}};
  const auto format =
      chosen_format<debug::StackFormat>(arguments, settings, debug::stack_format_names);
  const debug::StackQuestion question{debug::ids_given(settings, "rank"),
                                      {settings.is_on("full"), settings.is_on("lines")},
                                      settings.at("wait").duration()};
  const bool dry_run = settings.is_on("dry-run");
  const debug::LiveJob job = debug::find_live_job(settings, operands.empty() ? "" : operands[0]);
  if (dry_run) {
    print_dry_run(debug::live_stack_commands(job, question), format == debug::StackFormat::json);
  } else {
    print(debug::present_stacks("In " + job.title, debug::live_stacks(job, question), format,
                                base::wants_colour(STDOUT_FILENO)));
  }
  return 0;
}

}  // namespace

Command stacks_command() {
  std::vector<base::OptionGroup> options = debug::live_job_options();
  options.back().options.push_back(
      {"rank", base::Arity::repeated, "SET", "Only these ranks, as in 0-3,7"});
  options.push_back(sampling_options());
  return {"stacks",
          "Show where each rank of a live run is, the odd ones first",
          "[DIR]",
          "Examples:\n"
          "  assay stacks                  your live launch\n"
          "  assay stacks --job 4412 --format html >stacks.html",
          options,
          run_stacks};
}

}  // namespace assay::cli
