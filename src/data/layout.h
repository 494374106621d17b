#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/column.h"
#include "data/input_options.h"
#include "data/neighbours.h"
#include "data/source.h"
#include "runtime/ranks.h"

namespace tissueformer {

/// Whether a row takes part, and if not, why.
enum class RowStatus : uint8_t { kUsed, kOutsideSubset, kNoPosition, kNoSection, kNoCounts };

/// As results spell them, in the enum's order.
const Names& row_status_names();

/// Rows of one input that may be each other's neighbours.
struct Section {
  /// The values of the columns that set it apart; empty if it is the whole input.
  std::string name;
  Rows rows;
  /// Empty if the input has no positions.
  std::vector<Point> points;
  ranks::Holders holders = {};
};

/// A section among those of several inputs, whose rows are numbered through.
struct PlacedSection {
  std::string name;
  int64_t first_row = 0;
  const Section* section = nullptr;
};

/// Where one input's rows lie.
struct Layout {
  std::vector<Section> sections;
  std::vector<RowStatus> status;
  std::string coordinates_origin;
  /// 0 without positions.
  int dimensions = 0;
  /// The obs columns that divide the sections.
  Names section_columns;
  /// Empty if there is none.
  std::string donor_column;
};

/// Whether the options name positions, or the input has them in the usual place.
bool has_positions(const Source& source, const InputOptions& options);

/// Divides an input into sections. Unless the options name the column, it also looks for
/// sections that share a coordinate range, and separates them or refuses to go on.
Layout find_layout(const Source& source, const InputOptions& options);

/// The sections of several sources, one layout each, with names that are distinct among them.
std::vector<PlacedSection> place_sections(const Sources& sources,
                                          std::span<const Layout* const> layouts);

}  // namespace tissueformer
