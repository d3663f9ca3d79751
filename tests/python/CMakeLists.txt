kwb_add_pytest_modules(python python)
set_tests_properties(python-browser PROPERTIES SKIP_REGULAR_EXPRESSION "no browser: ")

# In one process, since PyTorch takes seconds to start.
kwb_add_pytest(python-pytorch python pytorch)
set_tests_properties(python-pytorch PROPERTIES SKIP_REGULAR_EXPRESSION ": no PyTorch")

# python.sh runs these where set-up has put PyTorch, if it has.
set_property(TEST python-forms python-kernels python-pytorch python-searches
             APPEND PROPERTY ENVIRONMENT KWB_USES_TORCH=1)
