# The CPU backend: a translator, stand-ins for CUDA's headers, and two runtimes.
find_package(Boost 1.71 CONFIG REQUIRED COMPONENTS context)

add_executable(kwb_translate translate/main.cpp translate/rewrite.cpp translate/tokens.cpp)
target_compile_options(kwb_translate PRIVATE -O0)  # every kernel waits for it to be built
set_source_files_properties(translate/main.cpp PROPERTIES
                            COMPILE_DEFINITIONS KWB_STAND_INS="${CMAKE_CURRENT_SOURCE_DIR}/include")
set_target_properties(kwb_translate PROPERTIES
                      OUTPUT_NAME kwb-translate
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/kwb)

set(source_flags -fno-strict-aliasing -Wno-unknown-pragmas)
# The compiler's thread sanitizer and coverage call our hooks; their own runtimes are never linked.
# At -O0 each access of the source stays one access, and the code stays in the source's order.
set(hook_flags -O0 -U_FORTIFY_SOURCE -fno-omit-frame-pointer -fno-sanitize=all -fsanitize=thread)
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  list(APPEND source_flags -Wno-pass-failed)
  list(APPEND hook_flags -fsanitize-coverage=bb,no-prune,trace-pc
       -Xclang -mllvm -Xclang -tsan-distinguish-volatile
       -Xclang -mllvm -Xclang -tsan-instrument-read-before-write
       -Xclang -mllvm -Xclang -tsan-instrument-func-entry-exit=0)
else()
  list(APPEND hook_flags -fsanitize-coverage=trace-pc -fno-elide-constructors
       --param=tsan-distinguish-volatile=1 --param=tsan-instrument-func-entry-exit=0)
endif()
set(observed_flags ${hook_flags} -fsanitize=alignment -g1 -gdwarf-4 -DKWB_CPU_OBSERVED)
list(JOIN observed_flags "\n" observed_lines)
file(CONFIGURE OUTPUT observed.flags CONTENT "${observed_lines}\n")
set_target_properties(kwb_translate PROPERTIES
                      KWB_SOURCE_FLAGS "${source_flags}"
                      KWB_HOOK_FLAGS "${hook_flags}"
                      KWB_OBSERVED_FLAGS_FILE ${CMAKE_CURRENT_BINARY_DIR}/observed.flags
                      KWB_ROOT ${PROJECT_SOURCE_DIR})

function(kwb_runtime_library name type)
  add_library(${name} ${type} ${ARGN})
  target_include_directories(${name} SYSTEM PRIVATE include)
  # The hooks read their caller's frame, and are too hot to leave unoptimised in any build.
  target_compile_options(${name} PRIVATE
                         -O2 -fno-omit-frame-pointer -fno-strict-aliasing -Wno-frame-address
                         -fno-semantic-interposition)
  target_link_libraries(${name} PRIVATE Boost::context Threads::Threads)
endfunction()

file(GLOB core CONFIGURE_DEPENDS runtime/*.cpp)
list(FILTER core EXCLUDE REGEX "/unobserved\\.cpp$")
kwb_runtime_library(kwb_runtime_core OBJECT ${core})
kwb_runtime_library(kwb_runtime_cpu STATIC runtime/unobserved.cpp
                    $<TARGET_OBJECTS:kwb_runtime_core>)
if(observed IN_LIST KWB_BACKENDS)
  file(GLOB observe CONFIGURE_DEPENDS observe/*.cpp)
  file(GLOB report CONFIGURE_DEPENDS report/*.cpp)
  kwb_runtime_library(kwb_runtime_observed STATIC ${observe} ${report}
                      $<TARGET_OBJECTS:kwb_runtime_core>)
  target_compile_options(kwb_runtime_observed PRIVATE -ftls-model=initial-exec)  # never a plug-in
  set_source_files_properties(${report} PROPERTIES COMPILE_OPTIONS -O0)  # quicker to build
  set_source_files_properties(report/source.cpp PROPERTIES
                              COMPILE_DEFINITIONS KWB_SOURCE_ROOT="${PROJECT_SOURCE_DIR}")
  target_link_libraries(kwb_runtime_observed PRIVATE kwb_base fmt::fmt nlohmann_json::nlohmann_json)
  # What a kernel does through the C library is seen by wrapping it: see observe/hooks.cpp.
  set(wrapped memcpy memmove memset malloc _Znwm _Znam __assert_fail)
  list(JOIN wrapped ",--wrap=" wrap)
  target_link_options(kwb_runtime_observed INTERFACE -Wl,--wrap=${wrap})

  # All that `./kwb inspect` and the grader need to compile a file of their own.
  add_dependencies(kwb_runtime_observed kwb_translate kwb_runtime_cpu)
  set(cxx_flags -std=c++20 -ffp-contract=off ${source_flags}
      -isystem ${CMAKE_CURRENT_SOURCE_DIR}/include)
  set(libraries $<TARGET_LINKER_FILE:Boost::context> -pthread)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/cpu-toolchain.txt CONTENT "version=1
compiler=${CMAKE_CXX_COMPILER}
translator=$<TARGET_FILE:kwb_translate>
flags=${cxx_flags}
lockstep_flags=${hook_flags}
observed_flags=${observed_flags}
cpu_libraries=$<TARGET_FILE:kwb_runtime_cpu>;${libraries}
observed_libraries=-Wl,--wrap=${wrap};$<TARGET_FILE:kwb_runtime_observed>;\
$<TARGET_FILE:kwb_base>;$<TARGET_LINKER_FILE:fmt::fmt>;${libraries}
")
endif()

# kwb_cpu_sources(TARGET cpu|observed FILE.cu ...) compiles CUDA source into TARGET as C++.
function(kwb_cpu_sources target backend)
  get_target_property(source_flags kwb_translate KWB_SOURCE_FLAGS)
  get_target_property(hook_flags kwb_translate KWB_HOOK_FLAGS)
  get_target_property(observed_file kwb_translate KWB_OBSERVED_FLAGS_FILE)
  get_target_property(root kwb_translate KWB_ROOT)
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
    string(REPLACE "../" "up/" name "${name}")
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}.translated/${name}.cpp)
    add_custom_command(OUTPUT ${output}
                       BYPRODUCTS ${output}.flags
                       COMMAND kwb_translate ${source} ${output} -I${root} ${hook_flags}
                       DEPENDS kwb_translate ${source}
                       DEPFILE ${output}.d
                       COMMENT "Translating ${name} for the ${backend} backend"
                       VERBATIM)
    # Flags come from a file, because only the translator knows which sources need lockstep.
    set(flags_file ${output}.flags)
    if(backend STREQUAL observed)
      set(flags_file ${observed_file})
    endif()
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES
                                COMPILE_OPTIONS "${source_flags};@${flags_file}"
                                OBJECT_DEPENDS ${flags_file})
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include)
  target_link_libraries(${target} PUBLIC kwb_runtime_${backend})
endfunction()
