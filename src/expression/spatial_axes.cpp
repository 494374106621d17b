#include "expression/spatial_axes.h"

#include <algorithm>
#include <utility>

#include "data/shared_work.h"
#include "expression/tuning.h"
#include "runtime/random.h"
#include "runtime/threads.h"
#include "stats/linear_algebra.h"

namespace tissueformer::expression {
namespace {

// Calls use(place in `seeds`, pool's number, cells, weights) on all threads.
void for_each_pool(const GroupBuilder& in_unit, std::span<const int32_t> seeds,
                   std::vector<double> radii, const auto& use) {
  const auto count = std::ssize(radii);
  const GroupBuilder builder = in_unit.with_radii(std::move(radii));
  parallel_for(std::ssize(seeds), 128, [&](int64_t begin, int64_t end) {
    const SparseRows pools = builder(seeds.subspan(begin, end - begin)).pools;
    for (int64_t seed = begin; seed < end; ++seed) {
      for (int64_t pool = 0; pool < count; ++pool) {
        const int64_t row = (seed - begin) * (count + 1) + 1 + pool;
        use(seed, pool, pools.indices_of(row), pools.values_of(row));
      }
    }
  });
}

}  // namespace

Pooler::Pooler(const Tissue& tissue, int64_t group_size)
    : index_(*tissue.neighbours), builder_({.size = group_size, .radii = {1}}, index_) {}

FloatMatrix Pooler::operator()(const FloatMatrix& rows, std::span<const int32_t> seeds,
                               std::vector<double> radii) const {
  const int64_t width = rows.cols();
  FloatMatrix pooled = FloatMatrix::Zero(std::ssize(seeds), width * std::ssize(radii));
  const auto average = [&](int64_t seed, int64_t pool, auto cells, auto weights) {
    auto mean = pooled.row(seed).segment(pool * width, width);
    for (size_t i = 0; i < cells.size(); ++i) mean += weights[i] * rows.row(cells[i]);
  };
  for_each_pool(builder_, seeds, std::move(radii), average);
  return pooled;
}

FloatMatrix Pooler::operator()(const FloatMatrix& rows, std::vector<double> radii) const {
  const auto order = index_.spatial_order();
  FloatMatrix pooled(rows.rows(), rows.cols() * std::ssize(radii));
  pooled(order, Eigen::placeholders::all) = (*this)(rows, order, std::move(radii));
  return pooled;
}

FloatMatrix Pooler::genes(const GeneScores& scores, std::span<const int32_t> seeds, double radius,
                          bool with_seed) const {
  FloatMatrix pooled = FloatMatrix::Zero(std::ssize(seeds), scores.genes());
  const auto average = [&](int64_t seed, int64_t /*pool*/, auto cells, auto weights) {
    // The seed comes last.
    const size_t count = cells.size() - (with_seed ? 0 : 1);
    float total = 0;
    for (size_t i = 0; i < count; ++i) {
      scores.add_to(pooled.row(seed), cells[i], weights[i]);
      total += weights[i];
    }
    if (total > 0) pooled.row(seed) = pooled.row(seed) / total - scores.means;
  };
  for_each_pool(builder_, seeds, {radius}, average);
  return pooled;
}

FloatMatrix Pooler::neighbours(const FloatMatrix& rows, std::span<const int32_t> seeds,
                               double radius) const {
  FloatMatrix pooled = FloatMatrix::Zero(std::ssize(seeds), rows.cols());
  const auto average = [&](int64_t seed, int64_t /*pool*/, auto cells, auto weights) {
    for (size_t i = 0; i + 1 < cells.size(); ++i)
      pooled.row(seed) += weights[i] / (1 + 1e-6F - weights.back()) * rows.row(cells[i]);
  };
  for_each_pool(builder_, seeds, {radius}, average);
  return pooled;
}

SpatialMoments::SpatialMoments(int64_t genes)
    : within_(Eigen::MatrixXd::Zero(genes, genes)), between_(within_) {}

void SpatialMoments::add_pairs(const FloatMatrix& own, const FloatMatrix& near, double weight) {
  parallel_for(own.cols(), 96, [&](int64_t begin, int64_t end) {
    const auto some = own.middleCols(begin, end - begin);
    within_.middleCols(begin, end - begin) += weight * (own.transpose() * some).cast<double>();
    between_.middleCols(begin, end - begin) += weight * (near.transpose() * some).cast<double>();
  });
  cells_ += weight * static_cast<double>(own.rows());
}

void SpatialMoments::add(const GeneScores& scores, const Pooler& pooler, int64_t most,
                         double cell_weight) {
  constexpr int64_t kSeedsAtOnce = 4096;
  const double cells = cell_weight * static_cast<double>(scores.tokens.rows());
  const auto all = Random({}).sample(scores.tokens.rows(), most);
  for (int64_t first = 0; first < std::ssize(all); first += kSeedsAtOnce) {
    const auto seeds =
        std::span(all).subspan(first, std::min(kSeedsAtOnce, std::ssize(all) - first));
    add_pairs(scores.rows(seeds),
              pooler.genes(scores, seeds, tuning::kNeighbourRadius, /*with_seed=*/false),
              cells / static_cast<double>(all.size()));
  }
}

void SpatialMoments::add(const FloatMatrix& scores, const Pooler& pooler, int64_t most,
                         double cell_weight) {
  const auto seeds = Random({}).sample(scores.rows(), most);
  add_pairs(scores(seeds, Eigen::placeholders::all),
            pooler.neighbours(scores, seeds, tuning::kNeighbourRadius),
            cell_weight * static_cast<double>(scores.rows()) / static_cast<double>(seeds.size()));
}

void SpatialMoments::add(const SpatialMoments& other) {
  cells_ += other.cells_;
  within_ += other.within_;
  between_ += other.between_;
}

void SpatialMoments::gather() {
  combine_sums(std::span(&cells_, 1));
  combine_sums(std::span(within_.data(), within_.size()));
  combine_sums(std::span(between_.data(), between_.size()));
}

void SpatialMoments::remove_noise(const SpatialMoments& shuffled) {
  const auto decompose = [](const Eigen::MatrixXd& between) {
    return stats::symmetric_eigen<double>((between + between.transpose()) / 2);
  };
  const double noise = tuning::kNoiseMargin * decompose(shuffled.between_).values.maxCoeff();
  const auto [values, vectors] = decompose(between_);
  const Eigen::VectorXd kept = (values.array() > noise).select(values, 0);
  between_ = vectors * kept.asDiagonal() * vectors.transpose();
}

FloatMatrix SpatialMoments::scaled_axes(int64_t count) const {
  FloatMatrix scaled = axes(count).rowwise().reverse();
  const FloatMatrix shared = (between_ / cells_).cast<float>() * scaled;
  for (int64_t axis = 0; axis < scaled.cols(); ++axis)
    scaled.col(axis) *= std::sqrt(std::max(scaled.col(axis).dot(shared.col(axis)), 0.F));
  return scaled;
}

FloatMatrix SpatialMoments::axes(int64_t count, const Eigen::MatrixXd& further) const {
  Eigen::MatrixXd shared = (between_ + between_.transpose()) / (2 * cells_);
  if (further.size() > 0) shared += further;
  const Eigen::MatrixXd variance =
      (within_ / cells_ + Eigen::MatrixXd::Identity(within_.rows(), within_.cols())) / 2;
  return stats::generalised_eigenvectors(shared, variance)
      .rightCols(std::min(count, within_.cols()))
      .cast<float>();
}

FloatMatrix squared_distances(const FloatMatrix& first, const FloatMatrix& second) {
  FloatMatrix distances = -2 * first * second.transpose();
  distances.colwise() += first.rowwise().squaredNorm();
  distances.rowwise() += second.rowwise().squaredNorm().transpose();
  return distances.cwiseMax(0);
}

}  // namespace tissueformer::expression
