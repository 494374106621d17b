#include "histology/slides/overlays.h"

#include <fstream>

#include "runtime/files.h"
#include "runtime/pattern.h"

namespace tissueformer::histology {

void write_overlays(std::span<const Slide> slides, const Path& folder) {
  for (size_t i = 0; i < slides.size(); ++i) {
    if (slides[i].overlay.empty()) continue;
    write_file(folder / (slide_file_stem(i, slides[i]) + ".jpg"), slides[i].overlay);
  }
}

bool is_overlay(const Path& file) {
  // The start of libjpeg's quantisation table for a quality of 80.
  constexpr std::string_view kTable = "\x06\x04\x05\x06\x05\x04\x06\x06\x05\x06\x07\x07";
  static const Pattern pattern(R"([0-9]+-[\w-]+\.jpg)");
  if (!pattern.matches(file.filename().string())) return false;
  std::string start(1024, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(kTable) != std::string::npos;
}

}  // namespace tissueformer::histology
