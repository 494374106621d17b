#include "cells/model_folder.h"
#include "commands/labelling_steps.h"
#include "formats/csv_output.h"
#include "formats/h5ad_output.h"
#include "report/palette.h"
#include "runtime/error.h"

namespace tissueformer {
namespace {

// Empty if no report is wanted.
Path report_path(const PredictOptions& options, const Run& run) {
  if (options.report.empty() || options.report == "false") return {};
  if (options.report == "true" && options.output.empty()) {
    refuse("Without an output file, the report needs a name, such as report.html.");
  }
  Path path = options.report == "true" ? Path(options.output).replace_extension(".html")
                                       : Path(options.report);
  run.output_format(path, {"html"});
  const PendingFile probe(path);
  return path;
}

// The inputs' own values of the model's label, where they have them.
Factor reference_labels(const Sources& sources, const std::string& label) {
  std::vector<Factor> parts;
  for (const auto& source : sources) {
    const std::string key = match_key(source->obs_keys(), label);
    parts.push_back(
        to_factor(key.empty() ? missing_column(source->row_count()) : source->obs(key)));
  }
  return concatenate(parts);
}

std::string render_report(const StoredModel& stored, const Dataset& dataset,
                          const Predictions& predictions, const Run& run, const Json& facts) {
  constexpr size_t kMostReferenceLabels = 2000;
  Factor reference = reference_labels(run.sources, stored.label);
  if (reference.levels.size() > kMostReferenceLabels)
    reference = to_factor(missing_column(dataset.row_count()));
  const Names& classes = stored.model.classes.levels;
  int64_t labelled = 0;
  int64_t compared = 0;
  double agreeing = 0;
  for (int64_t row = 0; row < dataset.row_count(); ++row) {
    const int32_t predicted = predictions.labels[row];
    labelled += predicted >= 0 ? 1 : 0;
    if (predicted < 0 || reference.codes[row] < 0) continue;
    ++compared;
    agreeing += classes[predicted] == reference.levels[reference.codes[row]] ? 1 : 0;
  }
  std::string lead = std::format("{} of {} were labelled.", with_commas(labelled),
                                 counted(dataset.row_count(), "cell"));
  if (compared > 0) {
    lead += std::format(" The prediction agrees with the inputs' own labels on {:.1f}% of {}.",
                        100 * agreeing / static_cast<double>(compared), counted(compared, "cell"));
  }
  HtmlReport report("Prediction of " + stored.label, lead);
  add_predictions(report, dataset, classes, predictions, reference, "");
  report.add_facts("How this was made", facts);
  return report.render();
}

}  // namespace

Response predict(const PredictOptions& options, const Run& run) {
  const Stopwatch clock;
  if (options.output.empty() && run.in_place == nullptr) {
    refuse("--output FILE is required: an .h5ad or .csv file to write.");
  }
  const std::string format =
      options.output.empty() ? "" : run.output_format(options.output, {"h5ad", "csv"});
  const Path report = report_path(options, run);
  const Hardware hardware = choose_hardware(options.compute.device, options.compute.precision);
  const StoredModel stored = load_model(options.model, hardware);
  const Model& model = stored.model;
  const Names& classes = model.classes.levels;
  info("{}: a model of {}, with {} and {}", options.model, stored.label,
       counted(std::ssize(classes), "class"), counted(std::ssize(model.genes), "gene"));

  Dataset dataset = run.read(options.input);
  dataset.use_genes({model.genes, model.gene_aliases}, "the model's");
  require_scale(dataset, model.statistics.from_counts,
                model.statistics.from_counts ? "a model of counts" : "a model of scaled values");

  const auto file = format == "h5ad"  ? create_h5ad(options.output, run.sources)
                    : format == "csv" ? create_csv(options.output, run.sources)
                                      : nullptr;
  Annotations& output = file ? *file : *run.in_place;
  output.add_array(stored.label + "_proba", classes);
  Predictions predictions(dataset.row_count());
  {
    Progress progress("cells", dataset.row_count());
    dataset.for_each_tissue([&](const Tissue& tissue) {
      const Labelling labelling = label_tissue(model, tissue);
      predictions.set(tissue, cell_range(tissue.size()), labelling);
      output.write_rows(stored.label + "_proba", tissue.rows, labelling.probabilities);
      progress.advance(tissue.size());
    });
  }
  dataset.report_unused_rows();
  const int64_t labelled =
      dataset.row_count() - std::ranges::count(predictions.labels, Factor::kMissing);
  if (labelled == 0)
    refuse("{}: no cell has any counts. Check --layer.", run.sources.front()->name());

  output.add_column(stored.label + "_pred",
                    to_column({predictions.labels, classes, model.classes.integer_levels}));
  output.add_column(stored.label + "_confidence",
                    {Column::Reals(predictions.confidence.begin(), predictions.confidence.end())});
  output.add_column(stored.label + "_status", to_column(dataset.row_status()));
  Json record = run.record;
  record["classes"] = classes;
  output.commit(
      {{"tissueformer", record}, {stored.label + "_pred_colors", label_colours(classes)}});
  if (!report.empty()) {
    write_file(report, render_report(stored, dataset, predictions, run,
                                     run_facts(run, hardware, clock.seconds())));
  }
  info("Labelled {} in {}{}{}", counted(labelled, "cell"), duration_text(clock.seconds()),
       file ? ", and wrote " + options.output : "",
       report.empty() ? "" : ", with the report " + report.string());
  return {};
}

}  // namespace tissueformer
