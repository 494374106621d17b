#include "tissueformer/predict.h"

#include <algorithm>

#include "commands/regions/predicted_columns.h"
#include "commands/run_facts.h"
#include "commands/task.h"
#include "data/sources/forwarded_rows.h"
#include "formats/tables/csv_output.h"
#include "regions/evaluation/comparison.h"
#include "regions/model/dataset_labelling.h"
#include "regions/model/model_folder.h"
#include "regions/model/model_inputs.h"
#include "report/palette.h"
#include "report/regions/prediction_report.h"
#include "report/regions/sample_report.h"
#include "report/regions/sample_tables.h"
#include "report/regions/track_record.h"
#include "runtime/ranks.h"
#include "samples/prediction.h"

namespace tissueformer::commands {
namespace {

OptionList list_options(PredictOptions& o) {
  const OptionList own = {
      option::positional(
          option::path("model", &o.model, "MODEL", "A folder that train or discover wrote.")),
      results_option(&o.output),
      model_samples_option(&o.input.sample),
      report_option(&o.report),
  };
  return own + input_options(o.input) + compute_options(o.compute) + run_options(o.run);
}

InputPlan prediction_input_plan(const PredictOptions& options) {
  return {.options = options.input, .model = options.model};
}

void warn_if_out_of_distribution(const regions::Predictions& predictions) {
  // A few percent are usual in a section that is like the training ones.
  constexpr double kUsualPercent = 10;
  const double percent = regions::percent_out_of_distribution(predictions).value_or(0);
  if (percent <= kUsualPercent) return;
  warn(
      "{} They are flagged, and their confidence is lowered. "
      "Train on such tissue or, for another platform, with --query.",
      report::out_of_distribution_sentence(percent));
}

PredictResults predict_for_cells(const PredictOptions& options, const Run& run,
                                 const Path& report_file) {
  const Stopwatch clock;
  const nn::Hardware hardware = nn::choose_hardware(options.compute, nn::Work::kInference);
  const regions::StoredModel stored = regions::load_model(options.model, hardware);
  const regions::Model& model = stored.model;
  const std::string& label = stored.label;
  const Names& classes = model.classes.levels;
  info("{}: a model of {}, with {} and {}", options.model, label,
       counted(std::ssize(classes), "class"), counted(std::ssize(model.genes), "gene"));
  info("{}", report::track_record_sentence(stored.training, classes));
  if (model.config.centred)
    info("The model compares each cell with its section's mean, so give it whole sections");
  Dataset dataset = run.read();
  regions::use_model_inputs(model, dataset);
  dataset.spread_over_ranks();

  const std::shared_ptr<Annotations> output = run.open_results(options.output);
  output->add_array(label + "_proba", classes);
  regions::Predictions predictions =
      regions::label_dataset(model, dataset, [&](auto rows, auto probabilities) {
        output->write_rows(label + "_proba", rows, probabilities);
      });
  gather_rows(*output);
  predictions.gather();
  if (!ranks::part()) return {};
  const int64_t labelled = dataset.require_used_rows();
  warn_if_out_of_distribution(predictions);

  PredictResults results{.label = label,
                         .classes = classes,
                         .labels = {predictions.labels, classes, model.classes.integer_levels},
                         .confidence = predictions.confidence};
  if (!model.ood_reference.empty()) results.novelty = predictions.ood_score;
  add_cell_columns(results, dataset.row_status(), *output);
  Json record = run.record;
  record["classes"] = classes;
  output->commit(
      {{"tissueformer", record}, {label + "_pred_colors", report::label_colours(classes)}});
  if (!report_file.empty()) {
    const Factor reference =
        regions::reference_labels(run.sources, label, classes, stored.lifted_labels);
    write_file(report_file, report::prediction_report(stored, dataset, predictions, reference,
                                                      run_facts(run, hardware, clock.seconds())));
  }
  info("Labelled {} in {}{}{}", counted(labelled, "cell"), duration_text(clock.seconds()),
       options.output.empty() ? "" : ", and wrote " + options.output,
       report_file.empty() ? "" : ", with the report " + report_file.string());
  return results;
}

PredictResults predict_for_samples(const PredictOptions& options, const Run& run,
                                   const Path& report_file) {
  const Stopwatch clock;
  const samples::SampleModel model = samples::load_sample_model(options.model);
  if (options.compute.device.starts_with("cuda") || options.compute.precision)
    warn("--device and --precision will change nothing: a model of samples runs on the CPU.");
  samples::SampleInputs inputs = samples::read_samples(model, run.sources, run.input);
  const std::vector<SamplePrediction> predictions = samples::predict_samples(model, inputs);
  PredictResults results = samples::spread_to_cells(model, inputs.samples, predictions);

  const Table table = report::predictions_table(model.label, results.classes, results.samples);
  if (lower_case(options.output).ends_with(".csv")) {
    formats::write_csv(options.output, table);
  } else {
    const std::shared_ptr<Annotations> output = run.open_results(options.output);
    add_sample_columns(results, inputs.samples, predictions, *output);
    Json record = run.record;
    if (!results.classes.empty()) record["classes"] = results.classes;
    record["samples"] = sample_record(results);
    output->commit({{"tissueformer", record}});
  }
  if (!report_file.empty()) {
    write_file(report_file, report::sample_prediction_report(model.label, table,
                                                             run_facts(run, {}, clock.seconds())));
  }
  const int64_t labelled = std::ranges::count_if(predictions, [](const SamplePrediction& sample) {
    return sample.cells >= samples::kFewestSampleCells;
  });
  info("Labelled {} in {}", counted(labelled, "sample"), duration_text(clock.seconds()));
  return results;
}

PredictResults run_predict(const PredictOptions& options, const Run& run) {
  run.check_results(options.output);
  const Path report_file = run.report_path(options.report, options.output);
  if (nn::model_format(options.model) != samples::kSampleModelFormat.name)
    return predict_for_cells(options, run, report_file);
  if (!go_on_alone("A model of samples")) return {};
  return predict_for_samples(options, run, report_file);
}

Response respond(const PredictOptions& /*options*/, const PredictResults& results) {
  if (results.samples.empty()) return {};
  return {.table = report::predictions_table(results.label, results.classes, results.samples)};
}

const auto& predict_task() {
  static const Task<PredictOptions, PredictResults> task(
      {.name = "predict",
       .summary = "Label new sections or samples with a model.",
       .shares_ranks = true,
       .returns = Returns::kDataFrameOrNone,
       .returns_help = "For a model of samples, a row for each. "
                       "Without ``output``, the results are added to the AnnData objects."},
      {.function = predict,
       .options = list_options,
       .plan = prediction_input_plan,
       .work = run_predict,
       .respond = respond});
  return task;
}

}  // namespace

const Verb& predict_verb() {
  return predict_task();
}

}  // namespace tissueformer::commands

namespace tissueformer {

PredictResults predict(const Inputs& inputs, const PredictOptions& options, const Caller& caller) {
  return commands::predict_task().run(inputs, options, caller);
}

}  // namespace tissueformer
