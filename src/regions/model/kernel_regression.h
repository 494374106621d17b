#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "data/float_matrix.h"
#include "data/neighbours.h"

namespace tissueformer::regions {

/// For some cells, a row each of further distances to the anchors.
using AddedDistances = std::function<FloatMatrix(std::span<const int32_t>)>;

/// Kernel ridge regression from some cells of a section, the anchors, to the seeds:
///
///     k (K + ridge I)^-1 Y,    k(i, j) = exp(-|x_i - x_j| / length - added(i, j)).
///
/// Y is `targets`, which has a row for each anchor.
FloatMatrix regress_in_space(const NeighbourIndex& index, std::span<const int32_t> anchors,
                             const Eigen::MatrixXd& targets, std::span<const int32_t> seeds,
                             double length, double ridge, const AddedDistances& added = {});

}  // namespace tissueformer::regions
