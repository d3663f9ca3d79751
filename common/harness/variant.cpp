#include "common/harness/variant.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <string>
#include <tuple>

#include "common/base/error.hpp"

namespace kwb {

void add_variant(VariantList& list, VariantInfo& variant, std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  variant.file = file;
  const bool numbered =
      file.starts_with('v') &&
      std::from_chars(file.data() + 1, file.data() + file.size(), variant.step).ec == std::errc{};
  if (!numbered) {
    variant.role = file.starts_with("peer_") ? Role::kPeer : Role::kSide;
    variant.step = -1;
  }
  const auto comes_first = [](const VariantInfo* a, const VariantInfo* b) {
    return std::tie(a->role, a->step, a->file) < std::tie(b->role, b->step, b->file);
  };
  list.insert(std::upper_bound(list.begin(), list.end(), &variant, comes_first), &variant);
}

VariantList ladder_of(const VariantList& list) {
  VariantList ladder;
  std::copy_if(list.begin(), list.end(), std::back_inserter(ladder),
               [](const VariantInfo* variant) { return variant->role == Role::kStep; });
  return ladder;
}

const VariantInfo& find_variant(const VariantList& list, std::string_view name) {
  const VariantList ladder = ladder_of(list);
  if (name == "best" && !ladder.empty()) return *ladder.back();
  for (const VariantInfo* variant : list) {
    if (variant->name == name) return *variant;
  }
  std::string names;
  for (const VariantInfo* variant : list) names.append(variant->name).append(", ");
  throw InputError("There is no variant '" + std::string(name) + "'. Choose from " + names +
                   "or best.");
}

}  // namespace kwb
