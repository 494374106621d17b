#pragma once

#include <string>
#include <vector>

#include "cells/fitting.h"
#include "commands/commands.h"
#include "report/html_report.h"

// The steps that train, evaluate and predict have in common.

namespace tissueformer {

/// Reads the tissues with their labels, and refuses data that no model could learn from.
LabelledTissues read_labelled(Dataset& dataset, const TrainOptions& options,
                              const GenePanel& genes);

/// Refuses an input whose values cannot be brought to a model's scale.
void require_scale(const Dataset& dataset, bool from_counts, std::string_view reason);

/// Checks that the output can be written, and chooses the hardware and the place for checkpoints.
FitContext prepare_fit(const TrainOptions& options);

/// Accuracy, balanced accuracy and macro F1.
Json scores_of(const Confusion& confusion);

/// The map of a prediction and, if `reference` has labels, their map, the errors and the confusion
/// matrix. Returns that matrix and its classes.
Json add_predictions(HtmlReport& report, const Dataset& dataset, const Names& classes,
                     const Predictions& predictions, const Factor& reference,
                     const std::string& note);

/// A run's record, with its duration and hardware.
Json run_facts(const Run& run, const Hardware& hardware, double seconds);

}  // namespace tissueformer
