foreach(way archive fetch_content pip)
  add_test(NAME install-${way} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${PROJECT_SOURCE_DIR}/tools/python.sh -m pytest -q -p no:cacheprovider
                   ${CMAKE_CURRENT_SOURCE_DIR}/test_install.py::test_${way})
  set_tests_properties(install-${way} PROPERTIES SKIP_RETURN_CODE 77 LABELS install COST 100
                       ENVIRONMENT KWB_BUILD_DIR=${PROJECT_BINARY_DIR})
endforeach()
