#pragma once

#include <span>
#include <string>
#include <vector>

#include "tissueformer/histology_train.h"
#include "tissueformer/table.h"

namespace tissueformer::histology {

/// With the verdict that such figures from that many held-out spots allow.
TargetRecord judge_target(std::string target, double pcc, double pcc_depth_adjusted,
                          double noise_ceiling, int64_t spots);

std::vector<TargetRecord> untested_records(const Names& targets);

/// The predictable targets come first, and then the higher r.
std::vector<TargetRecord> ranked(std::vector<TargetRecord> records);

/// The target's name, followed by "(not predictable)" if it is not.
std::string marked_name(const TargetRecord& record);

/// A row for each, in the given order.
Table record_table(const std::vector<TargetRecord>& records);

/// Such as "12 of 50 targets were predictable", with their mean r.
std::string record_sentence(std::span<const TargetRecord> records, const std::string& held_out);

}  // namespace tissueformer::histology
