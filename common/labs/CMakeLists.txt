# What the grader links a submission with. It finds the pieces through lab-toolchain.txt.
add_library(kwb_lab_job OBJECT job.cpp)

# kwb::cpu::run_grid() and cudaMemset2DAsync(), through which all launches and memsets pass.
set(launch_symbol _ZN3kwb3cpu8run_gridERKNS0_6LaunchE)
set(memset_symbol _Z17cudaMemset2DAsyncPvmimmP11CUstream_st)
add_library(kwb_lab_driver STATIC checked_main.cpp $<TARGET_OBJECTS:kwb_lab_job>)
target_include_directories(kwb_lab_driver SYSTEM PRIVATE ../cpu/include)
target_compile_definitions(kwb_lab_driver PRIVATE KWB_LAUNCH_SYMBOL="${launch_symbol}"
                                                  KWB_MEMSET_SYMBOL="${memset_symbol}")
add_dependencies(kwb_lab_driver kwb_runtime_observed)
set(toolchain "version=1
driver=-Wl,--wrap=${launch_symbol},--wrap=${memset_symbol};$<TARGET_FILE:kwb_lab_driver>
")

if(KWB_HAVE_CUDA)
  add_library(kwb_lab_timer STATIC timed_main.cpp $<TARGET_OBJECTS:kwb_lab_job>)
  target_link_libraries(kwb_lab_timer PRIVATE CUDA::cudart_static)
  add_dependencies(kwb_lab_timer kwb_cuda_gpu kwb_base)
  set(nvcc ${CMAKE_CUDA_COMPILER})
  if(CMAKE_CUDA_HOST_COMPILER)
    list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  string(APPEND toolchain "nvcc=${nvcc}
timer=$<TARGET_FILE:kwb_lab_timer>;$<TARGET_FILE:kwb_cuda_gpu>;$<TARGET_FILE:kwb_base>
")
endif()
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/lab-toolchain.txt CONTENT "${toolchain}")
