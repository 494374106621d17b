find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
# The libraries are in the environment of that Python, whether or not it is activated.
cmake_path(GET Python_EXECUTABLE PARENT_PATH python_folder)
cmake_path(GET python_folder PARENT_PATH python_prefix)
list(APPEND CMAKE_PREFIX_PATH ${python_prefix})

find_package(CURL REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(PNG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(dnnl CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(HighFive CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(libdeflate CONFIG REQUIRED)
find_package(mimalloc CONFIG REQUIRED)
find_package(nanoflann CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_path(TOML_INCLUDE toml++/toml.h REQUIRED)
find_path(CAIRO_INCLUDE cairo.h PATH_SUFFIXES cairo REQUIRED)
find_library(CAIRO_LIBRARY cairo REQUIRED)
find_library(SVM_LIBRARY svm REQUIRED)
find_path(MLPACK_INCLUDE mlpack.hpp REQUIRED)
find_path(GLIB_INCLUDE glib.h PATH_SUFFIXES glib-2.0 REQUIRED)
find_path(GLIB_CONFIG_INCLUDE glibconfig.h HINTS ${python_prefix}/lib/glib-2.0/include REQUIRED)
foreach(name arrow blosc gobject-2.0 lzf parquet vips vips-cpp z-ng zip zstd)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND FORMAT_LIBRARIES ${${name}_LIBRARY})
endforeach()

# Torch's own CMake package wants a CUDA toolkit for a CUDA build, though we compile no CUDA.
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
cmake_path(GET TORCH_CPU_LIBRARY PARENT_PATH TORCH_LIBRARY_DIR)
find_library(C10_LIBRARY c10 HINTS ${TORCH_LIBRARY_DIR} REQUIRED)
find_library(TORCH_CUDA_LIBRARY torch_cuda PATHS ${TORCH_LIBRARY_DIR} NO_DEFAULT_PATH)
find_path(TORCH_INCLUDE ATen/ATen.h HINTS ${TORCH_LIBRARY_DIR}/../include REQUIRED)
add_library(libtorch INTERFACE)
target_include_directories(libtorch SYSTEM INTERFACE ${TORCH_INCLUDE})
target_link_libraries(libtorch INTERFACE ${TORCH_CPU_LIBRARY} ${C10_LIBRARY})
if(TORCH_CUDA_LIBRARY)
  # No symbol refers to it: loading it registers its kernels.
  target_link_libraries(libtorch INTERFACE
    -Wl,--push-state,--no-as-needed ${TORCH_CUDA_LIBRARY} -Wl,--pop-state)
endif()

# hdf5plugin's filters, as a path from the folder of the HDF5 library.
set(HDF5_PLUGINS
  python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/hdf5plugin/plugins)
