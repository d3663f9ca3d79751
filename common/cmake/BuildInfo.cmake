# Run as a script at each build: writes OUTPUT, if the commit is not the one that it names already.
execute_process(COMMAND git describe --always --dirty --abbrev=10 --exclude=*
                WORKING_DIRECTORY ${SOURCE_DIR} OUTPUT_VARIABLE commit
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT [[
#include "common/harness/cli/build_info.hpp"

const char* const kwb::cli::kVersion = "@VERSION@";
const char* const kwb::cli::kCommit = "@commit@";
const char* const kwb::cli::kBuildType = "@BUILD_TYPE@";
]] @ONLY)
