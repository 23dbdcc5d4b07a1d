#include "ops/engine/output.h"

#include <map>

#include "ops/common/error.h"

namespace tfpicpac {
namespace {

auto& Makers() {
  static std::map<std::string, OutputKind::Maker> makers;
  return makers;
}

}  // namespace

OutputKind::OutputKind(const char* name, Maker make) { Makers()[name] = make; }

Output MakeOutput(const Spec& output, const Spec& all) {
  const auto found = Makers().find(output["kind"].String());
  if (found == Makers().end()) {
    Fail(ErrorKind::kBadArgument, "this version of tfpicpac has no output '", output["kind"].String(),
         "'; upgrade it");
  }
  return found->second(output, all);
}

void RequireType(const Spec& output, DType type) {
  if (ParseDType(output["dtype"]) == type) return;
  Fail(ErrorKind::kBadArgument, "the output '", output["kind"].String(), "' cannot be ",
       output["dtype"].String());
}

}  // namespace tfpicpac
