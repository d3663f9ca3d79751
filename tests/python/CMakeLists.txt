kwb_add_pytest_modules(python python)
