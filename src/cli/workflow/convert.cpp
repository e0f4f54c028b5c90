#include "workflow/campaign/convert.hpp"

#include <nlohmann/json.hpp>

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/frame/output.hpp"
#include "cli/workflow/commands.hpp"
#include "report/json.hpp"

namespace assay::cli {
namespace {

int run_workflow_convert(const Arguments& arguments) {
  if (arguments.operands.size() != 1) {
    throw base::usage_error("workflow convert reads one controller file",
                            "write assay workflow convert controller.env > campaign.toml");
  }
  const workflow::Conversion result = workflow::convert_wftune(
      arguments.operands[0], base::Settings{{arguments.flags}}.text("pipeline"));
  for (const std::string& item : result.to_do) base::warn("to do: " + item);
  if (!result.dropped.empty()) {
    base::note("not carried over, and listed at the end of the file: " +
               base::counted(result.dropped.size(), "variable"));
  }
  const nlohmann::ordered_json object{{"schema", "assay.workflow-convert/1"},
                                      {"toml", result.toml},
                                      {"to_do", result.to_do},
                                      {"dropped", result.dropped}};
  print(arguments.json ? report::json_text(object) : result.toml);
  return 0;
}

}  // namespace

Command workflow_convert_command() {
  return {"workflow convert",
          "Print WfTune's controller file as a campaign's file, without running it",
          "CONTROLLER_FILE",
          "Example:\n  assay workflow convert controller.env > campaign.toml",
          {{"Conversion",
            {{"pipeline", base::Arity::one, "FILE",
              "WfTune's pipeline file (default: the one that the controller file names)", ""}}}},
          run_workflow_convert};
}

}  // namespace assay::cli
