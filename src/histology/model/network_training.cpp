#include "histology/model/network_training.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "nn/trainer.h"
#include "runtime/enum_names.h"
#include "runtime/random.h"

namespace tissueformer::histology {
namespace {

constexpr int64_t kWindowPatches = 512;
constexpr double kCorrelationWeight = 0.5;

// These were tuned on HER2ST and the olfactory bulb. A few slides need heavy weight decay, and
// noise on their standardised inputs.
struct NetworkRecipe {
  int64_t neighbours;
  double weight_decay;
  double noise;
};
// Beyond this many spots, both fade as 1 / sqrt(spots).
constexpr double kSpotsAtFullRegularisation = 1500;

NetworkRecipe recipe_for(NetworkInputs kind) {
  if (kind == NetworkInputs::kColours) return {.neighbours = 20, .weight_decay = 3, .noise = 0.5};
  return {.neighbours = 12, .weight_decay = 5, .noise = 2.5};
}

// The patches nearest to a random one that is scored.
Rows draw_window(const TrainingExample& example, Random& random) {
  const auto& centres = example.slide->centres;
  Rows window = row_range(std::ssize(centres));
  if (std::ssize(window) <= kWindowPatches) return window;
  const Point centre =
      centres[example.scored[random.below(example.scored.numel())].item<int64_t>()];
  std::ranges::nth_element(window, window.begin() + kWindowPatches, {},
                           [&](int64_t patch) { return squared_distance(centres[patch], centre); });
  window.resize(kWindowPatches);
  return window;
}

// Adds uniform noise of this standard deviation.
void add_noise(const Tensor& values, double deviation, Random& random) {
  auto generator = at::detail::createCPUGenerator(random.bits());
  values.add_(at::empty(values.sizes()).uniform_(-1, 1, generator),
              std::numbers::sqrt3 * deviation);
}

// Each target's loss on a random window. `inputs` are the network's for the whole slide.
Tensor window_losses(const SlideNetwork& model, const NetworkPlan& plan,
                     const TrainingExample& example, const Tensor& inputs, double noise,
                     Random& random) {
  const at::Device device = model.parameters.device();
  const Rows window = draw_window(example, random);
  const Tensor rows = nn::to_tensor(window);
  const Tensor noisy = inputs.index_select(0, rows);
  add_noise(noisy, noise, random);
  const PatchGraph graph(select_points(example.slide->centres, window), model.config.neighbours);
  const Tensor outputs = model.network(noisy.to(device), graph).values;

  const Tensor scored = example.is_scored.index_select(0, rows).nonzero().flatten();
  const Tensor truth = example.targets.index_select(0, rows.index_select(0, scored)).to(device);
  const Tensor own = outputs.index_select(0, scored.to(device));
  const Tensor predicted = add_means(own - own.mean(0), truth.mean(0), plan.not_negative);
  const Tensor correlations = column_correlations(predicted, truth, 0.01);
  return (predicted - truth).square().mean(0) + kCorrelationWeight * (1 - correlations);
}

// Features and colours have different units, so each kind has its own floor.
Tensor input_scales(Examples examples, NetworkInputs kind) {
  std::vector<Tensor> scales;
  if (kind == NetworkInputs::kFeatures)
    scales.push_back(pooled_deviation(examples, &TrainingExample::features));
  if (examples.front().slide->has_colours()) {
    scales.push_back(pooled_deviation(examples, [](const TrainingExample& each) {
      return raw_inputs(*each.slide, NetworkInputs::kColours);
    }));
  }
  return at::cat(scales);
}

std::shared_ptr<SlideNetwork> untrained_network(Examples examples, const NetworkPlan& plan,
                                                NetworkInputs kind) {
  const SlideFitSettings& settings = plan.settings;
  const FloatMatrix& sketches = plan.targets.sketches;
  const auto inputs = [&](const TrainingExample& each) { return raw_inputs(*each.slide, kind); };
  const Tensor means = mean_over_donors(examples, inputs);
  const PathwayConfig config{.features = means.size(0),
                             .tokens = sketches.rows(),
                             .others = plan.targets.values.cols() - sketches.rows(),
                             .width = PathwayTargets::kSketchWidth,
                             .neighbours = recipe_for(kind).neighbours,
                             .flows = flows_named(settings.options.flows)};
  nn::TensorMap start;
  if (settings.options.token_start == TokenStart::kSets)
    start["tokens"] = nn::matrix_to_tensor(sketches);
  auto network = std::make_shared<SlideNetwork>(
      nn::Parameters(settings.seed, at::Device(settings.hardware.device), start), config, kind);
  network->input_means = means;
  network->input_scales = input_scales(examples, kind);
  network->output_means = at::zeros({plan.targets.values.cols()});
  return network;
}

nn::Checkpointing checkpointing_of(const SlideNetwork& network, const NetworkPlan& plan,
                                   const nn::Schedule& schedule, int64_t fold) {
  Json fingerprint;
  fingerprint["features"] = plan.recipe.identity();
  fingerprint["targets"] = plan.targets.identity();
  fingerprint["network"] = config_to_json(network.config);
  fingerprint["schedule"] = schedule;
  fingerprint["--token-start"] = name_of(plan.settings.options.token_start);
  fingerprint["--seed"] = plan.settings.seed;
  fingerprint["the data"] = plan.data_crc;
  nn::Checkpointing own = plan.checkpointing;
  own.fingerprint = to_text(fingerprint);
  own.save_at_end = true;
  if (!own.file.empty() && (fold > 0 || network.inputs != NetworkInputs::kFeatures)) {
    own.file.replace_filename(
        fmt::format("{}-{}-{}", name_of(network.inputs), fold, own.file.filename().string()));
  }
  return own;
}

// Adds one more network to `trained`.
void train_network(Examples examples, const NetworkPlan& plan, NetworkInputs kind, int64_t fold,
                   TrainedNetworks& trained) {
  const std::shared_ptr<SlideNetwork> network = untrained_network(examples, plan, kind);
  std::vector<Tensor> inputs;
  std::vector<int64_t> spot_ends;
  int64_t spots = 0;
  for (const TrainingExample& example : examples) {
    inputs.push_back(network->standardised_inputs(*example.slide));
    spots += example.scored.numel();
    spot_ends.push_back(spots);
  }

  const PathwayFitOptions& options = plan.settings.options;
  const auto size = static_cast<double>(spots);
  const double regularisation = std::min(1.0, std::sqrt(kSpotsAtFullRegularisation / size));
  const double noise = regularisation * recipe_for(kind).noise;
  const int64_t usual_steps = std::clamp<int64_t>(std::lround(8 * std::sqrt(size)), 200, 20'000);
  const nn::Schedule schedule{.steps = options.steps.value_or(usual_steps),
                              .learning_rate = options.learning_rate,
                              .weight_decay = recipe_for(kind).weight_decay * regularisation,
                              .largest_gradient = 1};
  const Eigen::VectorXf& weights = plan.targets.weights;
  const Tensor target_weights =
      nn::matrix_to_tensor(weights).flatten().to(network->parameters.device()) / weights.sum();
  const auto training_step = [&](int64_t number) {
    Random random({plan.settings.seed, number});
    const auto slide = std::ranges::upper_bound(spot_ends, random.below(spots)) - spot_ends.begin();
    const Tensor losses =
        window_losses(*network, plan, examples[slide], inputs[slide], noise, random);
    const Tensor loss = (losses * target_weights).sum();
    loss.backward();
    return loss.item<double>();
  };
  const std::string name =
      fmt::format("{} on {}", fold > 0 ? "validating" : "training", name_of(kind));
  nn::History history = nn::train(network->parameters, {name, training_step}, schedule,
                                  checkpointing_of(*network, plan, schedule, fold));
  if (trained.networks.empty())
    trained = {.networks = {}, .steps = schedule.steps, .history = std::move(history)};

  // Only the final networks' levels are used.
  if (fold == 0) {
    network->output_means = mean_over_donors(examples, [&](const TrainingExample& each) {
      return each.of_scored(network->departures(*each.slide).values);
    });
  }
  trained.networks.push_back(network);
}

}  // namespace

TrainedNetworks train_networks(Examples examples, const NetworkPlan& plan, int64_t fold) {
  TrainedNetworks trained;
  train_network(examples, plan, NetworkInputs::kFeatures, fold, trained);
  if (examples.front().slide->has_colours())
    train_network(examples, plan, NetworkInputs::kColours, fold, trained);
  return trained;
}

Tensor column_correlations(const Tensor& first, const Tensor& second, double floor) {
  const Tensor a = first - first.mean(0);
  const Tensor b = second - second.mean(0);
  return (a * b).mean(0) / ((a.square().mean(0) + floor) * (b.square().mean(0) + floor)).sqrt();
}

}  // namespace tissueformer::histology
