# A project that uses the kernels: installed ones, or with -DKWB_SOURCE=DIR those of a checkout.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

if(KWB_SOURCE)
  include(FetchContent)
  FetchContent_Declare(KernelWorkbook SOURCE_DIR ${KWB_SOURCE})
  FetchContent_MakeAvailable(KernelWorkbook)
else()
  find_package(KernelWorkbook 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE kwb::kernels)

add_executable(consumer_cpu main.cpp)
target_link_libraries(consumer_cpu PRIVATE kwb::kernels_cpu)
