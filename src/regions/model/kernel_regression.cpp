#include "regions/model/kernel_regression.h"

#include <algorithm>

#include "runtime/threads.h"
#include "stats/linear_algebra.h"

namespace tissueformer::regions {

FloatMatrix regress_in_space(const NeighbourIndex& index, std::span<const int32_t> anchors,
                             const Eigen::MatrixXd& targets, std::span<const int32_t> seeds,
                             double length, double ridge, const AddedDistances& added) {
  const double square = std::max(length * length, 1e-24);
  const auto kernel = [&](std::span<const int32_t> cells) -> FloatMatrix {
    FloatMatrix distances(std::ssize(cells), std::ssize(anchors));
    for (int64_t row = 0; row < distances.rows(); ++row) {
      for (int64_t i = 0; i < distances.cols(); ++i) {
        distances(row, i) = static_cast<float>(
            squared_distance(index.point(cells[row]), index.point(anchors[i])) / square);
      }
    }
    distances = distances.cwiseSqrt();
    if (added) distances += added(cells);
    return (-distances.array()).max(-30).exp();
  };
  const FloatMatrix weights =
      stats::solve_ridge(kernel(anchors).cast<double>(), ridge, targets).cast<float>();
  FloatMatrix fitted(std::ssize(seeds), targets.cols());
  parallel_for(fitted.rows(), 128, [&](int64_t begin, int64_t end) {
    fitted.middleRows(begin, end - begin) = kernel(seeds.subspan(begin, end - begin)) * weights;
  });
  return fitted;
}

}  // namespace tissueformer::regions
