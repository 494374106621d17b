#include "regions/evaluation/experiment.h"

#include <algorithm>
#include <cmath>

#include "regions/evaluation/baselines.h"
#include "regions/evaluation/classical.h"
#include "regions/evaluation/fit_summary.h"
#include "runtime/console.h"
#include "runtime/enum_names.h"

namespace tissueformer::regions {
namespace {

// A limit on the training cells; unset for all.
using CellLimit = std::optional<int64_t>;

constexpr double kRandomValidationShare = 0.1;
constexpr int64_t kAlwaysWellSampled = 1000;
constexpr double kUsualGroupSize = 32;

// A random `limit` of the labelled cells, as if no others had been measured.
expression::LabelledTissues subsample(const expression::LabelledTissues& data, CellLimit limit,
                                      int64_t seed) {
  if (!limit || *limit >= data.labelled_count()) return data;
  RowMask kept(data.labels.codes.size());
  const auto samples = data.sample_labelled(*limit, seed);
  for (size_t s = 0; s < samples.size(); ++s) {
    for (const int32_t cell : samples[s]) kept[data.tissues[s].rows[cell]] = true;
  }
  return data.select(kept);
}

std::vector<expression::Targets> sample_targets(const expression::LabelledTissues& data,
                                                int64_t most, int64_t seed) {
  std::vector<expression::Targets> targets;
  const auto samples = data.sample_labelled(most, seed);
  for (size_t s = 0; s < samples.size(); ++s) {
    if (samples[s].empty()) continue;
    // In spatial order, a cell finds most of its neighbours in the cache.
    std::vector<int32_t> cells;
    for (const int32_t cell : data.tissues[s].neighbours->spatial_order()) {
      if (std::ranges::binary_search(samples[s], cell)) cells.push_back(cell);
    }
    targets.push_back({&data.tissues[s], std::move(cells)});
  }
  return targets;
}

// With random validation, this also removes the labels of the training cells that it chooses.
ScoredCells choose_scored_cells(const expression::LabelledTissues& test,
                                expression::LabelledTissues& training,
                                const ExperimentOptions& options, int64_t seed) {
  const int64_t most = options.scored_cells.value_or(INT32_MAX);
  ScoredCells scored{.targets = sample_targets(test, most, seed)};
  scored.held_out_sections = scored.targets.size();
  if (!options.random_validation) return scored;
  const auto count =
      static_cast<int64_t>(kRandomValidationShare * static_cast<double>(training.labelled_count()));
  for (expression::Targets& hidden : sample_targets(training, std::min(count, most), seed + 1)) {
    for (const int32_t cell : hidden.cells)
      training.labels.codes[hidden.tissue->rows[cell]] = Factor::kMissing;
    scored.targets.push_back(std::move(hidden));
  }
  return scored;
}

std::vector<bool> well_sampled_labels(const expression::LabelledTissues& training,
                                      const ExperimentOptions& options) {
  const int64_t half_mean = training.labelled_count() / training.class_count() / 2;
  const int64_t enough = options.well_sampled.value_or(std::min(kAlwaysWellSampled, half_mean));
  std::vector<bool> flags;
  for (const int64_t size : training.labels.level_sizes()) flags.push_back(size >= enough);
  return flags;
}

struct FoldData {
  // From 1.
  int64_t number = 0;
  std::string name;
  DonorSeparation separation = DonorSeparation::kHeldOutWhole;
  expression::LabelledTissues training;
  expression::LabelledTissues test;
};

FoldData fold_data(const expression::LabelledTissues& data, const ExperimentPlan& plan,
                   int64_t index) {
  const stats::Split& split = plan.folds.splits[index];
  FoldData fold{.number = index + 1,
                .name = split.name,
                .training = data.select(split.training),
                .test = data.select(split.held_out)};
  if (split.within_donor) {
    fold.separation = DonorSeparation::kWithinDonor;
  } else if (!plan.donors_known) {
    fold.separation = DonorSeparation::kDonorsUnknown;
  }
  if (plan.folds.holds_out_query) fold.training.queries = fold.test.tissues;
  return fold;
}

// Runs the methods in one fold at one number of training cells, and appends their trials to the
// experiment's last fold.
class FoldRunner {
 public:
  FoldRunner(const ExperimentPlan& plan, const Factor& truth, const FoldData& fold, CellLimit limit,
             Experiment& experiment)
      : plan_(plan),
        fold_(fold),
        limit_(limit),
        experiment_(experiment),
        training_(subsample(fold.training, limit, plan.context.seed)),
        cells_(choose_scored_cells(fold.test, training_, plan.options, plan.context.seed)),
        scorer_(truth, plan.cell_types, cells_, well_sampled_labels(training_, plan.options)) {}

  // Methods that see groups run at each size, and the others once.
  void run(std::span<const Baseline> baselines) {
    const std::vector<int64_t>& given = plan_.options.group_sizes;
    std::vector<std::optional<int64_t>> sizes(given.begin(), given.end());
    if (sizes.empty()) sizes.emplace_back();
    for (const std::optional<int64_t> asked : sizes) {
      const int64_t size = run_network(CellMethod::kTissueformer, asked, plan_.context);
      std::vector<Baseline> classical;
      for (const Baseline& baseline : baselines) {
        if (baseline.is_network()) {
          if (baseline.sees_groups()) run_network_baseline(baseline, size);
        } else if (baseline.sees_groups() || asked == sizes.front()) {
          classical.push_back(baseline);
        }
      }
      run_classical_baselines(classical, size);
    }
    for (const Baseline& baseline : baselines) {
      if (baseline.is_network() && !baseline.sees_groups()) run_network_baseline(baseline, 1);
    }
    run_chance();
  }

 private:
  int64_t row_count() const { return std::ssize(training_.labels.codes); }

  // A method that sees no groups has no size.
  Trial& add_trial(CellMethod method, std::optional<int64_t> group_size,
                   std::span<const int32_t> predicted) {
    Trial trial = scorer_.score(predicted, group_size.value_or(1));
    trial.method = method;
    trial.sees_groups = group_size.has_value();
    trial.cell_limit = limit_;
    trial.fold = fold_.name;
    trial.separation = fold_.separation;
    trial.training_cells = training_.labelled_count();
    return experiment_.trials.back().emplace_back(std::move(trial));
  }

  // Returns the size of its groups.
  int64_t run_network(CellMethod method, std::optional<int64_t> size, FitContext context) {
    const bool is_main = method == CellMethod::kTissueformer &&
                         size == experiment_.main_group_size &&
                         limit_ == experiment_.main_cell_limit;
    context.is_fold = true;
    context.options.group_size = size;
    context.checkpoint_folder /= is_main ? std::to_string(fold_.number)
                                         : fmt::format("{}-{}-{}-{}", fold_.number, name_of(method),
                                                       size.value_or(0), limit_.value_or(0));
    const Fit fit = fit_model(training_, context);
    Predictions predictions(row_count());
    for (const auto& [tissue, cells] : cells_.targets) {
      expression::check_scale(fit.model.statistics, *tissue);
      predictions.set(*tissue, cells, label_cells(fit.model, *tissue, cells));
    }
    const int64_t used = fit.model.config.groups.size;
    Trial& trial = add_trial(method, context.single_cell ? std::nullopt : std::optional(used),
                             predictions.labels);
    trial.calibration_error = scorer_.calibration_error(predictions);
    if (is_main) keep_details(fit, predictions);
    return used;
  }

  void keep_details(const Fit& fit, const Predictions& predictions) {
    Predictions& kept = experiment_.predictions;
    for (const auto& [tissue, cells] : cells_.held_out()) {
      for (const int32_t cell : cells) {
        const int64_t row = tissue->rows[cell];
        kept.labels[row] = predictions.labels[row];
        kept.confidence[row] = predictions.confidence[row];
        kept.ood_score[row] = predictions.ood_score[row];
      }
    }
    experiment_.curves.loss.push_back(named_curve(fold_.name, fit.history.loss));
    if (fit.validation) {
      experiment_.curves.validation_accuracy.push_back(
          named_curve(fold_.name, fit.history.validation));
    }
  }

  void run_network_baseline(const Baseline& baseline, int64_t size) {
    FitContext context = plan_.context;
    context.from_scratch = baseline.learner == Learner::kUntrainedNetwork;
    context.single_cell = !baseline.sees_groups();
    run_network(baseline.method, size, std::move(context));
  }

  void run_classical_baselines(const std::vector<Baseline>& baselines, int64_t size) {
    const std::vector<ClassicalResult> results =
        run_classical(training_, cells_.targets,
                      {.baselines = baselines,
                       .group_size = size,
                       .most_cells = plan_.options.baseline_cells,
                       .balance = plan_.context.options.balance,
                       .seed = plan_.context.seed,
                       .cell_types = &plan_.cell_types});
    for (size_t b = 0; b < results.size(); ++b) {
      const auto own_size = baselines[b].sees_groups() ? std::optional(size) : std::nullopt;
      Trial& trial = add_trial(baselines[b].method, own_size, results[b].labels);
      trial.tuned = results[b].tuned;
      trial.training_cells = results[b].training_cells;
    }
  }

  void run_chance() {
    add_trial(CellMethod::kChance, std::nullopt,
              std::vector(row_count(), training_.commonest_label()));
  }

  const ExperimentPlan& plan_;
  const FoldData& fold_;
  CellLimit limit_;
  Experiment& experiment_;
  expression::LabelledTissues training_;
  ScoredCells cells_;
  TrialScorer scorer_;
};

}  // namespace

Experiment run_experiment(const expression::LabelledTissues& data, const ExperimentPlan& plan) {
  const ExperimentOptions& options = plan.options;
  const std::vector<Baseline> baselines = choose_baselines(
      options.baselines, !plan.cell_types.levels.empty(), plan.context.encoder != nullptr);
  std::vector<CellLimit> limits(options.training_cells.begin(), options.training_cells.end());
  if (limits.empty()) limits.emplace_back();
  const auto distance_from_usual = [](int64_t size) {
    return std::abs(std::log(static_cast<double>(size) / kUsualGroupSize));
  };
  Experiment experiment{.unit = plan.folds.unit,
                        .classes = data.labels.levels,
                        .cell_types = plan.cell_types.levels,
                        .main_cell_limit = std::ranges::max(limits),
                        .predictions = Predictions(std::ssize(data.labels.codes))};
  if (!options.group_sizes.empty())
    experiment.main_group_size = std::ranges::min(options.group_sizes, {}, distance_from_usual);

  Progress progress("folds", std::ssize(plan.folds.splits));
  for (int64_t index = 0; index < std::ssize(plan.folds.splits); ++index) {
    const FoldData fold = fold_data(data, plan, index);
    experiment.trials.emplace_back();
    for (const CellLimit limit : limits)
      FoldRunner(plan, data.labels, fold, limit, experiment).run(baselines);
    for (const Trial& trial : experiment.trials.back()) {
      if (trial.method != CellMethod::kTissueformer) continue;
      info("Held out {} {}: accuracy {:.4f}, with groups of {} and {}", plan.folds.unit, fold.name,
           trial.accuracy, trial.group_size, counted(trial.training_cells, "training cell"));
    }
    progress.advance();
  }
  return experiment;
}

}  // namespace tissueformer::regions
