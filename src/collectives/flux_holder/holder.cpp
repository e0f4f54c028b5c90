#include "collectives/flux_holder/holder.hpp"

#include <cstdlib>
#include <filesystem>

#include "base/command.hpp"
#include "cluster/options.hpp"
#include "cluster/site.hpp"
#include "collectives/fabric/manager.hpp"
#include "collectives/fabric/policy.hpp"

namespace assay::flux_holder {
namespace {

using flux_shell::outer_job_variable;
using flux_shell::outer_site_variable;

std::string explained(const std::exception& fault) {
  const auto* error = dynamic_cast<const base::Error*>(&fault);
  if (error == nullptr || error->fix().empty()) return fault.what();
  return std::string(error->what()) + " (fix: " + error->fix() + ")";
}

cluster::Site find_profile(const std::string& name) {
  base::Layer named;
  if (!name.empty()) named["site"] = {{name, "collectives.site"}};
  return cluster::find_site({{named}}, cluster::site_options());
}

}  // namespace

ReservationHolder::ReservationHolder(flux_shell::Question question)
    : question_(std::move(question)) {
  for (const auto& [name, value] : question_.variables) setenv(name.c_str(), value.c_str(), 1);
  std::string name = question_.site;
  if (name.empty()) name = question_.variables["ASSAY_SITE"];
  if (question_.nested) {
    outer_job_ = base::variable(outer_job_variable);
    if (!outer_job_) return;
    name = base::variable(outer_site_variable).value_or(name);
  }
  try {
    const cluster::Site profile = find_profile(name);
    site_ = fabric::resolve_site({{profile.settings}});
    if (!profile.file.empty()) site_file_ = std::filesystem::absolute(profile.file);
  } catch (const std::exception& fault) {
    site_fault_ = explained(fault);
  }
}

flux_shell::Outcome ReservationHolder::reserve() try {
  if (!site_fault_.empty()) return {.why = site_fault_, .failed = true};
  if (question_.nested && !outer_job_) {
    return {.why = "this nested instance has no reservation (fix: start it with -o collectives)"};
  }
  if (site_.access.url.empty()) {
    return {.why = "no site profile sets fabric-url (fix: name one with -o collectives.site=FILE)"};
  }
  return request();
} catch (const std::exception& fault) {
  return {.why = explained(fault), .failed = true};
}

flux_shell::Outcome ReservationHolder::request() {
  fabric::Policy policy = site_.policy;
  policy.always = policy.always || outer_job_.has_value();
  const fabric::Decision decision = fabric::decide(
      policy, question_.nodes,
      question_.asked ? fabric::CollectivesMode::on : fabric::CollectivesMode::automatic);
  flux_shell::Outcome outcome{.why = decision.why};
  if (!decision.enabled) return outcome;

  requested_ = true;
  const std::string job = outer_job_.value_or(question_.job);
  const auto reservation = fabric::reserve(site_.access, job, decision.addresses);
  if (question_.starts_instance) {
    outcome.variables = {{outer_job_variable, job}, {outer_site_variable, site_file_}};
    return outcome;
  }
  const std::string step = outer_job_ ? question_.job : "0";
  for (const auto& [name, value] :
       fabric::task_variables(site_.access, decision, reservation, step)) {
    if (value) outcome.variables[name] = *value;
  }
  return outcome;
}

flux_shell::Farewell ReservationHolder::give_back() const try {
  if (requested_ && outer_job_) fabric::end_step(site_.access, *outer_job_, question_.job);
  if (requested_ && !outer_job_) fabric::release(site_.access, question_.job);
  return {};
} catch (const std::exception& fault) {
  return {fault.what()};
}

}  // namespace assay::flux_holder
