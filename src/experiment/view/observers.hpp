#pragma once

#include <memory>

#include "experiment/model/plan.hpp"
#include "experiment/strategy/observer.hpp"

namespace assay::experiment {

std::unique_ptr<Observer> observe_comparison(Purpose purpose);
std::unique_ptr<Observer> observe_study();

}  // namespace assay::experiment
