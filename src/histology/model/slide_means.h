#pragma once

#include "histology/model/linear_maps.h"
#include "histology/model/training_example.h"

namespace tissueformer::histology {

/// Fewer could not show whether a slope holds for another donor.
inline constexpr int64_t kFewestDonorsForMeans = 4;

/// A ridge regression of the slides' mean targets on their mean features. A target keeps its slopes
/// only if they predict held-out donors: with less error than the mean of the others, and with a
/// correlation across donors that is significant at a false discovery rate of 10%. Otherwise its
/// slopes are 0.
LinearMap fit_slide_means(Examples examples);

}  // namespace tissueformer::histology
