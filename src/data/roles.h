#pragma once

#include <string>
#include <vector>

#include "data/column.h"
#include "data/neighbours.h"
#include "data/source.h"

// Finds which of a source's columns say where a cell lies and whom it came from.

namespace tissueformer {

/// The obs column in which an output that joins several inputs names each row's input.
inline constexpr const char* kInputColumn = "tissueformer_input";

struct Coordinates {
  /// Not finite where a row has no position.
  std::vector<Point> points;
  int dimensions = 0;
  /// Such as "obsm['spatial']".
  std::string origin;
};

/// `key` is an obsm key, or obs columns as "x,y" or "x,y,z".
Coordinates read_coordinates(const Source& source, const std::string& key);

/// The obs columns named for a library, section, slice, slide, core or sample, in order.
Names section_columns(const Source& source);
Names sample_columns(const Source& source);
/// The obs columns named for a donor, patient, animal, mouse or brain, in order.
Names donor_columns(const Source& source);
/// Whether a column's name is empty, or such as "Barcode" or "Cell ID".
bool names_cell_ids(const std::string& key);
/// Names that often, but not always, tell sections apart, such as "batch" and "fov".
bool may_name_sections(const std::string& key);

}  // namespace tissueformer
