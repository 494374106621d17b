#include "regions/model/out_of_distribution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "expression/spatial_axes.h"
#include "regions/model/tuning.h"
#include "runtime/console.h"
#include "runtime/random.h"
#include "runtime/threads.h"
#include "stats/models/mixture.h"
#include "stats/quantiles.h"

namespace tissueformer::regions {
namespace {

// Pools change little from a cell to the next, so a large section is scored at some cells only.
struct ScoredCells {
  explicit ScoredCells(const NeighbourIndex& index) : nearest(index.size()) {
    const int64_t stride = index.size() > 2048 && index.kind_count() == 1 ? 6 : 1;
    for (int64_t place = 0; place < index.size(); place += stride) {
      nearest[index.spatial_order()[place]] = static_cast<int32_t>(cells.size());
      cells.push_back(index.spatial_order()[place]);
    }
    if (stride == 1) return;
    const auto among = index.subset(cells);
    parallel_for(index.size(), 4096, [&](int64_t begin, int64_t end) {
      for (const int32_t cell : index.spatial_order().subspan(begin, end - begin))
        nearest[cell] = among->closest(index.point(cell));
    });
  }

  std::vector<int32_t> cells;
  /// For each cell of the section, the place in those of the one whose score it takes.
  std::vector<int32_t> nearest;
};

// From each point to its k-th nearest in the reference. With `parts`, the points are the
// reference's own, and pass over those of their own part.
std::vector<float> kth_distances(const FloatMatrix& points, const FloatMatrix& reference,
                                 std::span<const float> parts = {}) {
  std::vector<float> distances(points.rows());
  parallel_for(points.rows(), 64, [&](int64_t begin, int64_t end) {
    const FloatMatrix squares =
        expression::squared_distances(points.middleRows(begin, end - begin), reference);
    for (int64_t row = begin; row < end; ++row) {
      std::array<float, tuning::kOodNeighbours> least;
      least.fill(INFINITY);
      for (int64_t other = 0; other < reference.rows(); ++other) {
        const float square = squares(row - begin, other);
        if (square >= least.back() || (!parts.empty() && parts[row] == parts[other])) continue;
        least.back() = square;
        std::ranges::sort(least);
      }
      distances[row] = std::isinf(least.back()) ? NAN : std::sqrt(least.back());
    }
  });
  return distances;
}

// Of no offset and those of the training sections, the one that brings the points nearest to the
// reference.
Eigen::RowVectorXf nearest_known_offset(const FloatMatrix& all, const FloatMatrix& reference,
                                        const FloatMatrix& offsets) {
  constexpr int64_t kSampledPoints = 128;
  const FloatMatrix points =
      all(Random({}).sample(all.rows(), kSampledPoints), Eigen::placeholders::all);
  const auto misfit = [&](const Eigen::RowVectorXf& offset) {
    const auto distances = kth_distances(points.rowwise() - offset, reference);
    return stats::quantile({distances.begin(), distances.end()}, tuning::kAlignedShare);
  };
  Eigen::RowVectorXf best = Eigen::RowVectorXf::Zero(reference.cols());
  double least = misfit(best);
  for (const auto offset : offsets.rowwise()) {
    const double own = misfit(offset);
    if (own >= least) continue;
    least = own;
    best = offset;
  }
  return best;
}

// The translation, no longer than `longest`, that aligns a section's points with the reference.
// It is found by trimmed iterative closest points: only the points that fit best pull on it, so
// unseen tissue has no influence. The better of two starts is kept: none, and equal means.
Eigen::RowVectorXf align_to_reference(const FloatMatrix& all, const FloatMatrix& reference,
                                      float longest) {
  constexpr int64_t kSampledPoints = 1024;
  constexpr int kRounds = 8;
  constexpr float kOverRelaxation = 1.5F;
  const FloatMatrix points =
      all(Random({}).sample(all.rows(), kSampledPoints), Eigen::placeholders::all);
  const auto bounded = [&](const Eigen::RowVectorXf& shift) -> Eigen::RowVectorXf {
    return shift * std::min(1.F, longest / (shift.norm() + 1e-12F));
  };
  std::array<Eigen::RowVectorXf, 2> shifts = {
      Eigen::RowVectorXf::Zero(reference.cols()),
      bounded(points.colwise().mean() - reference.colwise().mean())};
  const auto nearest = stats::Clusters::around(reference);
  std::array<float, 2> misfits{};
  parallel_each(2, [&](int64_t start) {
    for (int round = 0; round < kRounds; ++round) {
      FloatMatrix errors = points.rowwise() - shifts[start];
      errors -= reference(nearest.assign(errors), Eigen::placeholders::all);
      const Eigen::VectorXf squares = errors.rowwise().squaredNorm();
      const double limit = stats::quantile({squares.begin(), squares.end()}, tuning::kAlignedShare);
      const Eigen::VectorXf counted = (squares.array() <= limit).cast<float>();
      misfits[start] = counted.dot(squares);
      shifts[start] =
          bounded(shifts[start] + kOverRelaxation * counted.transpose() * errors / counted.sum());
    }
  });
  return shifts[misfits[1] < misfits[0] ? 1 : 0];
}

// Genes x components. They follow the section as well as the reference, or tissue that training
// never saw would have no direction to differ in.
FloatMatrix joint_components(const expression::GeneScores& centred_scores,
                             const expression::Pooler& pooler, const FloatMatrix& reference,
                             int64_t classes) {
  constexpr int64_t kCellsForComponents = 6000;
  expression::SpatialMoments moments(centred_scores.genes());
  moments.add(centred_scores, pooler, kCellsForComponents);
  // A small section's noise would otherwise make components, along which only it varies.
  if (const int64_t cells = centred_scores.tokens.rows(); cells < tuning::kLargestNoisySection) {
    std::vector<int32_t> order = cell_range(cells);
    Random({}).shuffle(order);
    expression::GeneScores shuffled = centred_scores;
    shuffled.tokens = {};
    for (const int32_t cell : order)
      shuffled.tokens.append(centred_scores.tokens.slice(cell, cell + 1));
    expression::SpatialMoments by_chance(shuffled.genes());
    by_chance.add(shuffled, pooler, cells);
    moments.remove_noise(by_chance);
  }
  const FloatMatrix centred = reference.rowwise() - reference.colwise().mean();
  return moments.axes(
      std::clamp(3 * classes / 4, tuning::kFewestOodComponents, tuning::kMostOodComponents),
      (centred.transpose() * centred).cast<double>() / reference.rows());
}

// The root mean square distance of the rows from their mean.
double spread_of(const FloatMatrix& points) {
  return (points.rowwise() - points.colwise().mean()).norm() / std::sqrt(points.rows());
}

// Above 1, the points vary far less than those of any part of the reference.
float evenness_score(const FloatMatrix& points, const FloatMatrix& reference,
                     std::span<const float> parts) {
  std::map<float, std::vector<int32_t>> rows_of_parts;
  for (int32_t row = 0; row < reference.rows(); ++row) rows_of_parts[parts[row]].push_back(row);
  double least = INFINITY;
  for (const auto& [part, rows] : rows_of_parts) {
    if (std::ssize(rows) > tuning::kOodNeighbours)
      least = std::min(least, spread_of(reference(rows, Eigen::placeholders::all)));
  }
  if (std::isinf(least)) return 0;
  return static_cast<float>(tuning::kLeastSpreadShare * least /
                            std::max(spread_of(points), 1e-3 * least + 1e-12));
}

// The least score of a centred section's cells. It is 0 unless the whole section is unfamiliar.
float section_score(const OodReference& reference, const expression::GeneStatistics& statistics,
                    const Tissue& tissue, float evenness) {
  if (evenness > 1) {
    warn(
        "{}: it varies far less than any training section, as a single region would. This model "
        "compares cells with the rest of their section, so give it a whole section.",
        tissue.name);
  }
  const double farthest = tuning::kOodMargin * reference.largest_shift;
  const double remoteness = farthest > 0 ? mean_shift(statistics, tissue) / farthest : 0;
  const float score = std::max(evenness, static_cast<float>(remoteness));
  return score > 1 ? score : 0;
}

std::vector<float> scores_in_order(const OodReference& reference,
                                   expression::GeneStatistics statistics, const Tissue& tissue,
                                   const ModelConfig& config) {
  statistics.selected = reference.selected;
  expression::GeneScores z_scores(statistics, tissue);
  FloatMatrix known = reference.points;
  FloatMatrix offsets = reference.offsets;
  offsets.conservativeResize(Eigen::NoChange, known.cols());
  for (int64_t gene = 0; gene < known.cols(); ++gene) {
    if (!std::isnan(z_scores.absent[gene])) continue;
    known.col(gene).setZero();
    offsets.col(gene).setZero();
  }

  // Components come from the section about its own means. Its points keep those of training.
  const Eigen::RowVectorXf training_means = z_scores.means;
  const expression::Pooler pooler = ood_pooler(tissue, config.groups.size);
  z_scores.means = z_scores.own_means();
  const FloatMatrix axes = joint_components(z_scores, pooler, known, reference.classes);
  if (!config.centred) z_scores.means = training_means;
  known = known * axes;
  const ScoredCells scored(*tissue.neighbours);
  FloatMatrix points = pooler(z_scores.times(axes), scored.cells, {tuning::kOodRadius});

  const auto within = kth_distances(known, known, reference.parts);
  const double usual = stats::quantile({within.begin(), within.end()}, tuning::kOodQuantile);
  const auto threshold = static_cast<float>(tuning::kOodMargin * std::max(usual, 1e-6));
  const bool is_query_platform = !tissue.gains.empty();
  if (offsets.rows() > 0) points.rowwise() -= nearest_known_offset(points, known, offsets * axes);
  points.rowwise() -= align_to_reference(
      points, known, is_query_platform ? threshold : tuning::kLargestAlignment * threshold);
  const auto distances = kth_distances(points, known);
  float least = 0;
  if (config.centred)
    least = section_score(reference, statistics, tissue,
                          evenness_score(points, known, reference.parts));
  std::vector<float> scores(tissue.size());
  for (int64_t cell = 0; cell < tissue.size(); ++cell)
    scores[cell] = std::max(distances[scored.nearest[cell]] / threshold, least);
  return scores;
}

}  // namespace

// Samples and ties follow the order of the cells, so those are first sorted by position.
std::vector<float> ood_scores(const OodReference& reference,
                              const expression::GeneStatistics& statistics, const Tissue& tissue,
                              const ModelConfig& config) {
  const std::vector<int32_t> order = tissue.by_position();
  const std::vector<float> sorted =
      scores_in_order(reference, statistics, tissue.subset(order), config);
  std::vector<float> scores(sorted.size());
  for (size_t place = 0; place < order.size(); ++place) scores[order[place]] = sorted[place];
  return scores;
}

void discount_out_of_distribution(std::span<const float> scores,
                                  Eigen::Map<FloatMatrix> probabilities) {
  const auto classes = static_cast<float>(probabilities.cols());
  for (int64_t seed = 0; seed < probabilities.rows(); ++seed) {
    if (!(scores[seed] > 1)) continue;
    const float weight =
        std::max(std::pow(scores[seed], -tuning::kOodExponent), tuning::kLeastOodWeight);
    auto row = probabilities.row(seed).array();
    row = weight * row + (1 - weight) / classes;
  }
}

}  // namespace tissueformer::regions
