#include "formats/open.h"

#include "formats/anndata_source.h"
#include "formats/count_table.h"
#include "formats/hdf5.h"
#include "formats/hest.h"
#include "formats/instruments.h"
#include "formats/loom.h"
#include "formats/patch_files.h"
#include "formats/reading.h"
#include "formats/sample_sheet.h"
#include "formats/slide_image.h"
#include "formats/tenx.h"
#include "formats/zarr.h"

namespace tissueformer {
namespace {

namespace fs = std::filesystem;
using SourcePtr = std::shared_ptr<const Source>;

constexpr std::string_view kZipSignature = "PK\x03\x04";

SourcePtr held(MemorySource::Content content) {
  return std::make_shared<const MemorySource>(without_controls(std::move(content)));
}

// An input that is nothing but H&E has no cells.
SourcePtr slide_alone(const Path& path, const char* format, SlideFiles files) {
  return std::make_shared<const MemorySource>(
      MemorySource::Content{.name = path.string(), .format = format, .slide = std::move(files)});
}

SourcePtr from_zarr(const std::string& name, const NodePtr& root) {
  if (root->find("obs")) return std::make_shared<const AnnDataSource>(name, "zarr", root);
  const NodePtr tables = root->find("tables") ? root->find("tables") : root->find("table");
  const Names keys = tables ? tables->children() : Names();
  if (keys.size() == 1)
    return std::make_shared<const AnnDataSource>(name, "SpatialData", tables->at(keys[0]));
  if (keys.empty()) refuse("{}: this Zarr store holds no AnnData table. Give another input.", name);
  refuse("{}: it has several tables ({}). Give the folder of one, such as {}{}/{}.", name,
         listing(keys), name, tables->path(), keys[0]);
}

SourcePtr from_hdf5(const Path& path) {
  const NodePtr root = open_hdf5(path);
  if (root->find("obs")) return std::make_shared<const AnnDataSource>(path.string(), "h5ad", root);
  if (is_loom(*root)) return held(read_loom(path, *root));
  if (FeatureFile::describes(*root)) return slide_alone(path, "patch features", {.features = path});
  if (auto content = read_tenx_h5(path, *root)) return held(std::move(*content));
  refuse("{}: this HDF5 file is not .h5ad, loom or a 10x matrix. Save the data as one of these.",
         path.string());
}

bool is_table(const Path& path) {
  return fs::is_regular_file(path) && !fs::is_empty(path) && !is_image_file(path) &&
         !is_hdf5(path) && !starts_with_bytes(path, kZipSignature);
}

SourcePtr open_one(const Path& path, const FileOptions& options) {
  const std::string name = path.string();
  if (!fs::exists(path)) refuse("{}: there is no such file. Check the path.", name);
  if (!fs::is_regular_file(path) && !fs::is_directory(path))
    refuse("{}: it is not a file or folder. Save it as one.", name);
  if (fs::is_empty(path)) refuse("{}: it is empty. Copy or export it again.", name);
  if (is_image_file(path)) return slide_alone(path, "image", {.image = path});
  return reading(name, [&] {
    if (is_table(path)) return held(read_count_table(path, options.rows));
    if (fs::is_regular_file(path) && is_hdf5(path)) return from_hdf5(path);
    if (const NodePtr root = open_zarr(path)) return from_zarr(name, root);
    if (!fs::is_directory(path))
      refuse(
          "{}: this archive is not a Zarr store. Unpack it or, if it is a workbook, save it as "
          "CSV.",
          name);
    if (auto content = read_instrument_folder(path, options.bin_um))
      return held(std::move(*content));
    refuse(
        "{}: this folder is not a Zarr store, a 10x matrix, or the output of Visium, Xenium, "
        "MERSCOPE or CosMx. "
        "Give one of these, or name the files in it.",
        name);
  });
}

}  // namespace

Sources open_sources(const Path& path, const FileOptions& options) {
  const auto open = [&](const Path& file) { return open_one(file, options); };
  if (is_hest_folder(path)) return read_hest_folder(path, open);
  return is_table(path) && is_sample_sheet(path) ? read_sample_sheet(path, open)
                                                 : Sources{open(path)};
}

}  // namespace tissueformer
