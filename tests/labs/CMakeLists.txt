# One ctest test for each test_*.py, so that they run side by side and can be picked by name.
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM stem)
  string(REPLACE test_ labs- test ${stem})
  add_test(NAME ${test} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${PROJECT_SOURCE_DIR}/tools/python.sh -m pytest -q -p no:cacheprovider ${module})
  set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 LABELS labs
                       ENVIRONMENT KWB_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
