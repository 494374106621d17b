#include "regions/linear/component_space.h"

#include <cmath>
#include <optional>

#include "data/shared_work.h"
#include "expression/spatial_genes.h"
#include "expression/tuning.h"
#include "regions/linear/tuning.h"
#include "regions/model/tuning.h"
#include "runtime/console.h"
#include "stats/linear_algebra.h"

namespace tissueformer::regions {
namespace {

// For each tissue, the summed weights of its labelled cells, as a share of all.
std::vector<double> section_shares(const expression::LabelledTissues& data) {
  std::vector<double> shares = data.cell_weights();
  double total = 0;
  for (size_t s = 0; s < shares.size(); ++s) {
    shares[s] *= static_cast<double>(data.labelled_cells(data.tissues[s]).size());
    total += shares[s];
  }
  for (double& share : shares) share /= total;
  return shares;
}

void add_section(const ComponentSpace::Section& section, const auto& centred_scores,
                 expression::SpatialMoments& moments) {
  moments.add(centred_scores, expression::Pooler(*section.tissue, tuning::kComponentGroupSize),
              std::lround(section.share * tuning::kCellsForComponents) + 1,
              section.share / static_cast<double>(section.tissue->size()));
}

// `scores` is set where the tissue is owned.
ComponentSpace::Section summarise_section(const expression::LabelledTissues& data,
                                          const Tissue& tissue, int64_t genes,
                                          const expression::GeneScores* scores) {
  const auto labelled = data.labelled_cells(tissue);
  // A column for each class, and a last one for the mean of all cells.
  const std::vector<double> values = computed_once(tissue, [&] {
    std::vector<double> sums(genes * (data.class_count() + 1));
    for (const int32_t cell : labelled) {
      expression::add_tokens(scores->tokens, cell,
                             std::span(sums).subspan(data.label(tissue, cell) * genes, genes));
    }
    std::ranges::copy(scores->means, sums.end() - genes);
    return sums;
  });
  const auto sums = Eigen::MatrixXd::Map(values.data(), genes, data.class_count() + 1);
  ComponentSpace::Section section{.tissue = &tissue,
                                  .summary = {.cells = tissue.size(),
                                              .mean_tokens = sums.rightCols(1).cast<float>(),
                                              .measured = Eigen::VectorXf::Ones(genes)},
                                  .class_sums = sums.leftCols(data.class_count()),
                                  .class_sizes = Eigen::VectorXd::Zero(data.class_count())};
  for (const int32_t cell : labelled) ++section.class_sizes[data.label(tissue, cell)];
  return section;
}

}  // namespace

ComponentSpace::ComponentSpace(const expression::LabelledTissues& data,
                               const expression::GeneStatistics& statistics) {
  const std::vector<double> shares = section_shares(data);
  genes_ = expression::spatial_genes(data.tissues, shares, statistics, tuning::kSpatialGenes);
  const expression::GeneStatistics selected = expression::with_genes(statistics, genes_);
  const std::vector<float> means = expression::token_means(selected);
  token_means_ = Eigen::VectorXf::Map(means.data(), std::ssize(means))(genes_);

  expression::SpatialMoments moments(std::ssize(genes_));
  std::vector<std::optional<expression::GeneScores>> all_scores;
  for (size_t s = 0; s < shares.size(); ++s) {
    if (shares[s] == 0) continue;
    const Tissue& tissue = data.tissues[s];
    std::optional<expression::GeneScores>& scores = all_scores.emplace_back();
    if (tissue.placement.is_owned()) {
      scores.emplace(selected, tissue);
      scores->means = scores->own_means();
    }
    sections_.push_back(
        summarise_section(data, tissue, std::ssize(genes_), scores ? &*scores : nullptr));
    sections_.back().share = shares[s];
    if (scores) add_section(sections_.back(), *scores, moments);
    check_interrupt();
  }
  moments.gather();
  basis_ = stats::orthonormal_columns(moments.axes(tuning::kComponentCounts.back()));
  for (size_t s = 0; s < sections_.size(); ++s) {
    Section& section = sections_[s];
    section.moments = expression::SpatialMoments(basis_.cols());
    if (std::optional<expression::GeneScores>& scores = all_scores[s]) {
      section.scores = scores->times(basis_);
      add_section(section, section.scores, section.moments);
      section.scores.rowwise() += scores->means * basis_;
      scores.reset();
    }
  }
  for (Section& section : sections_) section.moments.gather();
}

FloatMatrix ComponentSpace::components(const std::vector<bool>& held_out) const {
  expression::SpatialMoments moments(basis_.cols());
  for (size_t s = 0; s < sections_.size(); ++s) {
    if (held_out.empty() || !held_out[s]) moments.add(sections_[s].moments);
  }
  return moments.scaled_axes(basis_.cols());
}

FloatMatrix ComponentSpace::pools(const Section& section, std::span<const int32_t> cells,
                                  int64_t group_size) const {
  const std::vector radii(tuning::kPoolRadii.begin(), tuning::kPoolRadii.end());
  const int64_t width = (std::ssize(radii) + 1) * basis_.cols();
  const std::vector<float> values = computed_once(*section.tissue, [&] {
    std::vector<float> own(cells.size() * width);
    FloatMatrix::Map(own.data(), std::ssize(cells), width)
        << section.scores(cells, Eigen::placeholders::all),
        expression::Pooler(*section.tissue, group_size)(section.scores, cells, radii);
    return own;
  });
  return FloatMatrix::Map(values.data(), std::ssize(cells), width);
}

FloatMatrix linear_features(const FloatMatrix& pools, const Eigen::VectorXf& baseline,
                            const FloatMatrix& components) {
  constexpr int64_t kParts = tuning::kPoolRadii.size() + 1;
  const int64_t count = components.cols();
  FloatMatrix features(pools.rows(), kParts * count);
  for (int64_t part = 0; part < kParts; ++part) {
    features.middleCols(part * count, count) =
        (pools.middleCols(part * baseline.size(), baseline.size()).rowwise() -
         baseline.transpose()) *
        components;
  }
  features.leftCols(count) *= expression::tuning::kSeedWeight;
  for (auto row : features.rowwise())
    row /= std::sqrt(std::sqrt(row.array().square().mean() + tuning::kLeastMeanSquare));
  return features;
}

}  // namespace tissueformer::regions
