# What the grader links a submission with. It finds the pieces through lab-toolchain.txt.
add_library(kwb_lab_job OBJECT job.cpp)

add_library(kwb_lab_driver STATIC checked_main.cpp referee.cpp $<TARGET_OBJECTS:kwb_lab_job>)
target_include_directories(kwb_lab_driver SYSTEM PRIVATE ${KWB_CUDA_HEADERS})
add_dependencies(kwb_lab_driver kwb_runtime_observed)
set(toolchain "version=1
is_pinned=$<BOOL:${kwb_is_pinned_nvcc}>
driver=$<TARGET_FILE:kwb_lab_driver>
")

if(KWB_HAVE_CUDA)
  add_library(kwb_lab_timer STATIC timed_main.cpp $<TARGET_OBJECTS:kwb_lab_job>)
  target_link_libraries(kwb_lab_timer PRIVATE CUDA::cudart_static)
  add_dependencies(kwb_lab_timer kwb_cuda_gpu kwb_base)
  string(APPEND toolchain "nvcc=${KWB_NVCC}
timer=$<TARGET_FILE:kwb_lab_timer>;$<TARGET_FILE:kwb_cuda_gpu>;$<TARGET_FILE:kwb_base>
")
endif()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/lab-toolchain.txt CONTENT "${toolchain}")
