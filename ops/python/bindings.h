// Each file here exposes one part of the core to Python, as a submodule of tfpicpac._core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "ops/common/spec.h"

namespace tfpicpac {

namespace py = pybind11;

// A static Submodule adds `tfpicpac._core.<name>`, which `bind` fills when the module is imported.
struct Submodule {
  Submodule(const char* name, void (*bind)(py::module_&));
};

// Runs `work` while other Python threads run too.
template <typename Work>
auto Unlocked(Work work) {
  const py::gil_scoped_release unlocked;
  return work();
}

// The same for the whole of a bound function.
using WithoutGil = py::call_guard<py::gil_scoped_release>;

// Binds a class whose constructor takes a Spec. Python gives that as JSON.
template <typename T>
py::class_<T> BindFromSpec(py::module_& module, const char* name) {
  return py::class_<T>(module, name).def(py::init([](const std::string& spec) {
    return Unlocked([&] { return std::make_unique<T>(Spec::Parse(spec)); });
  }));
}

}  // namespace tfpicpac
