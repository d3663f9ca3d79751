function(kwb_add_lint_test name)
  add_test(NAME lint-${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${PROJECT_SOURCE_DIR}/tools/python.sh ${ARGN})
  set_tests_properties(lint-${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS lint
                       ENVIRONMENT KWB_BUILD_DIR=${PROJECT_BINARY_DIR})
endfunction()

foreach(linter format tidy ruff mypy shellcheck)
  kwb_add_lint_test(${linter} tools/lint.py --only ${linter})
endforeach()
# clang-tidy takes every core.
set_tests_properties(lint-tidy PROPERTIES RUN_SERIAL ON)

kwb_add_lint_test(tables -m kernel_workbook.tables --check)
