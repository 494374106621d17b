#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nn/training_plan.h"
#include "nn/transformer_config.h"

namespace tissueformer {

/// The shape of a TissueFormer: an encoder of single cells, then a readout of groups.
struct ModelConfig {
  /// "ranks": a cell is its genes in order of expression, read by `cell_layers`.
  /// "values": it is a linear projection of its expression.
  std::string tokens;
  int64_t most_tokens = 0;
  int64_t width = 0;
  TransformerConfig cell_layers;

  int64_t group_size = 0;
  TransformerConfig set_layers;
  /// If empty, a group is the `group_size` nearest cells, pooled by their mean. Otherwise the seed
  /// cell attends to its surroundings with a head for each of these falling radii, by distance
  /// alone. The unit is the radius that typically holds `group_size` cells.
  std::vector<double> pool_radii;
  /// The hidden layer before the classifier; 0 for none.
  int64_t head_width = 0;

  bool uses_ranks() const { return tokens == "ranks"; }
  bool pools_by_distance() const { return !pool_radii.empty(); }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelConfig, tokens, most_tokens, width, cell_layers, group_size,
                                   set_layers, pool_radii, head_width)

/// How a model is trained.
struct Recipe {
  Schedule schedule;
  int64_t groups_per_step = 0;
  /// Groups that come from one section, share their cells and suffer one imitated batch effect.
  int64_t groups_per_draw = 1;
  /// Train on the group's commonest label, not on its seed cell's.
  bool modal_labels = false;
  bool balance = false;
  double label_smoothing = 0;
  /// The share of a seed's neighbours that it sees.
  double kept_cells = 1;
  double gene_dropout = 0;
  /// The size of that batch effect, relative to those between the training sections.
  double shift_noise = 0;
  /// After validating, train again on all cells. Otherwise keep the weights that validated best.
  bool refit = false;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recipe, schedule, groups_per_step, groups_per_draw, modal_labels,
                                   balance, label_smoothing, kept_cells, gene_dropout, shift_noise,
                                   refit)

/// The user's say in training. commands/options.cpp documents each field.
struct FitOptions {
  std::string preset = "default";
  int64_t group_size = 32;
  std::optional<int64_t> steps;
  int64_t batch_cells = 4096;
  double validation = 0.1;
  bool balance = false;
  bool resume = false;
};

struct Preset {
  ModelConfig model;
  Recipe recipe;
};

/// The preset that the options name, sized to the data.
Preset make_preset(const FitOptions& options, int64_t labelled_cells, int64_t classes);

}  // namespace tissueformer
