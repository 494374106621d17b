#include <fmt/chrono.h>

#include <chrono>

#include "commands/histology/histology_options.h"
#include "commands/run_facts.h"
#include "commands/spots/spot_options.h"
#include "commands/task.h"
#include "histology/model/cohort_prediction.h"
#include "histology/model/slide_fitting.h"
#include "histology/model/slide_targets.h"
#include "histology/model/target_records.h"
#include "histology/slides/overlays.h"
#include "report/histology/histology_reports.h"
#include "runtime/ranks.h"
#include "tissueformer/histology_train.h"

namespace tissueformer::commands {
namespace {

OptionList list_options(HistologyTrainOptions& o) {
  return OptionList{option::required(
             option::path("output", &o.output, "MODEL", "The model folder to write."))} +
         slide_training_options(o);
}

void check_train_options(const GivenOptions& given) {
  warn_of_idle_permutations(given);
  warn_of_idle_reference_options(given);
}

HistologyTrainResults run_train(const HistologyTrainOptions& options, const Run& run) {
  const Stopwatch clock;
  run.check_output(options.output);
  const Path checkpoints = nn::prepare_checkpoints(options.output, options.fit.resume);
  const nn::Hardware hardware = nn::choose_hardware(options.compute, nn::Work::kInference);
  histology::SlideCohort cohort(run.sources, {.slides = options.slides,
                                              .reading = run.input,
                                              .spots = options.spots,
                                              .hardware = hardware,
                                              .output = options.output});

  pathways::SpotInput& input = cohort.spots();
  histology::TargetPriors priors;
  priors.complete(options.targets, input, run.input, run.caller.objects);
  const std::vector<bool> all(cohort.size(), true);
  const histology::PathwayTargets targets =
      histology::TargetMaker(options.targets, priors, input, options.compute.seed).fitted_on(all);
  const QcCounts qc_counts = input.spots.report_qc();
  const std::vector<histology::Slide> slides = cohort.read_for_training();
  // Ranks share only the encoding. A training step is one small window, which takes less time than
  // sharing its gradients would.
  if (!ranks::part()) return {};

  const std::vector<histology::TrainingSlide> training = cohort.training_slides(slides, all);
  histology::SlideFit fit = histology::fit_slide_model(
      training, targets, cohort.recipe(), {options.fit, hardware, options.compute.seed},
      {.file = nn::checkpoint_file(checkpoints, "histology"), .resume = options.fit.resume});
  histology::SlideModel& model = fit.model;
  model.training.update(run_facts(run, hardware, clock.seconds()));
  model.training["date"] = fmt::format("{:%F}", std::chrono::system_clock::now());
  model.training["qc"] = input.spots.limits();
  model.training["qc_spots"] = qc_counts;
  model.training["validation"] = nullptr;
  info("{}", histology::record_sentence(model.records, model.held_out));
  model.remember_slides(slides);
  model.training["curves"] = report::training_curves(fit.loss);
  const auto maps = histology::training_maps(model, training, targets);

  PendingFolder folder(options.output);
  model.save(folder.path());
  priors.save(folder.path());
  write_file(folder.path() / "summary.md", report::slide_model_summary(model, cohort.size()));
  write_file(folder.path() / "report.html",
             report::slide_training_report(model, maps, cohort.size()));
  histology::write_overlays(slides, folder.path());
  folder.commit();
  nn::remove_checkpoints(checkpoints);
  info("Trained in {}, and wrote {}", duration_text(clock.seconds()), options.output);
  return {.model = options.output,
          .targets = histology::target_names(model.tables),
          .records = model.records,
          .spots = fit.spots,
          .steps = fit.steps,
          .loss = fit.loss};
}

Response respond(const HistologyTrainOptions& options, const HistologyTrainResults& /*results*/) {
  return {.data = {{"output", options.output}}};
}

const auto& histology_train_task() {
  static const Task<HistologyTrainOptions, HistologyTrainResults> task(
      {.name = "histology train",
       .summary = "Learn pathway activity from sections with both H&E and counts.",
       .shares_ranks = true,
       .folder = OutputFolder{.files = model_files({{"priors.json"}}),
                              .is_numbered_file = histology::is_overlay},
       .returns = Returns::kModel,
       .returns_help = "The model. Without ``output`` its folder is temporary."},
      {.function = histology_train,
       .options = list_options,
       .check = check_train_options,
       .plan = plan_for_spots,
       .work = run_train,
       .respond = respond});
  return task;
}

}  // namespace

const Verb& histology_train_verb() {
  return histology_train_task();
}

}  // namespace tissueformer::commands

namespace tissueformer {

HistologyTrainResults histology_train(const Inputs& inputs, const HistologyTrainOptions& options,
                                      const Caller& caller) {
  return commands::histology_train_task().run(inputs, options, caller);
}

}  // namespace tissueformer
