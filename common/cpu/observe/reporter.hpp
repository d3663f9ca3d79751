#pragma once

#include <string>

#include "common/cpu/observe/access.hpp"
#include "common/cpu/observe/regions.hpp"

namespace kwb::cpu {

// Adds the hazards of one launch to the findings, and helps to word them.
class Reporter {
 public:
  explicit Reporter(const Launch& launch)
      : launch_(launch),
        kernel_{launch.function, launch.site.kernel, launch.site.file, launch.site.line} {}

  struct Words {
    std::string message;
    std::string hint;
    std::string other_role = "the launch";
  };

  // `describe()` gives the Words, and is called only the first time.
  template <class Describe>
  void report(HazardKind kind, SiteId site, SiteId other_site, Describe describe) const {
    if (Findings::get().repeat(kind, site, other_site, kernel_)) return;
    const Words words = describe();
    Findings::get().add(
        {kind, site, other_site, words.message, words.hint, words.other_role, kernel_});
  }

  [[nodiscard]] const KernelId& kernel() const { return kernel_; }

  // "thread (3, 1) of block 7"
  [[nodiscard]] std::string thread(int rank, std::uint64_t block) const;
  // "reads 4 bytes at offset 128 of the shared array `tile` of 4,096 bytes"
  [[nodiscard]] static std::string action(const Access& access, const Region& region);

 private:
  const Launch& launch_;
  KernelId kernel_;
};

std::string capitalised(std::string text);
std::string hexadecimal(std::uint64_t value);

}  // namespace kwb::cpu
