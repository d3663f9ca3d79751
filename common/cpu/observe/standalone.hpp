// A program with its own main() reports when it exits, if its environment asks for that:
//
//   KWB_INSPECT_JSON=FILE     the report as JSON
//   KWB_INSPECT_TEXT=FILE     the report for a terminal
//   KWB_INSPECT_THREADS=N     a launch with more threads is counted on a sample of its blocks
#pragma once

namespace kwb::cpu {

// Returns whether a report is wanted.
bool start_standalone_report();
void finish_standalone_report();

}  // namespace kwb::cpu
