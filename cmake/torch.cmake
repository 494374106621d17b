# Torch's own CMake package wants nvcc for a CUDA build, though we have no CUDA kernels.
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
cmake_path(GET TORCH_CPU_LIBRARY PARENT_PATH TORCH_LIBRARY_DIR)
find_library(C10_LIBRARY c10 HINTS ${TORCH_LIBRARY_DIR} REQUIRED)
find_library(TORCH_CUDA_LIBRARY torch_cuda PATHS ${TORCH_LIBRARY_DIR} NO_DEFAULT_PATH)
find_path(TORCH_INCLUDE ATen/ATen.h HINTS ${TORCH_LIBRARY_DIR}/../include REQUIRED)
add_library(libtorch INTERFACE)
target_include_directories(libtorch SYSTEM INTERFACE ${TORCH_INCLUDE})
target_link_libraries(libtorch INTERFACE ${TORCH_CPU_LIBRARY} ${C10_LIBRARY})

# CUDA's runtime and NCCL come beside a wheel of torch, from conda, or with the toolkit.
file(GLOB cuda_places ${TORCH_LIBRARY_DIR}/../../nvidia/* ${TORCH_LIBRARY_DIR}/../targets/*
  ${PROJECT_BINARY_DIR}/cuda-headers/nvidia/*)
list(APPEND cuda_places ${TORCH_LIBRARY_DIR}/.. $ENV{CUDA_HOME} /usr/local/cuda)
set(where HINTS ${cuda_places} PATH_SUFFIXES include lib lib64)
find_path(CUDA_INCLUDE cuda_runtime_api.h ${where})
find_path(CUDA_CRT_INCLUDE crt/host_defines.h ${where})
find_path(CCCL_INCLUDE nv/target ${where} include/cccl)
find_path(NCCL_INCLUDE nccl.h ${where})
set(cuda_source ${CMAKE_CURRENT_LIST_DIR}/../src/kernels/cuda)

function(use_cuda_headers target)
  target_include_directories(${target} SYSTEM PRIVATE
    ${CUDA_INCLUDE} ${CUDA_CRT_INCLUDE} ${CCCL_INCLUDE} ${NCCL_INCLUDE})
endfunction()

function(add_cuda_runtime target)
  if(NOT TORCH_CUDA_LIBRARY)
    target_sources(${target} PRIVATE ${cuda_source}/no_runtime.cpp)
    return()
  endif()
  find_library(C10_CUDA_LIBRARY c10_cuda HINTS ${TORCH_LIBRARY_DIR} REQUIRED)
  find_library(CUDART_LIBRARY NAMES libcudart.so.13 libcudart.so.12 NAMES_PER_DIR ${where} REQUIRED)
  find_library(NCCL_LIBRARY libnccl.so.2 ${where} REQUIRED)
  target_sources(${target} PRIVATE ${cuda_source}/runtime.cpp)
  use_cuda_headers(${target})
  set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  target_link_libraries(${target} PRIVATE
    ${TORCH_CUDA_LIBRARY} ${C10_CUDA_LIBRARY} ${CUDART_LIBRARY} ${NCCL_LIBRARY})
endfunction()
