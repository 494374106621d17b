#pragma once

#include <span>
#include <string>

#include "histology/model/slide_model.h"
#include "report/html_report.h"

namespace tissueformer::report {

/// Maps as many of these slides as a page can hold, with their H&E behind. The layers are the
/// targets, from the best predicted, each followed by its measured values and its token's
/// attention, and last the novelty. The note says so if that is less than all `slide_count`.
void add_slide_maps(HtmlReport& report, const std::string& note,
                    std::span<const histology::SlideMap> slides, int64_t slide_count,
                    const std::vector<TargetRecord>& records);

}  // namespace tissueformer::report
