#include "ops/engine/output.h"

namespace tfpicpac {

Output MakeOutput(const Spec& output, const Spec& all) {
  return OutputKind::Find("output", output["kind"].String())(output, all);
}

void RequireType(const Spec& output, DType type) {
  if (ParseDType(output["dtype"]) == type) return;
  Fail(ErrorKind::kBadArgument, "the output '", output["kind"].String(), "' cannot be ",
       output["dtype"].String());
}

}  // namespace tfpicpac
