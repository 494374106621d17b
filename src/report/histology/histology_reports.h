#pragma once

#include <span>
#include <string>

#include "histology/evaluation/evaluation.h"
#include "histology/evaluation/evaluation_tables.h"
#include "histology/model/cohort_prediction.h"
#include "runtime/json.h"

// The pages and texts about models of H&E. `facts` say how a run was made.

namespace tissueformer::report {

// Training.

/// As reports draw them, and a model's record keeps them.
Json training_curves(const HistologyLoss& loss);
/// A model's summary.md.
std::string slide_model_summary(const histology::SlideModel& model, int64_t slide_count);
std::string slide_training_report(const histology::SlideModel& model,
                                  std::span<const histology::SlideMap> maps, int64_t slide_count);

// Prediction.

std::string slide_prediction_report(const std::string& model_name,
                                    const histology::SlideModel& model,
                                    const histology::CohortPrediction& prediction,
                                    const Table& summaries, const Json& facts);

// Evaluation.

/// Empty for a stored model.
Json fold_curves(const HistologyEvaluateResults& results);
/// Each method's mean correlation, and the noise ceiling.
std::string slide_verdict(const HistologyEvaluateResults& results);
std::string slide_evaluation_report(const histology::Evaluation& evaluation,
                                    const histology::EvaluationTables& tables,
                                    const std::string& verdict, const Json& facts);

}  // namespace tissueformer::report
