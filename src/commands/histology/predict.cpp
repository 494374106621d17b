#include "commands/histology/histology_options.h"
#include "commands/histology/slide_results.h"
#include "commands/run_facts.h"
#include "commands/spots/spot_options.h"
#include "commands/task.h"
#include "data/table_json.h"
#include "formats/tables/csv_output.h"
#include "histology/model/cohort_prediction.h"
#include "histology/model/target_records.h"
#include "report/histology/histology_reports.h"
#include "report/histology/qupath_tiles.h"
#include "tissueformer/histology_predict.h"

namespace tissueformer::commands {
namespace {

OptionList list_options(HistologyPredictOptions& o) {
  const OptionList own = {
      option::positional(
          option::path("model", &o.model, "MODEL", "A folder that histology train wrote.")),
      report_option(&o.report),
      results_option(&o.output),
      option::number("stride_um", &o.stride_um, 4, 4000,
                     "Predict over the whole tissue, at steps of this many microns, in place of "
                     "any spots. Half the step takes four times as long."),
      option::list("qupath", &o.qupath, "Also write these targets, or all, as tiles for QuPath."),
  };
  return own + slide_options(o.slides) + compute_options(o.compute) + input_options(o.input) +
         run_options(o.run);
}

void add_predictions(const histology::SlideModel& model,
                     const histology::CohortPrediction& prediction, SlideResults& output) {
  int64_t first = 0;
  for (const pathways::SpotTable& table : model.tables) {
    const int64_t count = table.width();
    output.add_matrix(table.key + "_pred", table.columns, [&](size_t slide) {
      return prediction.values[slide].middleCols(first, count);
    });
    first += count;
  }
  output.add_column("novelty", {prediction.ood_scores});
  output.add_column("unfamiliar", {prediction.is_ood});
}

// The columns of the targets that --qupath names.
Rows tile_columns(const Names& words, const Names& targets) {
  Rows columns;
  for (const std::string& word : comma_separated(words)) {
    const std::string name = match_key(targets, word);
    if (name.empty() && lower_case(word) == "all") return row_range(std::ssize(targets));
    if (name.empty())
      refuse("--qupath: the model does not predict '{}'. Give all, or some of {}.", word,
             listing(targets, 5));
    const int64_t column = std::ranges::find(targets, name) - targets.begin();
    if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
  return columns;
}

void write_tiles(const histology::SlideModel& model, const histology::CohortPrediction& prediction,
                 const Rows& columns, const Path& destination) {
  write_side_folder(destination, [&](const Path& folder) {
    std::span<const double> novelty = prediction.ood_scores;
    for (size_t i = 0; !columns.empty() && i < prediction.slides.size(); ++i) {
      const histology::Slide& slide = prediction.slides[i];
      report::write_qupath_tiles(folder / (histology::slide_file_stem(i, slide) + ".geojson"),
                                 slide, prediction.values[i], novelty, model.records, columns);
      novelty = novelty.subspan(slide.size());
    }
  });
}

HistologyPredictResults run_predict(const HistologyPredictOptions& options, const Run& run) {
  const Stopwatch clock;
  SlideResults::declare(options.output, run);
  const Path report_file = run.report_path(options.report, options.output);
  const bool writes_files = !options.output.empty();
  const Path summary_file = Path(options.output).replace_extension(".slides.csv");
  const Path record_file = Path(options.output).replace_extension(".targets.csv");
  const Path tile_folder = Path(options.output).replace_extension(".qupath");
  if (writes_files) {
    run.check_output(summary_file);
    run.check_output(record_file);
    declare_side_folder(tile_folder, report::is_qupath_tiles);
  } else if (options.stride_um || !options.qupath.empty()) {
    refuse("--stride-um and --qupath need an --output.");
  }

  const nn::Hardware hardware = nn::choose_hardware(options.compute, nn::Work::kInference);
  const histology::SlideModel model = histology::SlideModel::load(options.model, hardware);
  const Rows tiled = tile_columns(options.qupath, histology::target_names(model.tables));
  info("{}", histology::record_sentence(model.records, model.held_out));
  histology::SlideCohort cohort(run.sources, {.slides = options.slides,
                                              .reading = run.input,
                                              .hardware = hardware,
                                              .output = options.output,
                                              .model_recipe = &model.recipe,
                                              .stride_um = options.stride_um});
  const histology::CohortPrediction prediction =
      histology::predict_cohort(model, cohort, /*with_maps=*/!report_file.empty());
  HistologyPredictResults results{.targets = histology::target_names(model.tables),
                                  .records = model.records,
                                  .slides = prediction.summaries};
  const Table summaries = histology::summary_table(results);

  SlideResults output(cohort, prediction.slides, options.output, run);
  add_predictions(model, prediction, output);
  Json record = run.record;
  record["features"] = cohort.recipe().to_json();
  record["slides"] = to_json_columns(summaries);
  const Table records = histology::record_table(histology::ranked(model.records));
  record["targets"] = to_json_columns(records);
  output.commit(record);
  if (writes_files) {
    formats::write_csv(summary_file, summaries);
    formats::write_csv(record_file, records);
    write_tiles(model, prediction, tiled, tile_folder);
  }
  if (!report_file.empty()) {
    const Json facts = run_facts(run, hardware, clock.seconds());
    write_file(report_file,
               report::slide_prediction_report(options.model, model, prediction, summaries, facts));
  }
  info("Mapped {} in {}{}", counted(cohort.size(), "slide"), duration_text(clock.seconds()),
       writes_files ? fmt::format(", and wrote {} and {}", options.output, summary_file.string())
                    : "");
  return results;
}

Response respond(const HistologyPredictOptions& /*options*/,
                 const HistologyPredictResults& results) {
  return {.table = histology::summary_table(results)};
}

const auto& histology_predict_task() {
  static const Task<HistologyPredictOptions, HistologyPredictResults> task(
      {.name = "histology predict",
       .summary = "Map pathway activity on H&E slides.",
       .returns = Returns::kDataFrame,
       .returns_help = "A row for each slide. Without ``output``, the results are added to the "
                       "AnnData objects."},
      {.function = histology_predict,
       .options = list_options,
       .plan = plan_for_spots,
       .work = run_predict,
       .respond = respond});
  return task;
}

}  // namespace

const Verb& histology_predict_verb() {
  return histology_predict_task();
}

}  // namespace tissueformer::commands

namespace tissueformer {

HistologyPredictResults histology_predict(const Inputs& inputs,
                                          const HistologyPredictOptions& options,
                                          const Caller& caller) {
  return commands::histology_predict_task().run(inputs, options, caller);
}

}  // namespace tissueformer
