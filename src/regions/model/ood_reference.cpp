#include "regions/model/ood_reference.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/shared_work.h"
#include "expression/batch_correction.h"
#include "expression/spatial_axes.h"
#include "regions/model/tuning.h"
#include "runtime/random.h"
#include "stats/folds.h"

namespace tissueformer::regions {
namespace {

using SeedsBySection = std::vector<std::vector<int32_t>>;

// Small classes get more than their share, or they would seem out of distribution.
SeedsBySection reference_seeds(const expression::LabelledTissues& data) {
  const auto sizes = data.labels.level_sizes();
  const double share = tuning::kReferenceSize / static_cast<double>(data.labelled_count());
  Random random({});
  SeedsBySection seeds;
  for (const Tissue& tissue : data.tissues) {
    seeds.emplace_back();
    for (const int32_t cell : data.labelled_cells(tissue)) {
      const auto class_size = static_cast<double>(sizes[data.label(tissue, cell)]);
      if (random.chance(std::max(share, tuning::kReferencePerClass / class_size)))
        seeds.back().push_back(cell);
    }
  }
  return seeds;
}

// Both are row-major, over the selected genes.
struct CorrectedPools {
  /// The seeds' pools of z-scores, less their sections' batch offsets.
  std::vector<float> values;
  /// Those offsets, for each section that has seeds. A model that centres sections has none.
  std::vector<float> offsets;
};

CorrectedPools corrected_pools(const expression::LabelledTissues& data,
                               const expression::GeneStatistics& statistics,
                               const SeedsBySection& seeds, const ModelConfig& config) {
  std::vector<SparseRows> tokens(seeds.size());
  std::vector<std::vector<float>> pools(seeds.size());
  for (size_t section = 0; section < seeds.size(); ++section) {
    const Tissue& tissue = data.tissues[section];
    if (data.labelled_cells(tissue).empty()) continue;
    pools[section] = computed_once(tissue, [&] {
      expression::GeneScores scores(statistics, tissue);
      if (config.centred) scores.means = scores.own_means();
      const FloatMatrix pooled =
          ood_pooler(tissue, config.groups.size).genes(scores, seeds[section], tuning::kOodRadius);
      tokens[section] = std::move(scores.tokens);
      return std::vector(pooled.data(), pooled.data() + pooled.size());
    });
  }
  // These tokens number the selected genes from 0, so those are the offsets' first entries.
  const auto offsets = expression::fit_batch_effects(data, tokens).offsets;
  const auto genes = std::ssize(expression::selected_genes(statistics));
  CorrectedPools corrected;
  for (size_t section = 0; section < seeds.size(); ++section) {
    const Eigen::VectorXf& offset = offsets[section];
    for (int64_t i = 0; i < std::ssize(pools[section]); ++i)
      corrected.values.push_back(pools[section][i] - (config.centred ? 0 : offset[i % genes]));
    if (!config.centred && !seeds[section].empty())
      corrected.offsets.insert(corrected.offsets.end(), offset.begin(), offset.begin() + genes);
  }
  return corrected;
}

std::vector<float> reference_parts(std::span<const Tissue> tissues, const SeedsBySection& seeds) {
  constexpr int64_t kBlocks = 6;
  const bool has_one_section =
      std::ranges::count_if(seeds, [](const auto& own) { return !own.empty(); }) == 1;
  std::vector<float> parts;
  for (size_t section = 0; section < seeds.size(); ++section) {
    if (seeds[section].empty()) continue;
    if (has_one_section) {
      Random random({});
      const auto index = tissues[section].neighbours->subset(seeds[section]);
      const auto blocks = stats::spatial_blocks(*index, kBlocks, random);
      return {blocks.begin(), blocks.end()};
    }
    parts.insert(parts.end(), seeds[section].size(), static_cast<float>(section));
  }
  return parts;
}

// In increasing order.
std::vector<int32_t> most_variable_columns(const Eigen::Map<FloatMatrix>& points) {
  const Eigen::RowVectorXf spreads = (points.rowwise() - points.colwise().mean()).colwise().norm();
  auto columns = cell_range(points.cols());
  std::ranges::stable_sort(columns, std::greater(),
                           [&](int32_t column) { return spreads[column]; });
  columns.resize(std::min(std::ssize(columns), tuning::kMostReferenceGenes));
  std::ranges::sort(columns);
  return columns;
}

// Among n donors, each lies n / (n - 1) times as far from the mean of the others as from that of
// all. Within one donor, sections stand for donors.
double largest_held_out_shift(const expression::LabelledTissues& data,
                              const expression::GeneStatistics& statistics) {
  std::set<int32_t> donors;
  std::vector<double> shifts;
  for (const Tissue& tissue : data.tissues) {
    const auto labelled = data.labelled_cells(tissue);
    if (labelled.empty()) continue;
    if (data.donors) donors.insert(data.donors->codes[tissue.rows[labelled.front()]]);
    shifts.push_back(
        computed_once(tissue, [&] { return std::vector{mean_shift(statistics, tissue)}; }).front());
  }
  const auto count = static_cast<double>(donors.size() > 1 ? donors.size() : shifts.size());
  return count > 1 ? std::ranges::max(shifts) * count / (count - 1) : 0;
}

}  // namespace

expression::Pooler ood_pooler(const Tissue& tissue, int64_t group_size) {
  return {tissue, std::clamp(group_size, tuning::kSmallestOodGroup, tuning::kLargestOodGroup)};
}

double mean_shift(expression::GeneStatistics statistics, const Tissue& tissue) {
  constexpr int64_t kSampledCells = 500;
  std::ranges::fill(statistics.selected, 1);
  const expression::GeneScores scores(statistics, tissue,
                                      Random({}).sample(tissue.size(), kSampledCells));
  const auto present = static_cast<double>(scores.absent.array().isFinite().count());
  return (scores.own_means() - scores.means).norm() / std::sqrt(std::max(present, 1.0));
}

OodReference sample_ood_reference(const expression::LabelledTissues& data,
                                  const expression::GeneStatistics& statistics,
                                  const ModelConfig& config) {
  const SeedsBySection seeds = reference_seeds(data);
  CorrectedPools pools = corrected_pools(data, statistics, seeds, config);
  OodReference reference{.selected = std::vector<float>(statistics.size()),
                         .parts = reference_parts(data.tissues, seeds),
                         .classes = data.class_count()};
  const auto genes = expression::selected_genes(statistics);
  const auto width = std::ssize(genes);
  const auto points = FloatMatrix::Map(pools.values.data(), std::ssize(reference.parts), width);
  const auto columns = most_variable_columns(points);
  for (const int32_t column : columns) reference.selected[genes[column]] = 1;
  if (points.rows() < tuning::kSmallestReference) reference.parts.clear();
  reference.points = points(Eigen::seqN(0, std::ssize(reference.parts)), columns);
  reference.offsets = FloatMatrix::Map(pools.offsets.data(), std::ssize(pools.offsets) / width,
                                       width)(Eigen::placeholders::all, columns);
  if (config.centred) reference.largest_shift = largest_held_out_shift(data, statistics);
  return reference;
}

}  // namespace tissueformer::regions
