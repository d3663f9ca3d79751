// What a prediction tells the reader: the time, what limits it, and what to try.
#include <fmt/format.h>

#include <algorithm>

#include "common/base/text.hpp"
#include "common/simulator/cards/card.hpp"
#include "common/simulator/report/report.hpp"
#include "common/simulator/report/source.hpp"

namespace kwb::sim {
namespace {

double share_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string duration(double microseconds) {
  const double time = microseconds / 1e3;
  return fmt::format("{:.{}f} ms", time, time < 0.1 ? 4 : time < 10 ? 3 : 1);
}

std::string cap_text(const Occupancy& occupancy) {
  const std::string cap = occupancy.cap;
  if (cap == "threads") return occupancy.share < 1 ? "the block's size" : "";
  if (cap == "blocks") return "the small size of the blocks";
  return cap == "grid" ? "the size of the grid" : cap == "registers" ? cap : "shared memory";
}

std::string advice_on_latency(const KernelReport& kernel, const Occupancy& occupancy) {
  if (occupancy.share < 0.5) {
    return "Too few warps run to hide their waits: run more (what caps them is " +
           cap_text(occupancy) + "), or give each several things to do at once.";
  }
  return kernel.counts.barriers > 4 * kernel.blocks
             ? "Warps wait for results and for each other: do more between barriers, or use "
               "shuffles."
             : "Each warp waits for one result at a time: let a thread load several elements, or "
               "wider ones, before it uses any.";
}

std::string advice_on_memory(const KernelReport& kernel, Resource limiter) {
  const Traffic global = kernel.counts.of(Space::kGlobal);
  const Traffic shared = kernel.counts.of(Space::kShared);
  const double used = share_of(global.bytes_used, global.sectors * kSectorBytes);
  if (limiter == kL1 && 4 * shared.conflicts > shared.passes + global.cache_lines) {
    return "Bank conflicts take " + percent(share_of(shared.conflicts, shared.passes)) +
           " of shared memory's passes: pad the rows, or let neighbouring lanes use neighbouring "
           "words.";
  }
  if (global.sectors > 4 * global.requests && used < 0.6 &&
      (limiter != kL1 || global.cache_lines > shared.passes)) {
    return "Only " + percent(used) +
           " of the bytes that requests move are used: let neighbouring lanes touch neighbouring "
           "addresses.";
  }
  if (limiter == kL1 && global.sectors < 2 * global.requests &&
      2 * global.requests > shared.passes) {
    return "Many loads give a whole warp the same value: keep such values in registers, or in "
           "constant memory.";
  }
  if (limiter == kL1)
    return "Load less often: keep values in registers, and let each thread compute several "
           "outputs.";
  const bool repeats = limiter == kL2 && kernel.prediction.value().l2_hit_rate() > 0.5;
  return repeats ? "Blocks fetch or write the same data again and again: keep it in shared "
                   "memory or in registers."
                 : "Only fewer bytes will help: use smaller types, or join this kernel with "
                   "the next.";
}

std::string verdict(const KernelReport& kernel) {
  const Prediction& prediction = kernel.prediction.value();
  const Resource limiter = prediction.limiter();
  std::string text = fmt::format(
      "{}: {}{}, limited by {}{}\n", kernel.name, duration(prediction.time),
      kernel.launches > 1 ? " in " + with_commas(kernel.launches) + " launches" : "",
      name_of(limiter).text,
      limiter < kLatency ? " (busy " + percent(prediction.share_busy(limiter)) + " of the time)"
                         : "");
  for (const auto& [site, share] : prediction.costly_sites()) {
    const Place& place = place_of(site);
    std::string source = source_line(place);
    source.erase(0, source.find_first_not_of(" \t"));
    text += fmt::format("  {:>4}  {}:{}  {}\n", percent(share), short_path(place.file), place.line,
                        source);
  }
  const auto [registers, spilled] = prediction.assembly;
  const std::string cap = cap_text(prediction.occupancy);
  text += fmt::format(
      "  {}\n  {}; occupancy {}{}\n", advice(kernel),
      registers == 0 ? "Registers unknown, for want of ptxas"
      : spilled == 0
          ? fmt::format("{} registers, no spills", registers)
          : fmt::format("{} registers, {} bytes spilled (not in the time)", registers, spilled),
      percent(prediction.occupancy.share), cap.empty() ? "" : ", capped by " + cap);
  text += "  " + with_commas(std::llround(prediction.instructions)) + " instructions";
  if (prediction.l1_sectors > 0) {
    text += fmt::format("; loads hit L1 {} and L2 {}", percent(prediction.l1_hit_rate()),
                        percent(prediction.l2_hit_rate()));
  }
  return text + "\n\n";
}

// For several variants: a line for each, and one for each of its kernels.
std::string overview(const Report& report) {
  constexpr std::size_t kLongestName = 36;
  std::string text;
  for (const auto& [variant, time] : report.predicted_ms) {
    text += fmt::format("{:<{}}  {:>10}  {:.2f}x\n", variant, kLongestName + 2,
                        duration(1e3 * time), report.predicted_ms[0].second / time);
    for (const KernelReport& kernel : report.kernels) {
      if (kernel.variant != variant || !kernel.prediction) continue;
      text += fmt::format("  {:<{}}  {:>10}  {}\n", kernel.name.substr(0, kLongestName),
                          kLongestName, duration(kernel.prediction->time),
                          name_of(kernel.prediction->limiter()).text);
    }
  }
  return text + "\n";
}

}  // namespace

std::string advice(const KernelReport& kernel) {
  const Prediction& prediction = kernel.prediction.value();
  const double lanes = kernel.counts.active_lanes();
  switch (const Resource limiter = prediction.limiter()) {
    case kL1:
    case kL2:
    case kDram:
      return advice_on_memory(kernel, limiter);
    case kAtomics:
      return "Combine values within a warp or a block first, so that fewer atomics are left. If "
             "blocks do that already, use fewer of them, and give each more work.";
    case kLatency:
      return advice_on_latency(kernel, prediction.occupancy);
    case kLaunches:
      return kernel.blocks > kernel.launches * 8 * played_card()->multiprocessors
                 ? "Blocks end as fast as the card can start them: use fewer, and give each more "
                   "work."
                 : "Starting the kernel takes longer than its work: give it more, or join it with "
                   "another.";
    case kDoublePipe:
      return "Use float where it is exact enough, and write constants as 1.0f.";
    case kSpecialPipe:
      return "Do fewer divisions, roots and conversions: work out once what does not change.";
    case kFloatPipe:
    case kHalfPipe:
    case kTensorPipe:
      return "The arithmetic runs near the card's peak: only less of it, or a narrower type, will "
             "help.";
    default:
      return lanes > 0 && lanes < 20
                 ? fmt::format(
                       "Only {:.0f} of a warp's 32 lanes are active: give neighbouring lanes the "
                       "same way to go.",
                       lanes)
                 : "Do fewer instructions: move work out of loops, and let each thread handle "
                   "several elements, so that they share their indices.";
  }
}

std::string verdicts_text(const Report& report) {
  const Card& card = *played_card();
  if (!card.has_rates()) {
    return "No time is predicted: nobody has measured the " + card.name +
           ". docs/prediction.md tells how.\n\n";
  }
  if (std::ranges::none_of(report.kernels,
                           [](auto& kernel) { return kernel.prediction.has_value(); }))
    return "";
  std::string text = "Predicted for the " + card.label() + ", not measured:\n\n";
  if (report.predicted_ms.size() > 1) return text + overview(report);
  for (const auto& [variant, time] : report.predicted_ms)
    text += variant + " takes " + duration(1e3 * time) + " in all.\n\n";
  for (const KernelReport& kernel : report.kernels)
    text += kernel.prediction ? verdict(kernel) : "";
  return text;
}

}  // namespace kwb::sim
