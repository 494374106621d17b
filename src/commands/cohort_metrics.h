#pragma once

#include "commands/slide_metrics.h"

// Tests of slides' mean predictions against what is known of whole samples. Each gives rows of
// method, analysis, group, metric, value and samples. A sample's name is that of a slide or its
// donor, or begins the slide's name, as a TCGA barcode does.

namespace tissueformer {

/// The table holds counts, which are scored as the targets were.
Json bulk_metrics(std::span<const SlideTrial> trials, const std::string& table,
                  const TargetOptions& targets, const SlideOptions& options, const Run& run);

Json survival_metrics(std::span<const SlideTrial> trials, const Path& file);

}  // namespace tissueformer
