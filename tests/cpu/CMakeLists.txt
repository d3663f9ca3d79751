# Stand-alone programs for each backend, which the Python tests and compare_with_gpu.py run.
foreach(program counts hazards intrinsics)
  kwb_cuda_library(cpu_${program} OBJECT SOURCES programs/${program}.cu)
  foreach(backend IN LISTS KWB_BACKENDS)
    add_executable(cpu-${program}-${backend})
    target_link_libraries(cpu-${program}-${backend} PRIVATE cpu_${program}_${backend})
  endforeach()
endforeach()
