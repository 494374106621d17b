#include "stats/moran.h"

#include <Eigen/SparseCore>

#include <algorithm>
#include <cmath>

#include "data/tissue.h"
#include "runtime/threads.h"
#include "stats/quantiles.h"
#include "stats/significance.h"

namespace tissueformer {
namespace {

using Graph = Eigen::SparseMatrix<double, Eigen::RowMajor>;

// Of each feature x: the sums of x, of x^2, of x times the spot's degree, and of w x x' over edges.
using Sums = Eigen::Array<double, Eigen::Dynamic, 4>;

// W + W', in which each pair of spots need be visited only once.
Graph symmetric(const SparseRows& weights) {
  std::vector<Eigen::Triplet<double>> edges;
  for (int32_t spot = 0; spot < weights.rows(); ++spot) {
    for (int64_t i = weights.offsets[spot]; i < weights.offsets[spot + 1]; ++i) {
      edges.emplace_back(spot, weights.indices[i], weights.values[i]);
      edges.emplace_back(weights.indices[i], spot, weights.values[i]);
    }
  }
  Graph graph(weights.rows(), weights.rows());
  graph.setFromTriplets(edges.begin(), edges.end());
  return graph;
}

template <class AddSpots>
Moran from_sums(const SparseRows& weights, int64_t features, const AddSpots& add_spots) {
  const Graph graph = symmetric(weights);
  const Eigen::VectorXd degrees = graph * Eigen::VectorXd::Ones(graph.rows());
  const int64_t grain = std::max<int64_t>(128, block_count(graph.rows(), 32));
  std::vector<Sums> parts(block_count(graph.rows(), grain));
  parallel_for(graph.rows(), grain, [&](int64_t begin, int64_t end) {
    add_spots(graph, degrees, begin, end, parts[begin / grain].setZero(features, 4));
  });
  Sums sums = Sums::Zero(features, 4);
  for (const Sums& part : parts) sums += part;

  const auto n = static_cast<double>(graph.rows());
  const double s0 = degrees.sum() / 2;
  const double s1 = graph.squaredNorm() / 2;
  const double expected = -1 / (n - 1);
  const double variance =
      (n * n * s1 - n * degrees.squaredNorm() + 3 * s0 * s0) / ((n * n - 1) * s0 * s0) -
      expected * expected;
  Moran moran;
  for (const auto& own : sums.rowwise()) {
    const double mean = own[0] / n;
    const double spread = own[1] - mean * own[0];
    const double statistic = spread > 1e-12 * own[1]
                                 ? n / s0 * (own[3] - mean * own[2] + mean * mean * s0) / spread
                                 : NAN;
    moran.statistic.push_back(statistic);
    moran.p.push_back(normal_p((statistic - expected) / std::sqrt(variance)) / 2);
  }
  moran.adjusted_p = moran.p;
  adjust_p(std::span(moran.adjusted_p));
  return moran;
}

}  // namespace

Moran moran_i(const SparseRows& weights, const SparseRows& spots, int64_t features) {
  return from_sums(
      weights, features,
      [&](const Graph& graph, const auto& degrees, int64_t begin, int64_t end, Sums& sums) {
        std::vector<float> own(features);
        for (int64_t spot = begin; spot < end; ++spot) {
          for (int64_t i = spots.offsets[spot]; i < spots.offsets[spot + 1]; ++i) {
            const int32_t feature = spots.indices[i];
            const double x = own[feature] = spots.values[i];
            sums(feature, 0) += x;
            sums(feature, 1) += x * x;
            sums(feature, 2) += x * degrees[spot];
          }
          for (Graph::InnerIterator edge(graph, spot); edge && edge.col() < spot; ++edge) {
            const double weight = edge.value();
            for (int64_t i = spots.offsets[edge.col()]; i < spots.offsets[edge.col() + 1]; ++i)
              sums(spots.indices[i], 3) += weight * own[spots.indices[i]] * spots.values[i];
          }
          for (const int32_t feature : spots.indices_of(spot)) own[feature] = 0;
        }
      });
}

Moran moran_i(const SparseRows& weights, const std::function<std::span<const float>(int64_t)>& spot,
              int64_t features) {
  const auto row = [&](int64_t i) {
    return Eigen::ArrayXf::Map(spot(i).data(), features).cast<double>();
  };
  return from_sums(
      weights, features,
      [&](const Graph& graph, const auto& degrees, int64_t begin, int64_t end, Sums& sums) {
        Eigen::ArrayXd x;
        for (int64_t i = begin; i < end; ++i) {
          x = row(i);
          sums.col(0) += x;
          sums.col(1) += x * x;
          sums.col(2) += x * degrees[i];
          for (Graph::InnerIterator edge(graph, i); edge && edge.col() < i; ++edge)
            sums.col(3) += edge.value() * x * row(edge.col());
        }
      });
}

void MoranTable::add(const std::string& section, const Moran& moran) {
  auto order = cell_range(std::ssize(features_));
  std::erase_if(order, [&](int32_t feature) { return std::isnan(moran.p[feature]); });
  std::ranges::stable_sort(order, std::greater(),
                           [&](int32_t feature) { return moran.statistic[feature]; });
  for (const int32_t feature : order) {
    sections_.codes.push_back(static_cast<int32_t>(sections_.levels.size()));
    feature_of_row_.push_back(feature);
    rows_.statistic.push_back(moran.statistic[feature]);
    rows_.p.push_back(moran.p[feature]);
    rows_.adjusted_p.push_back(moran.adjusted_p[feature]);
  }
  sections_.levels.push_back(section);
}

Table MoranTable::table() const {
  return {{"section", to_column(sections_)},
          {"name", {features_, feature_of_row_}},
          {"moran_i", {rows_.statistic}},
          {"p", {rows_.p}},
          {"padj", {rows_.adjusted_p}}};
}

std::vector<double> MoranTable::medians() const {
  std::vector<std::vector<double>> by_feature(features_.size());
  for (size_t row = 0; row < feature_of_row_.size(); ++row)
    by_feature[feature_of_row_[row]].push_back(rows_.statistic[row]);
  std::vector<double> all(features_.size());
  std::ranges::transform(by_feature, all.begin(), median);
  return all;
}

}  // namespace tissueformer
