#pragma once

#include <map>
#include <string>

#include <nlohmann/json.hpp>

// What the plug-in and assay-flux-keeper say to each other, a line of JSON at a time:
//   plug-in: Question.  holder: Promise, Outcome.  plug-in: closes its side.  holder: Farewell.
namespace assay::flux_shell {

// What the brokers of a nested instance get in place of the token, which Flux would otherwise store
// with each job that is submitted there. Their shells inherit these.
inline constexpr const char* outer_job_variable = "ASSAY_COLLECTIVES_JOB";
inline constexpr const char* outer_site_variable = "ASSAY_COLLECTIVES_SITE";

struct Question {
  std::string job;
  int nodes = 0;
  bool asked = false;
  bool nested = false;           ///< the job runs in an instance that is itself a job
  bool starts_instance = false;  ///< its tasks are brokers
  std::string site;
  std::map<std::string, std::string> variables;  ///< those of the job that choose a site profile
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Question, job, nodes, asked, nested, starts_instance, site,
                                   variables)

struct Promise {
  double seconds = 0;  ///< the longest that a call to the fabric manager takes
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Promise, seconds)

struct Outcome {
  std::map<std::string, std::string> variables;  ///< for each task; empty without offload
  std::string why;
  bool failed = false;  ///< something broke, which even a job that did not ask is told
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, variables, why, failed)

struct Farewell {
  std::string trouble;  ///< empty if all was given back
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Farewell, trouble)

inline std::string line_of(const nlohmann::json& message) {
  return message.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace assay::flux_shell
