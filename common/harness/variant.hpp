// The variant registry. A variant's file ends with
//
//   KWB_VARIANT(Operation, {.name = "baseline", .idea = "One line."}, {mean_dist2});
//
// where Operation is the chapter's struct of function pointers. The file's name gives its place:
// v0_*, v1_*, ... are the ladder; peer_* and side_* are timed beside it.
#pragma once

#include <string_view>
#include <vector>

namespace kwb {

enum class Role {
  kStep,  // a rung of the ladder
  kSide,  // an experiment of ours, or another mode of the operation
  kPeer,  // a library's answer to the same problem
};

struct VariantInfo {
  std::string_view name{};
  std::string_view idea{};
  std::string_view hazard{};  // a race that is kept because it is the lesson; else empty
  bool on_host = false;       // plain C++, timed by the host's clock
  std::string_view file{};    // this and the rest are set on registration
  Role role = Role::kStep;
  int step = 0;
};

template <class Operation>
struct Variant : VariantInfo {
  Operation operation;
};

// Ladder first, in order.
using VariantList = std::vector<const VariantInfo*>;

// Reads role and step from the file's name, and inserts the variant at its place.
void add_variant(VariantList& list, VariantInfo& variant, std::string_view path);

VariantList ladder_of(const VariantList& list);

// "best" names the last step. Throws InputError, with the names there are.
const VariantInfo& find_variant(const VariantList& list, std::string_view name);

template <class Operation>
VariantList& variants() {
  static VariantList list;
  return list;
}

// The functions of a variant that is known to be one of this operation.
template <class Operation>
const Operation& operation_of(const VariantInfo& variant) {
  return static_cast<const Variant<Operation>&>(variant).operation;
}

template <class Operation>
const Operation& find_operation(std::string_view name) {
  return operation_of<Operation>(find_variant(variants<Operation>(), name));
}

template <class Operation>
class Registration {
 public:
  Registration(std::string_view path, const VariantInfo& info, const Operation& operation)
      : variant_{info, operation} {
    add_variant(variants<Operation>(), variant_, path);
  }

 private:
  Variant<Operation> variant_;
};

}  // namespace kwb

#define KWB_JOIN_(a, b) a##b
#define KWB_JOIN(a, b) KWB_JOIN_(a, b)
#define KWB_VARIANT(Operation, ...) \
  static ::kwb::Registration<Operation> KWB_JOIN(registration_, __LINE__)(__FILE__, __VA_ARGS__)
