#pragma once

#include <span>
#include <vector>

#include "data/neighbours.h"
#include "data/picture.h"

namespace tissueformer::histology {

/// Where an image holds tissue, by a rule of our own. It goes by texture, since glass may be tinted
/// or smeared with eosin: a pixel of the overview is textured if its green differs from that of the
/// next pixels across and down by at least 6 in all. Lengths are in the image's full-size pixels.
class TissueMask {
 public:
  /// About this many microns a pixel suit the overview.
  static constexpr double kOverviewUm = 8;

  /// A pixel of the overview is `shrink` of the image's wide.
  TissueMask(const Picture& overview, double shrink);

  /// Whether a square has the texture of tissue, whatever its colour.
  bool has_texture(const Point& centre, double side) const;
  /// The centres of the squares of a grid that hold stained tissue and next to no ink, row by row.
  std::vector<Point> grid(double side, double step) const;

 private:
  enum Trait : uint8_t { kTextured = 1, kStained = 2, kInked = 4 };

  /// The share of a square's pixels that have all these traits.
  double share(const Point& centre, double side, unsigned traits) const;

  int64_t width_;
  int64_t height_;
  double shrink_;
  std::vector<uint8_t> traits_;
};

/// Whether it is dark and nowhere white, as fluorescence is. Glass is bright in a scan of H&E.
bool is_dark_field(const Picture& overview);
bool is_grey(const Picture& overview);

/// The overview with a frame around each patch: green if it is used, and else red.
Picture draw_patches(Picture overview, double shrink, std::span<const Point> centres, double side,
                     const std::vector<bool>& used);

}  // namespace tissueformer::histology
