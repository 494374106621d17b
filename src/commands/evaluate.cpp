#include <algorithm>

#include "cells/baselines.h"
#include "commands/labelling_steps.h"
#include "formats/csv_output.h"
#include "runtime/error.h"
#include "stats/splits.h"

namespace tissueformer {
namespace {

constexpr size_t kMostFolds = 1000;

struct Folds {
  std::string unit;
  std::vector<Split> splits;
};

Folds choose_folds(const EvaluateOptions& options, const Dataset& dataset,
                   const LabelledTissues& data) {
  std::vector<Units> candidates;
  std::optional<int64_t> count = options.folds;
  if (!options.hold_out.empty()) {
    candidates = {{options.hold_out, dataset.factor(options.hold_out, "--hold-out")}};
  } else {
    if (data.donors) candidates.push_back({"donor", *data.donors});
    if (const auto samples = dataset.samples()) candidates.push_back({"sample", *samples});
    candidates.push_back({"section", dataset.sections()});
  }
  const auto splits_of = [&](const Units& units) {
    if (!count && units.parts.levels.size() > kMostFolds) {
      refuse("'{}' has {} values to hold out. Pool them with --folds.", units.kind,
             units.parts.levels.size());
    }
    return cross_validation(restricted_to(units.parts, data.tissues), data.labels, data.donors,
                            count, options.compute.seed);
  };
  for (const Units& units : candidates) {
    if (auto splits = splits_of(units); splits.size() > 1) return {units.kind, std::move(splits)};
  }
  const auto blocks = independent_units(data.tissues, data.labels, {}, options.compute.seed);
  if (!options.hold_out.empty() || blocks.empty()) {
    refuse(
        "{}: the labelled cells all have one value of '{}', so none can be held out. Add inputs, "
        "or "
        "choose another column with --hold-out.",
        data.tissues.front().name, candidates.back().kind);
  }
  warn(
      "There is one labelled section, so spatial blocks of it are held out. New sections will "
      "score lower.");
  count = count.value_or(5);
  return {blocks.back().kind, splits_of(blocks.back())};
}

Folds query_fold(const Dataset& dataset, const LabelledTissues& data, size_t queries) {
  const auto inputs = std::span(dataset.inputs()).last(queries);
  Split split;
  for (int64_t row = 0; row < dataset.row_count(); ++row) {
    split.held_out.push_back(row >= inputs.front().first_row);
    split.training.push_back(!split.held_out.back());
  }
  Names names;
  for (const auto& input : inputs) names.push_back(input.short_name);
  split.name = join(names, " + ");
  for (const RowMask& side : {split.training, split.held_out}) {
    if (data.select(side).labelled_count() == 0)
      refuse("Both the inputs and --query need labelled cells.");
  }
  if (data.donors) {
    const auto seen =
        restricted_to(*data.donors, select_rows(data.tissues, split.training)).level_sizes();
    for (int64_t row = inputs.front().first_row; row < dataset.row_count(); ++row) {
      split.within_donor |= seen[data.donors->codes[row]] > 0;
    }
  }
  return {"query", {split}};
}

Json metrics_row(const std::string& method, int64_t group_size, const Split& split,
                 const Confusion& confusion) {
  Json row = {{"method", method}, {"group_size", group_size}, {"fold", split.name}};
  row.update(scores_of(confusion));
  row["split"] = split.within_donor ? "within one donor" : "held out whole";
  row["penalty"] = nullptr;
  row["centred"] = nullptr;
  return row;
}

std::string to_csv(const Json& rows) {
  Names fields;
  for (const auto& [key, value] : rows.front().items()) fields.push_back(key);
  std::string text = join(fields, ",") + "\n";
  for (const Json& row : rows) {
    fields.clear();
    for (const Json& value : row) {
      fields.push_back(value.is_string()         ? csv_text(value.get<std::string>())
                       : value.is_number_float() ? csv_number(value)
                       : value.is_null()         ? ""
                                                 : to_text(value));
    }
    text += join(fields, ",") + "\n";
  }
  return text;
}

// Each method's scores, averaged over the folds.
Json mean_scores(const Json& rows, size_t folds) {
  Json means;
  for (const Json& row : rows) {
    Json& mean = means[row["method"].get<std::string>()];
    for (const char* metric : {"accuracy", "balanced_accuracy", "macro_f1"}) {
      const double before = mean.contains(metric) ? mean[metric].get<double>() : 0;
      mean[metric] = before + row[metric].get<double>() / static_cast<double>(folds);
    }
  }
  return means;
}

std::string score_table(const Json& means) {
  std::string text =
      std::format("{:<22}{:>10}{:>10}{:>10}\n", "method", "accuracy", "balanced", "macro F1");
  for (const auto& [method, mean] : means.items()) {
    text += std::format("{:<22}", method);
    for (const double score : mean) text += std::format("{:>10.4f}", score);
    text += '\n';
  }
  return text;
}

std::string verdict_of(const Json& means, const Folds& folds) {
  double baseline = 0;
  for (const auto& [method, mean] : means.items()) {
    if (method != "tissueformer") baseline = std::max<double>(baseline, mean["accuracy"]);
  }
  return std::format(
      "Mean accuracy is {:.3f}, against {:.3f} for the best linear baseline, over {} by {}{}.",
      means["tissueformer"]["accuracy"].get<double>(), baseline,
      counted(std::ssize(folds.splits), "fold"), folds.unit,
      std::ranges::any_of(folds.splits, &Split::within_donor) ? ", within one donor" : "");
}

}  // namespace

Response evaluate(const EvaluateOptions& options, const Run& run) {
  const Stopwatch clock;
  run.check_output(options.output);
  const FitContext context = prepare_fit(options);
  Dataset dataset = run.read(options.input);
  const LabelledTissues data = read_labelled(
      dataset, options, dataset.shared_genes(std::span(run.sources).last(run.query_count)));
  const Folds folds = run.query_count > 0 ? query_fold(dataset, data, run.query_count)
                                          : choose_folds(options, dataset, data);

  Json rows = Json::array();
  Json curves;
  Predictions predictions(dataset.row_count());
  {
    Progress progress("folds", std::ssize(folds.splits));
    for (const Split& split : folds.splits) {
      LabelledTissues training = data.select(split.training);
      const LabelledTissues test = data.select(split.held_out);
      if (run.query_count > 0) training.queries = test.tissues;
      FitContext own = context;
      own.checkpoint_folder /= std::to_string(&split - folds.splits.data() + 1);
      own.is_fold = true;
      const Fit fit = fit_model(training, own);
      for (const Tissue& tissue : test.tissues) {
        predictions.set(tissue, cell_range(tissue.size()), label_tissue(fit.model, tissue));
      }
      const Confusion confusion(data.class_count(), test.labels.codes, predictions.labels);
      rows.push_back(metrics_row("tissueformer", options.fit.group_size, split, confusion));
      curves["Loss"][split.name] = fit.history.loss;
      if (fit.validation) curves["Validation accuracy"][split.name] = fit.history.validation;
      for (const auto& baseline :
           score_baselines(training, test, options.fit.group_size, context.seed)) {
        rows.push_back(
            metrics_row(baseline.method, baseline.group_size, split, baseline.confusion));
        rows.back().update({{"penalty", baseline.penalty}, {"centred", baseline.centred}});
      }
      info("Held out {} {}: accuracy {:.4f}", folds.unit, split.name, confusion.accuracy());
      progress.advance();
    }
  }

  const Json means = mean_scores(rows, folds.splits.size());
  const std::string verdict = verdict_of(means, folds);
  HtmlReport report("Evaluation of " + options.label, verdict);
  report.add_scores(
      "Each held-out cell is scored against its own label. The baselines are logistic "
      "regressions, tuned by cross-validation within each fold's training cells.",
      rows);
  const Json confusion =
      add_predictions(report, dataset, data.labels.levels, predictions, data.labels,
                      "Each cell was predicted in the fold that held it out.");
  report.add_curves(curves);
  report.add_facts("How this was made", run_facts(run, context.hardware, clock.seconds()));

  PendingFolder folder(options.output);
  write_file(folder.path() / "metrics.csv", to_csv(rows));
  write_file(folder.path() / "report.html", report.render());
  folder.commit();
  remove_checkpoints(context.checkpoint_folder);
  info("{}\nWrote metrics.csv and report.html to {}", verdict, options.output);
  return {{{"metrics", rows}, {"confusion", confusion}, {"curves", curves}},
          options.run.quiet ? "" : score_table(means)};
}

}  // namespace tissueformer
