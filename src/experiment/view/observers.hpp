#pragma once

#include <memory>

#include "experiment/model/plan.hpp"
#include "experiment/strategy/observer.hpp"

namespace assay::experiment {

std::unique_ptr<Observer> observe_comparison(Purpose purpose);
std::unique_ptr<Observer> observe_study();
std::unique_ptr<Observer> observe_search();

/// What a search may cost, said before it starts.
std::string plan_of_search(const Tuning& tuning, const StopRule& rule);

}  // namespace assay::experiment
