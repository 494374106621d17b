#include "cells/network.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/embedding.h>

#include <cmath>
#include <numbers>

namespace tissueformer {
namespace {

// The paper's positions are sinusoidal and Geneformer's are learned. These start as the one, at the
// tokens' scale, and go on as the other.
void sinusoids(Tensor& table, at::Generator& /*generator*/) {
  const Tensor columns = at::arange(table.size(1), at::kFloat);
  const Tensor odd = columns.remainder(2);
  const Tensor frequencies =
      ((columns - odd) * (-std::log(10'000) / static_cast<double>(table.size(1)))).exp();
  const Tensor angles = at::arange(table.size(0), at::kFloat).outer(frequencies);
  table.copy_((angles + odd * (std::numbers::pi / 2)).sin() *
              (kTransformerDeviation * std::numbers::sqrt2));
}

Tensor add_token_table(Parameters& parameters, const ModelConfig& config, int64_t genes) {
  const double deviation =
      config.uses_ranks() ? kTransformerDeviation : 1 / std::sqrt(3 * static_cast<double>(genes));
  return parameters.add("cell.tokens", {genes + (config.uses_ranks() ? 1 : 0), config.width},
                        Parameters::normal(deviation));
}

int64_t pooled_width(const ModelConfig& config) {
  const auto radii = std::ssize(config.pool_radii);
  return (radii + 1) * config.width + radii;
}

}  // namespace

Network::Network(Parameters& parameters, const ModelConfig& config, int64_t genes, int64_t classes,
                 bool bf16)
    : device_(parameters.device()),
      block_type_(bf16 ? at::kBFloat16 : at::kFloat),
      radii_(std::ssize(config.pool_radii)),
      token_table_(add_token_table(parameters, config, genes)),
      embedding_norm_(parameters, "cell.norm", config.width, config.cell_layers.norm_epsilon),
      cell_layers_(parameters, "cell.layers", config.width, config.cell_layers),
      set_layers_(parameters, "set.layers", config.width, config.set_layers),
      classifier_(parameters, "set.classifier",
                  config.head_width > 0 ? config.head_width : pooled_width(config), classes) {
  if (config.uses_ranks()) {
    position_table_ =
        parameters.add("cell.positions", {config.most_tokens, config.width}, sinusoids);
    pooler_.emplace(parameters, "cell.pooler", config.width, config.width, kTransformerDeviation);
  }
  if (config.head_width > 0)
    hidden_.emplace(parameters, "set.hidden", pooled_width(config), config.head_width);
}

Tensor Network::project(SparseRows tokens) const {
  if (!pooler_) return kernels::sparse_product(to_tensor(std::move(tokens)), token_table_);
  const auto [offsets, ids, positions] = to_tensor(std::move(tokens));
  const Tensor x = at::embedding(token_table_, ids.to(device_)) +
                   at::embedding(position_table_, positions.to(device_, at::kInt));
  const Tensor first = cell_layers_(embedding_norm_(x).to(block_type_), {offsets}, Readout::kFirst);
  return (*pooler_)(first, Activation::kTanh);
}

Tensor Network::new_projections(int64_t cells) const {
  return token_table_.new_empty({cells, token_table_.size(1)}, pooler_ ? block_type_ : at::kFloat);
}

Tensor Network::embed(const Tensor& projected, const Tensor& baselines,
                      const Tensor& sections) const {
  if (pooler_) return projected;
  const Tensor offsets = baselines.to(device_).mm(token_table_);
  return embedding_norm_(
      projected - (sections.defined() ? at::embedding(offsets, sections.to(device_)) : offsets));
}

Tensor Network::classify(const Tensor& embeddings, Groups groups) const {
  const int64_t count = groups.pools.rows() / (radii_ + 1);
  Tensor cells = embeddings;
  if (!set_layers_.empty()) {
    cells = embeddings.index_select(0, to_tensor(groups.renumber()).to(device_));
  }
  kernels::SparseTensor pools = to_tensor(std::move(groups.pools));
  if (!set_layers_.empty()) {
    cells = set_layers_(cells.to(block_type_), {pools.offsets, pools.indices}, Readout::kAll);
    pools.indices = at::arange(pools.indices.numel(), at::kInt);
  }
  Tensor features = kernels::sparse_product(pools, cells.to(at::kFloat)).view({count, -1});
  if (radii_ > 0) {
    features = at::cat(
        {features, to_tensor(std::move(groups.densities)).to(device_).view({count, -1})}, 1);
  }
  return classifier_(hidden_ ? (*hidden_)(features, Activation::kGelu) : features);
}

}  // namespace tissueformer
