#include "histology/slides/slide.h"

#include <algorithm>
#include <cctype>

namespace tissueformer::histology {

void Slide::drop_features() {
  features = FloatMatrix();
  colours = FloatMatrix();
  corrected_colours = FloatMatrix();
}

std::string slide_file_stem(size_t index, const Slide& slide) {
  std::string name = slide.name.substr(0, 100);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return std::to_string(index + 1) + "-" + name;
}

std::vector<Point> select_points(std::span<const Point> points, const Rows& rows) {
  std::vector<Point> selected;
  for (const int64_t row : rows) selected.push_back(points[row]);
  return selected;
}

}  // namespace tissueformer::histology
