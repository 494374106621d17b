#include "formats/open.h"

#include "formats/anndata_source.h"
#include "formats/hdf5.h"
#include "formats/reading.h"

namespace tissueformer {

std::shared_ptr<const Source> open_source(const Path& path) {
  const std::string name = path.string();
  if (!std::filesystem::exists(path)) refuse("{}: there is no such file. Check the path.", name);
  if (std::filesystem::is_empty(path)) refuse("{}: it is empty. Copy or export it again.", name);
  return reading(name, [&] {
    const NodePtr root = is_hdf5(path) ? open_hdf5(path) : nullptr;
    if (!root || !root->find("obs")) {
      refuse("{}: it is not an .h5ad file. Save the data with anndata's write_h5ad.", name);
    }
    return std::make_shared<const AnnDataSource>(name, "h5ad", root);
  });
}

}  // namespace tissueformer
