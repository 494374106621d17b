#include "regions/model/label_spreading.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "expression/spatial_axes.h"
#include "regions/model/kernel_regression.h"

namespace tissueformer::regions {
namespace {

// Stored models' results depend on these constants.

// A cell's neighbourhood is described by these pools of this many spatial components.
constexpr int64_t kSpreadGroupSize = 32;
constexpr std::array kSpreadRadii = {4.5, 2.4, 1.2};
constexpr int64_t kSpreadComponents = 32;
// The kernel's length scale in space, in the unit of those radii, and its decay with expression.
constexpr double kSpreadLength = 100;
constexpr float kSpreadDecay = 0.15F;
constexpr double kSpreadRidge = 0.2;
// The weight of the kernel's estimate beside the network's logits, and the inverse temperature of
// their sum.
constexpr float kSpreadWeight = 5;
constexpr float kSpreadInverseTemperature = 0.7F;

// Each cell's pools of spatial components, scaled to a mean squared length of 1.
FloatMatrix describe_neighbourhoods(const expression::GeneStatistics& statistics,
                                    const Tissue& tissue) {
  constexpr int64_t kCellsForComponents = 50'000;
  expression::GeneScores scores(statistics, tissue);
  scores.means = scores.own_means();
  const expression::Pooler pooler(tissue, kSpreadGroupSize);
  expression::SpatialMoments moments(scores.genes());
  moments.add(scores, pooler, kCellsForComponents);
  const std::vector radii(kSpreadRadii.begin(), kSpreadRadii.end());
  FloatMatrix pools = pooler(scores.times(moments.axes(kSpreadComponents)), radii);
  return pools * (std::sqrt(static_cast<float>(pools.rows())) / (pools.norm() + 1e-12F));
}

}  // namespace

FloatMatrix spread_labels(std::span<const KnownLabel> known,
                          const expression::GeneStatistics& statistics, const Tissue& tissue,
                          std::span<const int32_t> seeds, int64_t classes) {
  const FloatMatrix described = describe_neighbourhoods(statistics, tissue);
  const NeighbourIndex& index = *tissue.neighbours;
  const double unit = index.typical_radius(kSpreadGroupSize, index.kind(0));
  std::vector<int32_t> anchors;
  Eigen::MatrixXd targets = Eigen::MatrixXd::Zero(std::ssize(known), classes);
  for (const KnownLabel& one : known) {
    targets(std::ssize(anchors), one.label) = 1;
    anchors.push_back(one.cell);
  }
  const FloatMatrix of_anchors = described(anchors, Eigen::placeholders::all);
  const auto in_expression = [&](std::span<const int32_t> cells) -> FloatMatrix {
    return kSpreadDecay *
           expression::squared_distances(described(cells, Eigen::placeholders::all), of_anchors);
  };
  const Eigen::RowVectorXd shares = targets.colwise().mean();
  return regress_in_space(index, anchors, targets.rowwise() - shares, seeds, kSpreadLength * unit,
                          kSpreadRidge, in_expression)
             .rowwise() +
         shares.cast<float>();
}

void blend_spread_labels(const FloatMatrix& spread, double kept_share, double temperature,
                         Eigen::Map<FloatMatrix> probabilities) {
  const auto kept = static_cast<float>(kept_share);
  const auto to_logits = static_cast<float>(temperature);
  const float sharpness = std::lerp(1 / to_logits, kSpreadInverseTemperature, kept);
  for (int64_t seed = 0; seed < spread.rows(); ++seed) {
    auto row = probabilities.row(seed).array();
    row = sharpness *
          (to_logits * row.max(1e-30F).log() + kSpreadWeight * kept * spread.row(seed).array());
    row = (row - row.maxCoeff()).exp();
    row /= row.sum();
  }
}

}  // namespace tissueformer::regions
