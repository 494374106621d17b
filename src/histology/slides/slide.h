#pragma once

#include <string>
#include <vector>

#include "data/float_matrix.h"
#include "data/matrix.h"
#include "data/neighbours.h"
#include "data/picture.h"
#include "histology/images/fingerprint.h"

namespace tissueformer::histology {

/// One section's patches, ready for a model.
struct Slide {
  std::string name;
  /// For each patch, which of the given spots it surrounds; on a grid, its own number.
  Rows spots = {};
  /// In the unit of the spots' positions or, on a grid, in the image's pixels.
  std::vector<Point> centres = {};
  FloatMatrix features = {};
  /// Each patch's `colour_statistics`. No columns if only features were given.
  FloatMatrix colours = {};
  /// The same after the correction of the stain.
  FloatMatrix corrected_colours = {};
  /// In the unit of the centres: the width of a patch, and the step of a grid. 0 if not known.
  double patch_width = 0;
  double grid_step = 0;
  /// The squares of the image that the patches stand for, in its pixels. None for patches that came
  /// without an image or places.
  std::vector<Point> tile_centres = {};
  double tile_width = 0;
  /// Of the file that the patches came from.
  Fingerprint fingerprint = {};
  Backdrop backdrop = {};
  /// A JPEG of the patches on the image; empty without one.
  std::string overlay = {};

  int64_t size() const { return std::ssize(centres); }
  bool has_colours() const { return colours.cols() > 0; }
  /// Frees what takes most of the memory, once the slide has been predicted.
  void drop_features();
};

/// A slide with the rows of its patches in the targets.
struct TrainingSlide {
  const Slide* slide;
  Rows rows;
  int32_t donor;
  /// Its number among the inputs.
  int64_t input;
};

/// Such as "3-name", for the third slide. It is safe as the name of a file.
std::string slide_file_stem(size_t index, const Slide& slide);

std::vector<Point> select_points(std::span<const Point> points, const Rows& rows);

}  // namespace tissueformer::histology
