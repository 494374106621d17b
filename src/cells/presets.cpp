#include "cells/presets.h"

#include <algorithm>
#include <cmath>

namespace tissueformer {
namespace {

Preset paper_preset(int64_t cells, int64_t batch_cells) {
  constexpr int64_t kEpochs = 15;
  Preset preset;
  ModelConfig& model = preset.model;
  model.tokens = "ranks";
  model.most_tokens = 2048;
  model.width = 512;
  model.cell_layers = {
      .layers = 12, .heads = 8, .feed_forward = 1024, .activation = "relu", .norm_epsilon = 1e-12};
  model.set_layers = {
      .layers = 6, .heads = 8, .feed_forward = 2048, .activation = "gelu", .norm_epsilon = 1e-5};

  preset.recipe.schedule = {.steps = std::max<int64_t>(100, kEpochs * cells / batch_cells),
                            .learning_rate = 1e-4,
                            .weight_decay = 0,
                            .largest_gradient = 1};
  preset.recipe.modal_labels = true;
  return preset;
}

Preset default_preset(int64_t cells, int64_t classes) {
  // A few sections of a few regions are overfitted within some hundred steps. More cells, and more
  // classes, each call for longer training and a wider model.
  const double demand = std::clamp(
      std::max(std::sqrt(static_cast<double>(cells) / 30'000), static_cast<double>(classes) / 8),
      1.0, 20.0);
  Preset preset;
  ModelConfig& model = preset.model;
  model.tokens = "values";
  model.width = demand < 2 ? 32 : classes <= 64 ? 64 : 128;
  model.pool_radii = {4.5, 2.55, 1.27, 0.57};
  model.head_width = 4 * model.width;

  Recipe& recipe = preset.recipe;
  recipe.schedule = {.steps = std::lround(250 * demand),
                     .learning_rate = 5e-3,
                     .weight_decay = 0.5 / demand,
                     .largest_gradient = 0};
  recipe.groups_per_draw = 128;
  recipe.label_smoothing = 0.1;
  recipe.kept_cells = 0.4;
  recipe.gene_dropout = 0.2;
  recipe.shift_noise = 1.5;
  recipe.refit = true;
  return preset;
}

}  // namespace

Preset make_preset(const FitOptions& options, int64_t labelled_cells, int64_t classes) {
  Preset preset = options.preset == "paper" ? paper_preset(labelled_cells, options.batch_cells)
                                            : default_preset(labelled_cells, classes);
  preset.model.group_size = options.group_size;
  Recipe& recipe = preset.recipe;
  recipe.schedule.steps = options.steps.value_or(recipe.schedule.steps);
  recipe.groups_per_step = std::max<int64_t>(1, options.batch_cells / options.group_size);
  recipe.balance = options.balance;
  return preset;
}

}  // namespace tissueformer
