#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/matrix.h"
#include "data/neighbours.h"
#include "data/picture.h"
#include "data/sources/slide_files.h"
#include "formats/images/slide_image.h"

namespace tissueformer::histology {

/// Spots' positions in the full-size pixels of their image.
std::vector<Point> to_image_pixels(std::span<const Point> positions, const SlideFiles& files);

/// Where a slide's patches lie on its image, and which of them are used. Lengths are in the image's
/// full-size pixels.
class PatchLayout {
 public:
  /// A patch around each spot, which is used if it lies on tissue. Without spots, a grid over the
  /// tissue, with steps of `stride_um`. Refuses an image that is not of H&E.
  PatchLayout(const SlideFiles& files, const formats::SlideImage& image,
              std::span<const Point> spots, double patch_um, double stride_um);

  const std::vector<Point>& centres() const { return centres_; }
  double side() const { return side_; }
  /// The same in the unit of the spots' positions, if there are any.
  double side_in_positions() const { return side_ / pixels_per_position_; }
  /// Of a grid; with spots, the side.
  double step() const { return step_; }
  /// The numbers of the patches that are used.
  Rows used() const;
  void leave_out(int64_t patch) { is_used_[patch] = false; }
  /// Too many spots miss the tissue, or they would fit it far better if they were mirrored.
  bool is_misaligned() const { return is_misaligned_; }

  /// A JPEG of the image, with a frame around each patch.
  std::string overlay() const;
  /// The image for a report's map, placed among the spots' positions or, on a grid, the pixels.
  Backdrop backdrop() const;

 private:
  std::vector<Point> centres_;
  double side_ = 0;
  double step_ = 0;
  double pixels_per_position_ = 1;
  std::vector<bool> is_used_;
  bool is_misaligned_ = false;

  /// The image as it is drawn, and the full-size pixels to each of its own.
  Picture shown_;
  double shown_shrink_ = 1;
  int64_t overlay_side_ = 0;
  decltype(Backdrop::placement) backdrop_placement_ = {};
};

}  // namespace tissueformer::histology
