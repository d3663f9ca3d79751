#include "common/cpu/report/source.hpp"

#include <fmt/format.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

namespace kwb::cpu {
namespace {

struct Symbol {
  std::string function;
  std::vector<Place> places;  // innermost first, through inlined calls
};

std::map<std::uintptr_t, Symbol>& symbols() {
  static auto* const known = new std::map<std::uintptr_t, Symbol>;  // needed during exit()
  return *known;
}

std::uintptr_t load_address() {
  std::uintptr_t address = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* program, std::size_t /*size*/, void* out) {
        *static_cast<std::uintptr_t*>(out) = program->dlpi_addr;
        return 1;
      },
      &address);
  return address;
}

std::vector<std::string> output_of(const std::string& command) {
  std::vector<std::string> lines(1);
  if (FILE* pipe = popen(command.c_str(), "r")) {  // NOLINT(bugprone-command-processor)
    for (int c = fgetc(pipe); c != EOF; c = fgetc(pipe)) {
      if (c == '\n') {
        lines.emplace_back();
      } else {
        lines.back() += static_cast<char>(c);
      }
    }
    pclose(pipe);
  }
  lines.pop_back();
  return lines;
}

// A copy constructor or an assignment, whose accesses belong to the line that copies. The compiler
// places its own at the line of `struct`.
bool is_copy(const std::string& signature) {
  // The parameter's type may hold "(anonymous namespace)" too.
  std::size_t parameters = signature.size();
  for (int depth = 0; parameters > 0;) {
    const char c = signature[--parameters];
    depth += c == ')' ? 1 : c == '(' ? -1 : 0;
    if (depth == 0) break;
  }
  const std::size_t open = signature.rfind("::", parameters);
  if (open == std::string::npos || !signature.ends_with("&)")) return false;
  const std::string name = signature.substr(open + 2, parameters - open - 2);
  const std::string scope = signature.substr(0, open);
  const std::string type = "::" + name;
  return name == "operator=" || ("::" + scope).ends_with(type) ||
         ("::" + scope).find(type + "<") != std::string::npos;
}

// For each address, addr2line prints it, and then a function and a FILE:LINE for each inlined call.
void run_addr2line(const std::vector<std::uintptr_t>& addresses) {
  std::string command = fmt::format("addr2line -a -f -i -C -e /proc/{}/exe", getpid());
  const std::uintptr_t base = load_address();
  for (const std::uintptr_t address : addresses) {
    command += fmt::format(" {:x}", address - base - 1);  // inside the call, not after it
    symbols()[address];
  }
  const std::vector<std::string> lines = output_of(command);
  std::size_t at = 0;
  for (const std::uintptr_t address : addresses) {
    Symbol& symbol = symbols()[address];
    for (++at; at + 1 < lines.size() && !lines[at].starts_with("0x"); at += 2) {
      symbol.function = lines[at];
      const std::string& where = lines[at + 1];
      const std::size_t colon = where.rfind(':');
      const auto line = static_cast<int>(std::strtol(where.c_str() + colon + 1, nullptr, 10));
      if (line > 0 && !is_copy(symbol.function)) {
        symbol.places.push_back(
            {std::filesystem::path(where.substr(0, colon)).lexically_normal(), line});
      }
    }
  }
}

bool is_library(const std::string& file) {
  return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") ||
         file.find("/include/c++/") != std::string::npos ||
         file.find("/common/cpu/") != std::string::npos;
}

// Drops what lies outside the name: the result's type, namespaces, and the parameters.
std::string bare_name(std::string signature) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = signature.find(kAnonymous)) != std::string::npos;) {
    signature.erase(at, kAnonymous.size());
  }
  std::string name;
  int depth = 0;
  for (std::size_t at = 0; at < signature.size(); ++at) {
    const char c = signature[at];
    depth += c == '<' ? 1 : c == '>' ? -1 : 0;
    if (depth == 0 && c == '(') break;
    if (depth == 0 && c == ' ') {
      name.clear();
    } else if (signature.compare(at, 2, "::") == 0 && !name.ends_with('>')) {
      name.resize(name.find_last_of("<, (") + 1);
      ++at;
    } else {
      name += c;
    }
  }
  return name;
}

}  // namespace

void look_up(const std::vector<std::uintptr_t>& return_addresses) {
  constexpr std::size_t kBatch = 4096;  // a command line has a limit
  std::vector<std::uintptr_t> batch;
  for (const std::uintptr_t address : std::set(return_addresses.begin(), return_addresses.end())) {
    if (!symbols().contains(address)) batch.push_back(address);
    if (batch.size() == kBatch) {
      run_addr2line(batch);
      batch.clear();
    }
  }
  if (!batch.empty()) run_addr2line(batch);
}

std::optional<Place> place_of(const CallStack& stack) {
  look_up(stack);
  for (const std::uintptr_t address : stack) {
    for (const Place& place : symbols()[address].places) {
      if (!is_library(place.file)) return place;
    }
  }
  return std::nullopt;
}

std::string function_name(const void* function) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(function) + 1;
  look_up({address});
  const std::string& signature = symbols()[address].function;
  return signature == "??" ? "" : bare_name(signature);
}

std::string short_path(const std::string& file) {
  std::error_code ignored;
  for (const std::string& folder :
       {std::string(KWB_SOURCE_ROOT), std::filesystem::current_path(ignored).string()}) {
    if (!folder.empty() && file.starts_with(folder + "/")) return file.substr(folder.size() + 1);
  }
  return file;
}

std::string source_line(const Place& place) {
  static auto* const files = new std::map<std::string, std::vector<std::string>>;
  const auto [entry, is_new] = files->try_emplace(place.file);
  std::vector<std::string>& lines = entry->second;
  if (is_new) {
    std::ifstream file(place.file);
    if (!file) {  // an installed program has a copy of its sources
      std::error_code ignored;
      const auto program = std::filesystem::read_symlink("/proc/self/exe", ignored);
      file.open(program.parent_path() / "../../share/kwb/source" / short_path(place.file));
    }
    for (std::string line; std::getline(file, line);) {
      line.erase(line.find_last_not_of(" \t\r") + 1);
      lines.push_back(line);
    }
  }
  const auto index = static_cast<std::size_t>(place.line - 1);
  return index < lines.size() ? lines[index] : "";
}

}  // namespace kwb::cpu
