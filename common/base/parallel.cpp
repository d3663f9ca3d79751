#include "common/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace kwb {

void parallel_for(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
  constexpr std::size_t kRangesPerCore = 16;  // so that uneven ranges even out
  const std::size_t cores = std::max(1U, std::thread::hardware_concurrency());
  const std::size_t range = count / (cores * kRangesPerCore) + 1;

  std::atomic<std::size_t> next = 0;
  const auto take_ranges = [&] {
    for (std::size_t begin = 0; (begin = next.fetch_add(range)) < count;) {
      work(begin, std::min(begin + range, count));
    }
  };
  std::vector<std::future<void>> others;
  for (std::size_t core = 1; core < std::min(cores, count); ++core) {
    others.push_back(std::async(std::launch::async, take_ranges));
  }
  take_ranges();
  for (auto& other : others) other.get();
}

}  // namespace kwb
