#include "regions/model/inference.h"

#include <algorithm>

#include "expression/batch_correction.h"
#include "nn/inference.h"
#include "nn/passes.h"
#include "regions/model/tuning.h"
#include "runtime/random.h"
#include "runtime/threads.h"

namespace tissueformer::regions {
namespace {

constexpr int64_t kCellsPerRead = 16'384;
constexpr int64_t kValueCellsPerTask = 1024;
constexpr int64_t kSeedsPerTask = 128;

// Positions in `seeds`, ordered so that neighbours follow each other and share their work.
std::vector<int32_t> visiting_order(const Tissue& tissue, std::span<const int32_t> seeds) {
  std::vector<int32_t> position(tissue.size(), -1);
  for (int32_t i = 0; i < std::ssize(seeds); ++i) position[seeds[i]] = i;
  std::vector<int32_t> order;
  for (const int32_t cell : tissue.neighbours->spatial_order()) {
    if (position[cell] >= 0) order.push_back(position[cell]);
  }
  return order;
}

}  // namespace

SectionInference::SectionInference(const Model& model, const Tissue& tissue,
                                   std::span<const int32_t> seeds, int64_t cells_for_proportions)
    : model_(model),
      network_(model.weights->network),
      tissue_(tissue),
      seeds_(seeds),
      groups_(model.config.groups, *tissue.neighbours),
      pass_tokens_(nn::tokens_per_pass(network_.device(), nn::Work::kInference)),
      token_sums_(model.genes.size()) {
  const bool uses_ranks = model.config.uses_ranks();
  const bool is_whole = std::ssize(seeds) == tissue.size();
  // With ranks, encoding a cell takes about as long as reading its group. Otherwise it is quick.
  if (is_whole) progress_.emplace("labelling " + tissue.name, (uses_ranks ? 2 : 1) * tissue.size());
  if (uses_ranks) {
    project(is_whole ? cell_range(tissue.size()) : groups_(seeds).renumber(), progress());
    embeddings_ = with_covariates(projected_);
  } else {
    project(cell_range(tissue.size()), nullptr);
    embed_with_batch_correction(cells_for_proportions);
  }
}

std::vector<float> SectionInference::probabilities() {
  return classify(seeds_, progress());
}

std::vector<float> SectionInference::summaries(int64_t width) {
  return read_groups(seeds_, width, progress(), [&](expression::Groups groups) {
    return network_.summarise(embeddings_, std::move(groups));
  });
}

void SectionInference::project(std::span<const int32_t> cells, Progress* progress) {
  projected_ = network_.new_projections(tissue_.size());
  for (size_t first = 0; first < cells.size(); first += kCellsPerRead) {
    const auto block = cells.subspan(first, std::min<size_t>(kCellsPerRead, cells.size() - first));
    const SparseRows tokens = model_.tokenize(tissue_, block);
    int64_t grain = kValueCellsPerTask;
    if (model_.config.uses_ranks()) {
      const int64_t per_cell = block_count(std::ssize(tokens.indices) + 1, tokens.rows());
      grain = block_count(pass_tokens_, per_cell);
    } else {
      for (int64_t row = 0; row < tokens.rows(); ++row)
        expression::add_tokens(tokens, row, token_sums_);
    }
    nn::in_batches(tokens.rows(), grain, progress, [&](int64_t begin, int64_t end) {
      const Tensor places = nn::to_tensor(Rows(block.begin() + begin, block.begin() + end));
      projected_.index_copy_(0, kernels::to_device(places, network_.device()),
                             network_.project(tokens.slice(begin, end)));
    });
  }
}

Tensor SectionInference::with_covariates(const Tensor& embeddings) const {
  const auto cells = cell_range(tissue_.size());
  return network_.with_covariates(
      embeddings, expression::covariate_values(model_.config.covariates, tissue_, cells));
}

void SectionInference::embed_values(const Eigen::VectorXf& baseline) {
  baseline_.resize(baseline.size());
  for (int64_t gene = 0; gene < baseline.size(); ++gene) {
    // A missing gene has no token, so without a baseline it sits at the training mean.
    baseline_[gene] = tissue_.genes->present[gene] ? baseline[gene] : 0;
  }
  // The last round's embeddings are freed first, as a section's can be large.
  embeddings_.reset();
  embeddings_ = with_covariates(network_.embed(projected_, nn::to_tensor(baseline_).unsqueeze(0)));
}

// Alternates between labelling a sample of the cells and estimating the offset from those labels.
void SectionInference::embed_with_batch_correction(int64_t cells_for_proportions) {
  const auto genes = std::ssize(token_sums_);
  expression::SectionSummary section{
      .cells = tissue_.size(),
      .mean_tokens =
          (Eigen::VectorXd::Map(token_sums_.data(), genes) / tissue_.size()).cast<float>(),
      .measured = Eigen::VectorXf::Zero(genes)};
  for (int64_t gene = 0; gene < genes; ++gene) {
    if (tissue_.genes->present[gene]) section.measured[gene] = model_.statistics.selected[gene];
  }
  const std::vector<float> token_means = expression::token_means(model_.statistics);
  const Eigen::VectorXf training_mean = Eigen::VectorXf::Map(token_means.data(), genes);
  embed_values(model_.config.centred ? section.mean_tokens : training_mean);
  if (model_.config.centred) return;
  std::vector<int32_t> sample = Random({}).sample(tissue_.size(), cells_for_proportions);
  if (std::ssize(sample) < tissue_.size()) {
    const std::vector<int32_t> order = tissue_.by_position();
    for (int32_t& cell : sample) cell = order[cell];
  }
  for (int round = 0; round < tuning::kBatchCorrectionRounds; ++round) {
    const std::vector<float> probabilities = classify(sample, nullptr);
    const Eigen::VectorXf proportions = expression::class_proportions(
        FloatMatrix::Map(probabilities.data(), std::ssize(sample), model_.class_count()));
    embed_values(training_mean +
                 expression::estimate_batch_offset(model_.profiles, section, proportions,
                                                   model_.config.trusts_mixed_sections));
  }
}

std::vector<float> SectionInference::classify(std::span<const int32_t> seeds,
                                              Progress* progress) const {
  return read_groups(seeds, model_.class_count(), progress, [&](expression::Groups groups) {
    return network_.classify(embeddings_, std::move(groups)).div_(model_.temperature).softmax(1);
  });
}

// Builds and reads the seeds' groups on all threads, and returns their rows in the seeds' order.
std::vector<float> SectionInference::read_groups(std::span<const int32_t> seeds, int64_t width,
                                                 Progress* progress,
                                                 const GroupReader& read) const {
  const auto order = visiting_order(tissue_, seeds);
  const int64_t grain = model_.config.set_layers.layers > 0
                            ? block_count(pass_tokens_, model_.config.groups.size)
                            : kSeedsPerTask;
  std::vector<float> rows(seeds.size() * width);
  nn::in_batches(std::ssize(order), grain, progress, [&](int64_t begin, int64_t end) {
    const auto positions = std::span(order).subspan(begin, end - begin);
    std::vector<int32_t> cells;
    for (const int32_t position : positions) cells.push_back(seeds[position]);
    const Tensor batch = read(groups_(cells)).cpu().contiguous();
    const float* values = batch.const_data_ptr<float>();
    for (int64_t i = 0; i < std::ssize(positions); ++i)
      std::copy_n(values + i * width, width, &rows[positions[i] * width]);
  });
  return rows;
}

}  // namespace tissueformer::regions
