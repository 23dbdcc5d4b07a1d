// Each file here exposes one part of the core to Python, as a submodule of tfpicpac._core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace tfpicpac {

namespace py = pybind11;

// A static Submodule adds `tfpicpac._core.<name>`, which `bind` fills when the module is imported.
struct Submodule {
  Submodule(const char* name, void (*bind)(py::module_&));
};

}  // namespace tfpicpac
