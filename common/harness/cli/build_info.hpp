// Defined in a file that common/cmake/BuildInfo.cmake writes at build time.
#pragma once

namespace kwb::cli {

extern const char* const kVersion;
extern const char* const kCommit;  // ends in "-dirty" if tracked files had changes
extern const char* const kBuildType;

}  // namespace kwb::cli
