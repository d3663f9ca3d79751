# Finds an nvcc of CUDA 12.4 or later, or else fetches NVIDIA's wheels. Sets:
#
#   KWB_NVCC              the command, with its host compiler
#   KWB_CUDA_HEADERS      the folder of cuda_runtime.h
#   kwb_no_toolkit        why the machine's own nvcc is not used; empty if it is
#   kwb_is_pinned_nvcc    whether it is the version that is fetched, which the labs' marks rest on
#
# With KWB_PINNED_NVCC, no other version will do.
set(kwb_oldest_cuda 12.4)
set(kwb_fetched_cuda 13.0.88)
set(kwb_wheels nvidia-cuda-nvcc==${kwb_fetched_cuda} nvidia-nvvm==${kwb_fetched_cuda}
    nvidia-cuda-crt==${kwb_fetched_cuda} nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85)

# Sets KWB_NVCC and KWB_CUDA_HEADERS if that nvcc works, and else `problem`.
function(kwb_try_nvcc nvcc problem)
  execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
  if(NOT banner MATCHES "release ([0-9]+\\.[0-9]+)")
    set(${problem} "no nvcc was found (put it on PATH, or set CUDACXX)" PARENT_SCOPE)
    return()
  endif()
  set(release ${CMAKE_MATCH_1})
  if(release VERSION_LESS kwb_oldest_cuda)
    set(${problem} "nvcc is ${release}, and ${kwb_oldest_cuda} or later is needed" PARENT_SCOPE)
    return()
  endif()
  if(banner MATCHES "V${kwb_fetched_cuda}\n")
    set(kwb_is_pinned_nvcc yes PARENT_SCOPE)
  elseif(KWB_PINNED_NVCC)
    set(${problem} "nvcc is ${release}, and the labs need ${kwb_fetched_cuda}" PARENT_SCOPE)
    return()
  endif()
  set(hosts ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX})
  if(NOT hosts)
    set(hosts ${CMAKE_CXX_COMPILER} g++)
  endif()
  file(TOUCH ${PROJECT_BINARY_DIR}/empty.cu)
  foreach(host IN LISTS hosts)
    execute_process(COMMAND ${nvcc} -ccbin ${host} -std=c++20 -M ${PROJECT_BINARY_DIR}/empty.cu
                    OUTPUT_VARIABLE headers ERROR_VARIABLE complaint RESULT_VARIABLE failed)
    if(NOT failed AND headers MATCHES "\n +([^\n]*)/cuda_runtime\\.h")
      string(REPLACE "\\ " " " folder "${CMAKE_MATCH_1}")
      file(REAL_PATH "${folder}" folder)
      set(KWB_CUDA_HEADERS ${folder} PARENT_SCOPE)
      set(KWB_NVCC ${nvcc} -ccbin ${host} PARENT_SCOPE)
      set(${problem} "" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  string(REGEX MATCH "unsupported [^\n]*supported!" reason "${complaint}")
  if(NOT reason)
    string(STRIP "${complaint}" reason)
  endif()
  list(GET hosts 0 host)
  set(${problem} "nvcc ${release} refuses the compiler ${host}: ${reason} Install a g++ that it \
accepts, and name that in CXX and CUDAHOSTCXX" PARENT_SCOPE)
endfunction()

# All build folders share one copy. It needs no root and no driver.
function(kwb_fetch_nvcc result)
  set(cache $ENV{XDG_CACHE_HOME})
  if(NOT cache)
    set(cache $ENV{HOME}/.cache)
  endif()
  set(folder ${cache}/kernel-workbook/nvcc-${kwb_fetched_cuda})
  set(${result} ${folder}/nvidia/cu13/bin/nvcc PARENT_SCOPE)
  file(LOCK ${folder}.lock GUARD FUNCTION)
  if(EXISTS ${folder})
    return()
  endif()
  message(STATUS "Fetching nvcc ${kwb_fetched_cuda} with pip, into ${folder}")
  find_program(Python_EXECUTABLE python3)
  file(REMOVE_RECURSE ${folder}.part)
  # -I finds pip from within the environment that pip itself builds a wheel in.
  execute_process(COMMAND ${Python_EXECUTABLE} -I -m pip install --quiet --no-deps
                          --disable-pip-version-check --target ${folder}.part ${kwb_wheels}
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Kernels need nvcc, with or without a GPU: ${kwb_no_toolkit}, and pip "
                        "could not fetch one. Install python3-pip, or conda's cuda-nvcc.")
  endif()
  file(RENAME ${folder}.part ${folder})
endfunction()

# A failed search is not remembered: the toolkit may have been installed since.
set(kwb_nvcc ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX})
if(NOT kwb_nvcc)
  find_program(kwb_found_nvcc nvcc PATHS ENV PATH ENV CUDA_PATH PATH_SUFFIXES bin
               NO_DEFAULT_PATH NO_CACHE)
  set(kwb_nvcc ${kwb_found_nvcc})
endif()
list(GET kwb_nvcc 0 kwb_nvcc)
kwb_try_nvcc(${kwb_nvcc} kwb_no_toolkit)
if(kwb_no_toolkit)
  kwb_fetch_nvcc(kwb_nvcc)
  kwb_try_nvcc(${kwb_nvcc} kwb_problem)
  if(kwb_problem)
    message(FATAL_ERROR "${kwb_problem}.")
  endif()
endif()
