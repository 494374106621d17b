execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import torch; print(torch.__version__)"
  OUTPUT_VARIABLE TORCH_VERSION OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tissueformer)
file(CONFIGURE OUTPUT ${package}/torch-version.txt CONTENT "${TORCH_VERSION}")

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  bindings/columns.cpp bindings/module.cpp bindings/python_source.cpp)
target_link_libraries(_core PRIVATE library)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # The library lives in the package, and the command finds it there from the environment's bin.
  set(site lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
  set_target_properties(_core library mpi PROPERTIES
    INSTALL_RPATH "$ORIGIN;$ORIGIN/../../..;${python_prefix}/lib;${TORCH_LIBRARY_DIR}")
  set_target_properties(tissueformer PROPERTIES
    INSTALL_RPATH "$ORIGIN/../${site}/tissueformer;$ORIGIN/../lib")
  install(TARGETS _core library mpi LIBRARY DESTINATION tissueformer)
  install(FILES ${package}/torch-version.txt DESTINATION tissueformer)
  install(TARGETS tissueformer RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  # Links make the build folder a whole package, in which edits to the sources show at once.
  file(GLOB files CONFIGURE_DEPENDS tissueformer/*.py tissueformer/*.pyi tissueformer/py.typed)
  foreach(path ${files})
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
