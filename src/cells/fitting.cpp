#include "cells/fitting.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cross_entropy_loss.h>

#include <algorithm>
#include <limits>

#include "cells/labelling.h"
#include "cells/platform.h"
#include "cells/sampler.h"
#include "cells/weights.h"
#include "nn/trainer.h"
#include "runtime/checksum.h"
#include "runtime/console.h"
#include "runtime/error.h"
#include "runtime/threads.h"
#include "stats/metrics.h"
#include "stats/splits.h"

namespace tissueformer {
namespace {

constexpr const char* kCheckpointEnding = ".checkpoint.safetensors";

// The paper's M / (C x M_i), or ones.
std::vector<float> class_weights(const LabelledTissues& data, bool balance) {
  const auto sizes = data.labels.level_sizes();
  const auto present = std::ssize(sizes) - std::ranges::count(sizes, 0);
  const auto per_class = static_cast<float>(data.labelled_count()) / static_cast<float>(present);
  std::vector<float> weights;
  weights.reserve(sizes.size());
  for (const int64_t size : sizes) {
    weights.push_back(balance && size > 0 ? per_class / static_cast<float>(size) : 1);
  }
  return weights;
}

// Computes the gradients of training steps.
class Stepper {
 public:
  Stepper(const LabelledTissues& data, Model& model, const Recipe& recipe, int64_t seed)
      : model_(model),
        recipe_(recipe),
        device_(model.weights->parameters.device()),
        sampler_(data, model, recipe, seed),
        class_weights_(to_tensor(class_weights(data, recipe.balance)).to(device_)) {}

  double operator()(int64_t step) {
    double total = 0;
    for (Batch& batch : take(step)) {
      const Tensor loss = loss_of(std::move(batch));
      loss.backward();
      total += loss.item<double>();
    }
    return total;
  }

 private:
  // Drawing costs as much as a small model's step, so all threads draw a few steps ahead.
  std::vector<Batch> take(int64_t step) {
    if (step < first_drawn_ || step >= first_drawn_ + std::ssize(drawn_)) {
      const int64_t most_tokens = model_.config.uses_ranks() ? tokens_per_pass(device_, true)
                                                             : std::numeric_limits<int64_t>::max();
      first_drawn_ = step;
      drawn_.resize(std::min<int64_t>(2L * thread_count(), recipe_.schedule.steps - step));
      parallel_each(std::ssize(drawn_),
                    [&](int64_t i) { drawn_[i] = sampler_.batches(step + i, most_tokens); });
    }
    return std::move(drawn_[step - first_drawn_]);
  }

  Tensor loss_of(Batch batch) const {
    const Network& network = model_.weights->network;
    const int64_t draws = std::ssize(batch.baselines) / std::ssize(model_.genes);
    Tensor draw_of_cell;
    if (draws > 1) draw_of_cell = to_tensor(std::move(batch.draw_of_cell));
    const Tensor embeddings =
        network.embed(network.project(std::move(batch.tokens)),
                      to_tensor(std::move(batch.baselines)).view({draws, std::ssize(model_.genes)}),
                      draw_of_cell);
    return at::cross_entropy_loss(network.classify(embeddings, std::move(batch.groups)),
                                  to_tensor(std::move(batch.labels)).to(device_), class_weights_,
                                  at::Reduction::Sum, Factor::kMissing, recipe_.label_smoothing) /
           recipe_.groups_per_step;
  }

  const Model& model_;
  const Recipe& recipe_;
  at::Device device_;
  Sampler sampler_;
  Tensor class_weights_;
  int64_t first_drawn_ = 0;
  std::vector<std::vector<Batch>> drawn_;
};

std::string fingerprint(const LabelledTissues& data, const Model& model, const Recipe& recipe,
                        const FitContext& context) {
  Checksum sum;
  sum.add(to_text({model.config, recipe, data.genes, data.labels.levels, context.seed}));
  sum.add(data.labels.codes).add(model.statistics.mean).add(model.statistics.deviation);
  for (const Tissue& tissue : data.tissues) {
    sum.add(tissue.rows).add(std::span(&tissue.neighbours->point(0), tissue.size()));
  }
  return sum.text();
}

Predictions predict_sample(const Model& model, const LabelledTissues& data, int64_t cells) {
  Predictions predictions(std::ssize(data.labels.codes));
  const auto samples = data.sample_labelled(cells, 0);
  for (size_t i = 0; i < samples.size(); ++i) {
    predictions.set(data.tissues[i], samples[i], label_cells(model, data.tissues[i], samples[i]));
  }
  return predictions;
}

// Trains new weights, and validates them if there are held-out tissues.
void train_once(const LabelledTissues& data, const LabelledTissues* held_out,
                const FitContext& context, Fit& fit) {
  Model& model = fit.model;
  const Recipe& recipe = fit.recipe;
  model.statistics = measure_genes(data);
  if (!data.queries.empty() && model.statistics.from_counts)
    model.statistics.query_gain = fit_query_gains(data, model.statistics);
  for (const Tissue& tissue : data.tissues) check_scale(model.statistics, tissue);
  if (std::ranges::count(model.statistics.selected, 1) == 0) {
    refuse("{}: no gene varies between cells. Check --layer.", data.tissues.front().name);
  }
  model.weights = std::make_shared<Weights>(
      model, Parameters(context.seed, at::Device(context.hardware.device)), context.hardware);
  Stepper stepper(data, model, recipe, context.seed);

  const bool is_final = held_out == nullptr || !recipe.refit;
  TrainingTask task{is_final ? "training" : "validating", [&](int64_t step) {
                      const Stopwatch clock;
                      const double loss = stepper(step);
                      fit.step_seconds += clock.seconds();
                      return loss;
                    }};
  // With rank tokens each validated cell costs a whole group, so their number follows the run's.
  const int64_t groups = recipe.schedule.steps * recipe.groups_per_step;
  const int64_t cells =
      model.config.uses_ranks() ? std::clamp<int64_t>(groups / 20, 16, 2000) : 2000;
  if (held_out != nullptr) {
    task.validate = [&] {
      return Confusion(data.class_count(), held_out->labels.codes,
                       predict_sample(model, *held_out, cells).labels)
          .accuracy();
    };
    task.keep_best = is_final;
  }
  Checkpointing checkpointing{.file = {},
                              .fingerprint = fingerprint(data, model, recipe, context),
                              .resume = context.options.resume,
                              .save_at_end = !is_final || context.is_fold};
  if (!context.checkpoint_folder.empty()) {
    checkpointing.file = context.checkpoint_folder / (task.name + kCheckpointEnding);
  }
  fit.history = train(model.weights->parameters, task, recipe.schedule, checkpointing);
  fit.training_cells = data.labelled_count();
  if (held_out != nullptr && fit.validation) {
    fit.validation->history = fit.history;
    fit.validation->predictions = predict_sample(
        model, *held_out, model.config.uses_ranks() ? cells : held_out->labelled_count());
  }
}

}  // namespace

Fit fit_model(const LabelledTissues& data, const FitContext& context) {
  const Stopwatch clock;
  const Preset preset = make_preset(context.options, data.labelled_count(), data.class_count());
  Fit fit;
  fit.recipe = preset.recipe;
  fit.model.config = preset.model;
  fit.model.genes = data.genes;
  fit.model.gene_aliases = data.gene_aliases;
  fit.model.classes = {{}, data.labels.levels, data.labels.integer_levels};

  if (context.options.validation > 0 && !(context.is_fold && fit.recipe.refit)) {
    const auto split = validation_split(data.tissues, data.labels, data.donors,
                                        context.options.validation, context.seed);
    if (split) {
      info("Validating on {}{}", split->name, split->within_donor ? ", within one donor" : "");
      fit.validation = {split->name, split->within_donor, Predictions(), {}};
      const LabelledTissues held_out = data.select(split->held_out);
      train_once(data.select(split->training), &held_out, context, fit);
    } else {
      warn("Nothing can be held out without losing a class, so there is no validation.");
    }
  }
  if (!fit.validation || fit.recipe.refit) train_once(data, nullptr, context, fit);
  fit.seconds = clock.seconds();
  return fit;
}

void remove_checkpoints(const Path& folder) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const Path& path : std::vector<Path>(fs::directory_iterator(folder, ignored), {})) {
    const std::string name = path.filename().string();
    if (fs::is_directory(fs::symlink_status(path))) remove_checkpoints(path);
    // The name may also be that of a checkpoint that a kill cut short.
    if (name.find(kCheckpointEnding) != std::string::npos) fs::remove(path, ignored);
  }
  fs::remove(folder, ignored);
}

}  // namespace tissueformer
