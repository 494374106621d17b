#include "regions/training/fitting.h"

#include <algorithm>
#include <array>

#include "geneformer/token_table.h"
#include "nn/passes.h"
#include "nn/trainer.h"
#include "regions/linear/self_training.h"
#include "regions/linear/tuning.h"
#include "regions/model/platform.h"
#include "regions/model/tuning.h"
#include "regions/model/weights.h"
#include "regions/training/blending.h"
#include "regions/training/training_step.h"
#include "runtime/checksum.h"
#include "runtime/console.h"
#include "stats/metrics.h"
#include "stats/splits.h"

namespace tissueformer::regions {
namespace {

// The model's shape, genes and classes, with nothing learned yet.
Fit untrained_fit(const expression::LabelledTissues& data, const FitContext& context) {
  const geneformer::EncoderConfig& encoder =
      context.encoder ? context.encoder->config : kPaperEncoder;
  const TrainingPlan plan =
      context.single_cell
          ? plan_single_cell_training(context.options, data.labelled_count(), encoder)
          : plan_training(context.options, data.labelled_count(), data.class_count(), encoder);
  Fit fit{.model = {.config = plan.model,
                    .genes = data.genes,
                    .gene_aliases = data.gene_aliases,
                    .classes = {{}, data.labels.levels, data.labels.integer_levels}},
          .recipe = plan.recipe};
  if (context.encoder) {
    const geneformer::Vocabulary& vocabulary = context.encoder->vocabulary;
    for (const std::string& gene : data.genes)
      fit.model.dictionary_medians.push_back(vocabulary.medians[vocabulary.place_of(gene)]);
  }
  return fit;
}

// Measures what puts cells on the training scale. Only a final model is fitted to the queries.
void measure_inputs(const expression::LabelledTissues& data, bool is_final, Fit& fit) {
  Model& model = fit.model;
  model.statistics = fit.recipe.linear_weight > 0
                         ? expression::measure_genes(data, tuning::kMostDifferingGenes)
                         : expression::measure_genes(data);
  expression::measure_covariates(data.tissues, model.config.covariates);
  if (is_final && !data.queries.empty() && model.statistics.from_counts) {
    model.statistics.query_gain = fit_query_gains(data, model.statistics);
  }
  for (const Tissue& tissue : data.tissues) expression::check_scale(model.statistics, tissue);
}

// Fits the linear path, if the recipe has one, and gives the network its settings and genes.
std::optional<LinearPath> choose_by_linear_path(const expression::LabelledTissues& data,
                                                const FitContext& context, Fit& fit) {
  if (fit.recipe.linear_weight == 0) return {};
  Model& model = fit.model;
  LinearPath linear = fit_linear_path(data, model.statistics,
                                      {.group_size = context.options.group_size,
                                       .balance = fit.recipe.balance,
                                       .self_trained = fit.self_trained,
                                       .seed = context.seed});
  model.config.groups.size = linear.group_size;
  model.config.centred = linear.centred;
  for (const int32_t gene : linear.genes) model.statistics.selected[gene] = 1;
  return linear;
}

std::shared_ptr<Weights> starting_weights(const Model& model, const FitContext& context) {
  nn::TensorMap pretrained;
  if (context.encoder && !context.from_scratch)
    pretrained = geneformer::weights_for_genes(*context.encoder, model.genes, context.seed);
  nn::Parameters parameters(context.seed, at::Device(context.hardware.device),
                            std::move(pretrained));
  return std::make_shared<Weights>(model, std::move(parameters), context.hardware);
}

// Names the data and options of a fit, so that only its own checkpoint is resumed.
std::string fingerprint(const expression::LabelledTissues& data, const Fit& fit,
                        const FitContext& context) {
  const Model& model = fit.model;
  StoredCrc32 sum;
  sum.add(to_text({model.config, fit.recipe, data.genes, data.labels.levels, context.seed}));
  sum.add(data.labels.codes).add(model.statistics.mean).add(model.statistics.deviation);
  for (const Tissue& tissue : data.tissues) {
    sum.add(tissue.rows).add(std::span(&tissue.neighbours->point(0), tissue.size()));
  }
  if (context.encoder) sum.add(context.encoder->checksum).add(std::array{context.from_scratch});
  return sum.text();
}

constexpr const char* kValidating = "validating";
constexpr const char* kTraining = "training";
constexpr const char* kSelfTraining = "self-training";

// Empty if there are no checkpoints.
Path checkpoint_named(const FitContext& context, const char* name) {
  if (context.checkpoint_folder.empty()) return {};
  return nn::checkpoint_file(context.checkpoint_folder, name);
}

// A run that began on the given labels alone is finished on them.
bool resumes_on_given_labels(const FitContext& context) {
  return context.options.resume &&
         (std::filesystem::exists(checkpoint_named(context, kValidating)) ||
          std::filesystem::exists(checkpoint_named(context, kTraining)));
}

// A checkpoint of a network that was trained alone is finished as it was begun.
void follow_checkpoint(const expression::LabelledTissues& data, const FitContext& context,
                       const Path& file, bool is_final, Fit& fit) {
  Fit alone{.model = fit.model, .recipe = fit.recipe};
  alone.recipe.linear_weight = 0;
  alone.recipe.weight_donors = false;
  if (nn::checkpoint_fingerprint(file) != fingerprint(data, alone, context)) return;
  fit.recipe = alone.recipe;
  measure_inputs(data, is_final, fit);
}

// With rank tokens each validated cell costs a whole group, so their number follows the run's.
int64_t cells_per_validation(const Fit& fit) {
  constexpr int64_t kMost = 2000;
  if (!fit.model.config.uses_ranks()) return kMost / 2;
  const int64_t groups = fit.recipe.schedule.steps * fit.recipe.groups_per_step;
  return std::clamp<int64_t>(groups / 20, 16, kMost);
}

// Trains new weights. If `watched` is not null, its accuracy is followed, and a final model keeps
// the weights that did best on it. The linear path is returned apart.
std::optional<LinearPath> train_weights(const expression::LabelledTissues& data,
                                        const expression::LabelledTissues* watched,
                                        const FitContext& context, Fit& fit) {
  Model& model = fit.model;
  const bool is_final = watched == nullptr || !fit.recipe.refit;
  const char* name = is_final ? kTraining : kValidating;
  const Path file = checkpoint_named(context, fit.self_trained ? kSelfTraining : name);
  measure_inputs(data, is_final, fit);
  if (context.options.resume && fit.recipe.weight_donors)
    follow_checkpoint(data, context, file, is_final, fit);
  std::optional<LinearPath> linear = choose_by_linear_path(data, context, fit);
  model.weights = starting_weights(model, context);
  const at::Device device = model.weights->parameters.device();
  TrainingStep step(data, model, fit.recipe, context.seed,
                    nn::tokens_per_pass(device, nn::Work::kTraining));
  model.profiles = step.batch_effects().profiles;

  nn::TrainingTask task{name, std::ref(step)};
  if (watched != nullptr) {
    task.validate = [&] { return sample_accuracy(model, *watched, cells_per_validation(fit)); };
    task.keep_best = is_final;
  }
  const nn::Checkpointing checkpointing{.file = file,
                                        .fingerprint = fingerprint(data, fit, context),
                                        .resume = context.options.resume,
                                        .save_at_end = !is_final || context.is_fold};
  fit.history = nn::train(model.weights->parameters, task, fit.recipe.schedule, checkpointing);
  fit.training_cells = data.labelled_count();
  return linear;
}

// The share of the predicted cells that have the commonest label of training.
double chance_accuracy(const expression::LabelledTissues& training, const Factor& held_out,
                       const Predictions& predictions) {
  std::vector<int32_t> answers = predictions.labels;
  std::ranges::replace_if(
      answers, [](int32_t label) { return label >= 0; }, training.commonest_label());
  return stats::Confusion(training.class_count(), held_out.codes, answers).accuracy();
}

// The predictions are those of the usual blend, so the held-out cells have not steered them.
void validate_blend(const Fit& fit, const LinearPath& linear, const nn::Hardware& hardware,
                    const expression::LabelledTissues& held_out, int64_t cells,
                    Validation& validation) {
  constexpr double kLinearAlone = 0.9999;
  Model network = fit.model;
  network.temperature = choose_temperature(fit.recipe.label_smoothing, {});
  const double usual = fit.recipe.linear_weight;
  validate_linear_path(network, with_linear_path(network, linear, kLinearAlone, hardware), usual,
                       held_out, cells, validation);
  validation.predictions =
      predict_sample(with_linear_path(network, linear, usual, hardware), held_out, cells);
}

// Trains without a share of the cells, and validates on those. Nothing if none can be spared.
std::optional<Validation> train_and_validate(const expression::LabelledTissues& data,
                                             const FitContext& context, Fit& fit) {
  const auto split = stats::validation_split(data.tissues, data.labels, data.donors,
                                             context.options.validation, context.seed);
  if (!split) {
    warn("Nothing can be held out without losing a class, so there is no validation.");
    return {};
  }
  info("Validating on {}{}", split->name, split->within_donor ? ", within one donor" : "");
  const expression::LabelledTissues held_out = data.select(split->held_out);
  // A model that will be refitted chooses no checkpoint, so all held-out cells can judge it.
  const ValidationHalves halves =
      fit.recipe.refit ? ValidationHalves{held_out, held_out} : halve_labels(held_out);
  const expression::LabelledTissues training = data.select(split->training);
  const std::optional<LinearPath> linear = train_weights(training, &halves.choosing, context, fit);

  Validation validation{.held_out = split->name,
                        .within_donor = split->within_donor,
                        .predictions = Predictions(),
                        .history = fit.history};
  constexpr int64_t kMostValidatedCells = 20'000;
  const int64_t cells =
      fit.model.config.uses_ranks() ? cells_per_validation(fit) : kMostValidatedCells;
  validate_model(fit.model, halves.judging, cells, validation);
  if (linear) validate_blend(fit, *linear, context.hardware, halves.judging, cells, validation);
  validation.chance_accuracy =
      chance_accuracy(training, halves.judging.labels, validation.predictions);
  return validation;
}

// Validates and trains, and calibrates the blend of both paths.
void train_model(const expression::LabelledTissues& data, const FitContext& context, Fit& fit) {
  if (context.options.validation > 0 && !fit.self_trained)
    fit.validation = train_and_validate(data, context, fit);
  std::optional<LinearPath> linear;
  if (!fit.validation || fit.recipe.refit) linear = train_weights(data, nullptr, context, fit);
  Model& model = fit.model;
  model.temperature = choose_temperature(fit.recipe.label_smoothing, fit.validation);
  if (linear) {
    fit.linear_weight = fit.recipe.linear_weight;
    if (fit.validation) fit.linear_weight = fit.validation->linear_weight.value_or(0);
    model = with_linear_path(model, *linear, fit.linear_weight, context.hardware);
  }
  if (fit.self_trained) model.temperature *= tuning::kSelfTrainedTemperature;
  model.ood_reference = sample_ood_reference(data, model.statistics, model.config);
}

}  // namespace

Fit fit_model(const expression::LabelledTissues& data, const FitContext& context) {
  const Stopwatch clock;
  Fit fit = untrained_fit(data, context);
  std::optional<Factor> provisional;
  if (fit.recipe.linear_weight > 0 && has_sparse_labels(data) && !resumes_on_given_labels(context))
    provisional = self_trained_labels(data, fit.model.config.groups.size, context.seed);
  fit.self_trained = provisional.has_value();
  if (provisional) {
    info(
        "Few cells have labels, so the model also learns from the others. "
        "Labels this few or this close together give no fair validation");
    expression::LabelledTissues extended = data;
    extended.labels = std::move(*provisional);
    train_model(extended, context, fit);
    fit.training_cells = data.labelled_count();
  } else {
    train_model(data, context, fit);
  }
  fit.model.known_labels = keep_known_labels(data);
  fit.seconds = clock.seconds();
  return fit;
}

}  // namespace tissueformer::regions
