#include "samples/summaries.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include <cmath>
#include <limits>

#include "runtime/random.h"
#include "runtime/threads.h"

namespace tissueformer {
namespace {

constexpr int64_t kNeighbours = 16;
constexpr int64_t kMostGenes = 4000;
constexpr int64_t kComponents = 32;
constexpr int64_t kCellsForComponents = 20'000;
constexpr int64_t kCellsPerBlock = 4096;
// Added to each spread, so that a marker that is all but absent has no correlations to speak of.
constexpr double kSpreadFloor = 0.1;

// Value tokens with the selected genes numbered through, and the means that they still hold.
struct Scores {
  Scores(const GeneStatistics& statistics, const Tissue& tissue, std::span<const int32_t> cells)
      : tokens(value_tokens(statistics, tissue, cells)),
        means(std::ranges::count(statistics.selected, 1)),
        absent(means.size()) {
    const auto all_means = token_means(statistics);
    std::vector<int32_t> column_of(statistics.size());
    for (int32_t gene = 0, column = 0; gene < statistics.size(); ++gene) {
      if (statistics.selected[gene] == 0) continue;
      const bool present = tissue.genes->present[gene];
      means[column] = present ? all_means[gene] : 0;
      absent[column] = present ? 0 : std::numeric_limits<double>::quiet_NaN();
      column_of[gene] = column++;
    }
    for (int32_t& gene : tokens.indices) gene = column_of[gene];
  }

  // The centred scores times a matrix.
  Features times(const Features& right) const {
    Features result = (-means * right).replicate(tokens.rows(), 1);
    for (int64_t row = 0; row < tokens.rows(); ++row) {
      for (int64_t i = tokens.offsets[row]; i < tokens.offsets[row + 1]; ++i)
        result.row(row) += tokens.values[i] * right.row(tokens.indices[i]);
    }
    return result;
  }

  Features transposed_times(const Features& right) const {
    Features result = -means.transpose() * right.colwise().sum();
    for (int64_t row = 0; row < tokens.rows(); ++row) {
      for (int64_t i = tokens.offsets[row]; i < tokens.offsets[row + 1]; ++i)
        result.row(tokens.indices[i]) += tokens.values[i] * right.row(row);
    }
    return result;
  }

  SparseRows tokens;
  Eigen::RowVectorXf means;
  Eigen::RowVectorXd absent;
};

// Subspace iteration on a sample of cells. A component has unit variance if it stands far above
// what noise alone would give, by Marchenko and Pastur's law, and next to none if it does not.
Features principal_components(const GeneStatistics& statistics, std::span<const Tissue> tissues) {
  std::vector<Scores> parts;
  double cells = 0;
  for (const Tissue& tissue : tissues) {
    const auto sample =
        Random({}).sample(tissue.size(), kCellsForComponents / std::ssize(tissues) + 1);
    cells += static_cast<double>(parts.emplace_back(statistics, tissue, sample).tokens.rows());
  }
  const auto covariance_times = [&](const Features& axes) {
    const int64_t grain = block_count(std::ssize(parts), 16);
    std::vector<Features> sums(block_count(std::ssize(parts), grain),
                               Features::Zero(axes.rows(), axes.cols()));
    parallel_for(std::ssize(parts), grain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        sums[begin / grain] += parts[i].transposed_times(parts[i].times(axes));
    });
    for (size_t i = 1; i < sums.size(); ++i) sums.front() += sums[i];
    return Features(sums.front() / cells);
  };
  Random random({});
  Features axes = Features::NullaryExpr(parts.front().means.size(), kComponents + 16,
                                        [&] { return static_cast<float>(random.normal()); });
  for (int round = 0; round < 4; ++round) {
    axes = Eigen::HouseholderQR<Eigen::MatrixXf>(covariance_times(axes)).householderQ() *
           Eigen::MatrixXf::Identity(axes.rows(), axes.cols());
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> within(axes.transpose() *
                                                              covariance_times(axes));
  const auto noise =
      static_cast<float>(std::pow(1 + std::sqrt(static_cast<double>(axes.rows()) / cells), 2));
  const Eigen::ArrayXf variances = within.eigenvalues().tail(kComponents).cwiseMax(0.01F);
  const Eigen::VectorXf scales = (1 - noise / variances).max(0.01F) * variances.rsqrt();
  return axes * within.eigenvectors().rightCols(kComponents) * scales.asDiagonal();
}

}  // namespace

SampleTissue::SampleTissue(Tissue cells, int32_t own_sample, bool spatial)
    : tissue(std::move(cells)), sample(own_sample) {
  if (!spatial) return;
  neighbour_count = std::min(kNeighbours, tissue.size() - 1);
  neighbours.resize(tissue.size() * neighbour_count);
  parallel_for(tissue.size(), 1024, [&](int64_t begin, int64_t end) {
    std::vector<int32_t> near;
    for (const int32_t cell : tissue.neighbours->spatial_order().subspan(begin, end - begin)) {
      tissue.neighbours->nearest(cell, neighbour_count + 1, near);
      std::copy(near.begin() + 1, near.end(), neighbours.begin() + cell * neighbour_count);
    }
  });
}

std::vector<int64_t> CellSpace::block_widths() const {
  std::vector<int64_t> widths(spatial ? 3 : 2, dimensions() * (dimensions() + 1) / 2);
  widths.front() = genes();
  return widths;
}

CellSpace fit_cell_space(std::span<const Tissue> tissues, bool spatial) {
  CellSpace space{measure_genes(tissues, kMostGenes), {}, spatial};
  if (space.genes() > CellSpace::kMostMarkers)
    space.components = principal_components(space.statistics, tissues);
  return space;
}

SampleSummary::SampleSummary(const CellSpace& space) : space_(&space) {
  absent_ = gene_sums_.setZero(space.genes());
  near_squares_ = near_sums_ = sums_.setZero(space.dimensions());
  near_products_ = products_.setZero(space.dimensions(), space.dimensions());
}

void SampleSummary::add(const SampleTissue& part) {
  const Tissue& tissue = part.tissue;
  const int64_t dimensions = space_->dimensions();
  const Features projection = space_->components.cols() > 0
                                  ? space_->components
                                  : Features::Identity(dimensions, dimensions);
  Features points(tissue.size(), dimensions);
  for (int64_t first = 0; first < tissue.size(); first += kCellsPerBlock) {
    const int64_t count = std::min(kCellsPerBlock, tissue.size() - first);
    const Scores scores(space_->statistics, tissue, cell_range(count, first));
    points.middleRows(first, count) = scores.times(projection);
    gene_sums_ += scores.transposed_times(Features::Ones(count, 1)).transpose().cast<double>();
    absent_ += scores.absent;
  }
  for (int64_t first = 0; first < tissue.size(); first += kCellsPerBlock) {
    const auto own = points.middleRows(first, std::min(kCellsPerBlock, tissue.size() - first));
    sums_ += own.colwise().sum().cast<double>();
    products_ += (own.transpose() * own).cast<double>();
    if (part.neighbour_count == 0) continue;
    Features near = Features::Zero(own.rows(), dimensions);
    for (int64_t row = 0; row < near.rows(); ++row) {
      for (const int32_t other :
           std::span(part.neighbours)
               .subspan((first + row) * part.neighbour_count, part.neighbour_count))
        near.row(row) += points.row(other);
    }
    near /= static_cast<float>(part.neighbour_count);
    near_sums_ += near.colwise().sum().cast<double>();
    near_squares_ += near.colwise().squaredNorm().cast<double>();
    near_products_ += (own.transpose() * near).cast<double>();
  }
  cells_ += tissue.size();
}

Eigen::RowVectorXd SampleSummary::features() const {
  const auto count = static_cast<double>(cells_);
  const Eigen::RowVectorXd mean = sums_ / count;
  const Eigen::RowVectorXd near_mean = near_sums_ / count;
  const Eigen::MatrixXd within = products_ / count - mean.transpose() * mean;
  const Eigen::MatrixXd between = near_products_ / count - mean.transpose() * near_mean;
  Eigen::ArrayXd spread = within.diagonal().cwiseMax(0).array().sqrt() + kSpreadFloor;
  if (space_->components.cols() == 0) spread += absent_.transpose().array();
  const Eigen::ArrayXd near_spread =
      (near_squares_ / count - near_mean.cwiseAbs2()).cwiseMax(0).transpose().array().sqrt() +
      kSpreadFloor;

  const Eigen::RowVectorXd gene_means = gene_sums_ / count + absent_;
  std::vector<double> all(gene_means.begin(), gene_means.end());
  const auto add_block = [&](const Eigen::MatrixXd& covariance, const Eigen::ArrayXd& scale) {
    for (int64_t i = 0; i < scale.size(); ++i) {
      for (int64_t j = 0; j <= i; ++j)
        all.push_back((covariance(i, j) + covariance(j, i)) / (2 * scale[i] * scale[j]));
    }
  };
  add_block(within, spread);
  if (space_->spatial) add_block(between, (spread * near_spread).sqrt());
  return Eigen::RowVectorXd::Map(all.data(), std::ssize(all));
}

}  // namespace tissueformer
