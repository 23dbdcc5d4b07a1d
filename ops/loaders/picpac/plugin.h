// Transforms from users' libraries; tfpicpac_transform.h is their side. A step names its library's path, so
// each process and each of our two libraries loads it for itself.
#pragma once

#include <string>

#include "ops/common/spec.h"

namespace tfpicpac::picpac {

// Throws unless the path is a library with a factory. Libraries are never unloaded.
void CheckLibrary(const std::string& path);

// Whether the step's library takes it on. Throws if the library refuses its parameters.
bool LibraryAccepts(const Spec& step);

}  // namespace tfpicpac::picpac
