// Makes steps and outputs by the names that specs give them, so that adding one touches no list.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "ops/common/error.h"
#include "ops/common/spec.h"

namespace tfpicpac {

// A static object of this type makes a function known by name. Each signature has names of its own.
template <typename Signature>
class Registered {
 public:
  Registered(const char* name, Signature* make) { Makers()[name] = make; }

  // `what` is the kind of thing that is made, for the message if there is none.
  static Signature* Find(const char* what, const std::string& name) {
    const auto found = Makers().find(name);
    if (found != Makers().end()) return found->second;
    Fail(ErrorKind::kBadArgument, "this version of tfpicpac has no ", what, " named '", name,
         "'; upgrade it");
  }

 private:
  static std::map<std::string, Signature*>& Makers() {
    // Never destroyed: TensorFlow's threads may still make kernels while the process exits.
    static auto& makers = *new std::map<std::string, Signature*>;
    return makers;
  }
};

// What to register for a class that is made from its spec. `Base` follows from the signature.
template <typename T, typename Base>
std::unique_ptr<Base> Make(const Spec& spec) {
  return std::make_unique<T>(spec);
}

}  // namespace tfpicpac
