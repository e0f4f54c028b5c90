#pragma once

#include <string>
#include <string_view>

#include "report/plot.hpp"

// The parts of a plot that a page and a stand-alone image share.
namespace assay::report {

/// The CSS that `inline_svg` needs, light and dark.
std::string_view plot_style();

/// An `<svg>` element for a page, which is to show the title and caption itself.
std::string inline_svg(const Plot& plot);

}  // namespace assay::report
