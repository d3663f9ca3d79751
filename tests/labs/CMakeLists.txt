kwb_add_pytest_modules(labs labs)
