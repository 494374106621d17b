#include "formats/slide_image.h"

#include <vips/vips8>

#include <algorithm>
#include <cmath>
#include <regex>

#include "runtime/error.h"
#include "runtime/text.h"
#include "runtime/threads.h"

namespace tissueformer {
namespace {

using vips::VImage;

constexpr int64_t kMostPixels = 100'000'000'000;

void start_vips() {
  static const bool started = VIPS_INIT("tissueformer") == 0;
  if (!started) throw std::runtime_error(vips_error_buffer());
  // Its cache goes by file name, and would miss a file that changed between two calls.
  vips_cache_set_max(0);
  vips_concurrency_set(thread_count());
}

template <class Read>
auto decoding(const std::string& name, const Read& read) {
  try {
    return read();
  } catch (const vips::VError& error) {
    const std::string cause = split(error.what(), '\n').front();
    vips_error_clear();
    refuse("{}: it cannot be read ({}). Copy or export it again.", name, cause);
  }
}

vips::VOption* strictly() {
  return VImage::option()->set("fail_on", VIPS_FAIL_ON_TRUNCATED);
}

std::string text_field(const VImage& image, const std::string& field) {
  return image.get_typeof(field.c_str()) != 0 ? image.get_string(field.c_str()) : "";
}

// A pyramid's levels are sub-directories of the first page, or the pages that follow it.
std::vector<VImage> tiff_levels(const char* file) {
  std::vector<VImage> levels = {VImage::tiffload(file, strictly())};
  const VImage full = levels.front();
  const bool nested = full.get_typeof("n-subifds") != 0;
  const int count = nested ? full.get_int("n-subifds")
                           : std::min(vips_image_get_n_pages(full.get_image()), 32) - 1;
  for (int i = 0; i < count; ++i) {
    const VImage level = VImage::tiffload(
        file, nested ? strictly()->set("subifd", i) : strictly()->set("page", i + 1));
    const double height = static_cast<double>(level.width()) * full.height() / full.width();
    if (level.width() >= levels.back().width() || std::abs(height - level.height()) > 2) break;
    levels.push_back(level);
  }
  return levels;
}

// Names its loaders, since libvips would otherwise run any of its dozens on a user's file.
std::vector<VImage> open_levels(const char* file) {
  const auto is = [&](const char* loader) {
    return vips_type_find("VipsOperation", loader) != 0 && vips_foreign_is_a(loader, file) != 0;
  };
  std::vector<VImage> levels;
  if (is("openslideload")) {
    const int count = std::stoi(text_field(VImage::openslideload(file), "openslide.level-count"));
    for (int level = 0; level < count; ++level)
      levels.push_back(VImage::openslideload(file, strictly()->set("level", level)));
  } else if (is("tiffload")) {
    levels = tiff_levels(file);
  } else if (is("jpegload")) {
    for (const int shrink : {1, 2, 4, 8}) {
      if (levels.empty() || std::min(levels[0].width(), levels[0].height()) > 64 * shrink)
        levels.push_back(VImage::jpegload(file, strictly()->set("shrink", shrink)));
    }
  } else if (is("pngload")) {
    levels = {VImage::pngload(file, strictly())};
  } else {
    refuse(
        "{}: it is not a JPEG, PNG or TIFF image, or a slide that OpenSlide reads. Export it as "
        "one.",
        file);
  }
  return levels;
}

std::optional<double> stated_pixel_size(const VImage& image) {
  static const std::regex ome(R"re(PhysicalSizeX="([0-9.eE+-]{1,30})")re");
  static const std::regex other_unit(R"re(PhysicalSizeXUnit="(?!µm"|um"|&#181;m"))re");
  const std::string description = text_field(image, "image-description").substr(0, 20'000);
  const std::string loader = text_field(image, "vips-loader");
  double size = std::strtod(text_field(image, "openslide.mpp-x").c_str(), nullptr);
  if (std::smatch found; std::regex_search(description, found, ome)) {
    size = std::regex_search(description, other_unit)
               ? 0
               : std::strtod(found[1].str().c_str(), nullptr);
  } else if (loader == "tiffload") {
    size = 1000 / image.xres();
  }
  // Anything coarser is a printer's default, such as 300 dots an inch.
  return size > 0.01 && size < 10 ? std::optional(size) : std::nullopt;
}

VImage as_rgb(VImage image) {
  if (image.interpretation() != VIPS_INTERPRETATION_sRGB &&
      vips_colourspace_issupported(image.get_image()) != 0)
    image = image.colourspace(VIPS_INTERPRETATION_sRGB);
  if (image.bands() == 4)
    image = image.flatten(VImage::option()->set("background", std::vector<double>{255}));
  return image;
}

}  // namespace

bool is_image_file(const Path& path) {
  return std::ranges::count(Names{".jpg", ".jpeg", ".png", ".tif", ".tiff", ".btf", ".svs", ".ndpi",
                                  ".scn", ".bif"},
                            lower_case(path.extension().string())) > 0;
}

struct SlideImage::Levels {
  // The smallest that is at most this many times smaller than the first.
  const VImage& within(double shrink) const {
    return *std::find_if(all.rbegin(), all.rend() - 1, [&](const VImage& level) {
      return all[0].width() <= 1.01 * shrink * level.width();
    });
  }

  std::vector<VImage> all;
};

SlideImage::SlideImage(const Path& path)
    : name_(path.string()), levels_(std::make_unique<Levels>()) {
  start_vips();
  if (!std::filesystem::is_regular_file(path))
    refuse("{}: there is no such image. Check the path.", name_);
  decoding(name_, [&] {
    const std::vector<VImage> stored = open_levels(name_.c_str());
    width_ = stored[0].width();
    height_ = stored[0].height();
    um_per_px_ = stated_pixel_size(stored[0]);
    for (const VImage& level : stored) levels_->all.push_back(as_rgb(level));
    if (stored[0].bands() < 3 || levels_->all[0].bands() != 3 ||
        levels_->all[0].format() != VIPS_FORMAT_UCHAR)
      refuse("{}: it is not an image in red, green and blue. Export the H&E as one.", name_);
  });
  if (width_ * height_ > kMostPixels)
    refuse("{}: it has over {} pixels. Export a smaller level.", name_, with_commas(kMostPixels));
}

SlideImage::~SlideImage() = default;

Picture SlideImage::overview(double shrink) const {
  return decoding(name_, [&] {
    const VImage& level = levels_->within(shrink);
    const auto factor = [&](int64_t full, int own) {
      return std::max(static_cast<double>(full) / shrink, 1.0) / own;
    };
    const VImage small = level.resize(factor(width_, level.width()),
                                      VImage::option()
                                          ->set("vscale", factor(height_, level.height()))
                                          ->set("kernel", VIPS_KERNEL_LINEAR));
    Picture picture{small.width(), small.height(),
                    std::vector<uint8_t>(3L * small.width() * small.height())};
    small.write(VImage::new_from_memory(picture.bytes.data(), picture.bytes.size(), small.width(),
                                        small.height(), 3, VIPS_FORMAT_UCHAR));
    return picture;
  });
}

Picture SlideImage::square(double centre_x, double centre_y, double side, int64_t pixels) const {
  const VImage& level = levels_->within(side / static_cast<double>(pixels));
  const double scale = level.width() / static_cast<double>(width_);
  const int size = std::max(1, static_cast<int>(std::lround(side * scale)));
  const auto corner = [&](double centre) {
    return static_cast<int>(std::lround(centre * scale - size / 2.0));
  };
  const VipsRect wanted = {corner(centre_x), corner(centre_y), size, size};
  Picture picture{size, size, std::vector<uint8_t>(3L * size * size, UINT8_MAX)};
  const VipsRect whole = {0, 0, level.width(), level.height()};
  VipsRect inside;
  vips_rect_intersectrect(&wanted, &whole, &inside);
  if (vips_rect_isempty(&inside) != 0) return picture;
  decoding(name_, [&] {
    const vips::VRegion region = level.region(&inside);
    for (int y = inside.top; y < inside.top + inside.height; ++y) {
      std::copy_n(region.addr(inside.left, y), 3 * inside.width,
                  &picture.bytes[3L * ((y - wanted.top) * size + inside.left - wanted.left)]);
    }
  });
  return picture;
}

std::string to_jpeg(const Picture& picture, int64_t longest_side) {
  start_vips();
  const VImage image = VImage::new_from_memory_copy(
      picture.bytes.data(), picture.bytes.size(), static_cast<int>(picture.width),
      static_cast<int>(picture.height), 3, VIPS_FORMAT_UCHAR);
  VipsBlob* blob = image
                       .resize(static_cast<double>(longest_side) /
                               static_cast<double>(std::max(picture.width, picture.height)))
                       .jpegsave_buffer(VImage::option()->set("Q", 80));
  size_t size = 0;
  const auto* bytes = static_cast<const char*>(vips_blob_get(blob, &size));
  std::string jpeg(bytes, size);
  vips_area_unref(&blob->area);
  return jpeg;
}

}  // namespace tissueformer
