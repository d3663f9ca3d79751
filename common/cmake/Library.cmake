# kwb::kernels (the GPU's where nvcc was found, else the CPU backend's) and kwb::kernels_cpu: every
# chapter's own objects in one shared library. Static, it would lose the variants that nothing names.
get_property(chapters GLOBAL PROPERTY KWB_CHAPTERS)
get_property(public_headers GLOBAL PROPERTY KWB_PUBLIC_HEADERS)

set(includes "")
foreach(header IN LISTS public_headers)
  string(APPEND includes "#include \"${header}\"\n")
endforeach()
file(CONFIGURE OUTPUT include/kwb/kernels.hpp CONTENT [[
// Every chapter's public functions.
#pragma once

#include "common/base/error.hpp"
@includes@]] @ONLY)

# Links `target` with all kernels of one backend, and exports only what the script lists. The CUDA
# runtime, or its stand-in, stays inside, where it cannot clash with the user's.
function(kwb_link_kernels target backend version_script)
  foreach(chapter IN LISTS chapters)
    target_link_libraries(${target} PRIVATE kwb_${chapter}_kernels_${backend})
  endforeach()
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${version_script})
endfunction()

set(KWB_LIBRARY_BACKENDS ${KWB_BACKENDS})
list(REMOVE_ITEM KWB_LIBRARY_BACKENDS observed)
foreach(backend IN LISTS KWB_LIBRARY_BACKENDS)
  set(library kwb_kernels_${backend})
  add_library(${library} SHARED)
  add_library(kwb::kernels_${backend} ALIAS ${library})
  kwb_link_kernels(${library} ${backend} ${CMAKE_CURRENT_LIST_DIR}/library.map)
  target_link_options(${library} PRIVATE LINKER:--no-undefined)
  target_compile_features(${library} INTERFACE cxx_std_20)
  target_include_directories(${library} INTERFACE
                             "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include;${PROJECT_SOURCE_DIR}>"
                             "$<INSTALL_INTERFACE:include;include/kwb>")
  set_target_properties(${library} PROPERTIES
                        EXPORT_NAME kernels_${backend}
                        VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()

add_library(kwb_kernels INTERFACE)
add_library(kwb::kernels ALIAS kwb_kernels)
target_link_libraries(kwb_kernels INTERFACE kwb_kernels_${KWB_MAIN_BACKEND})
set_target_properties(kwb_kernels PROPERTIES EXPORT_NAME kernels)
