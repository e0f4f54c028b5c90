#pragma once

#include <string>
#include <vector>

#include "apps/catalogue/problem.hpp"
#include "report/document.hpp"

// What `assay apps` says, for people and as JSON.
namespace assay::apps {

report::Document catalogue_page(const std::vector<App>& apps);
report::Document entry_page(const App& app);
report::Document trials_page(const App& app, const std::vector<Trial>& trials);

std::string catalogue_json(const std::vector<App>& apps);
std::string trials_json(const App& app, const std::vector<Trial>& trials);

}  // namespace assay::apps
