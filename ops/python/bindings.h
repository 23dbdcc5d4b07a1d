// Each file here exposes one part of the core to Python, as a submodule of tfpicpac._core.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <unistd.h>

#include "ops/common/spec.h"

// Makes the stubs call this type bytes, where pybind11 would call it str.
template <>
struct pybind11::detail::type_caster<tfpicpac::Bytes> : string_caster<tfpicpac::Bytes, true> {
  static constexpr auto name = const_name("bytes");
};

namespace tfpicpac {

namespace py = pybind11;

// A static Submodule adds `tfpicpac._core.<name>`, which `bind` fills when the module is imported.
struct Submodule {
  Submodule(const char* name, void (*bind)(py::module_&));
};

// Lets go of the interpreter's lock while it lives.
//
// Before 3.14, Python ends a daemon thread that asks for the lock during shutdown by unwinding its stack. In
// py::gil_scoped_release that aborts the process. Here the thread waits for the end instead, as from 3.14 on.
class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) { is_released_here_ = true; }
  GilReleased(const GilReleased&) = delete;

  // Whether Python is waiting on this thread for a bound function, as it never is on TensorFlow's threads.
  static bool is_released_here() { return is_released_here_; }

  ~GilReleased() {
    is_released_here_ = false;
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  static inline thread_local bool is_released_here_ = false;
  PyThreadState* state_;
};

// Runs `work` while other Python threads run too.
template <typename Work>
auto Unlocked(Work work) {
  const GilReleased unlocked;
  return work();
}

// The same for the whole of a bound function.
using WithoutGil = py::call_guard<GilReleased>;

template <typename T>
std::unique_ptr<T> FromSpec(const std::string& json) {
  return Spec::Build(json, [](const Spec& spec) { return std::make_unique<T>(spec); });
}

// Binds a class whose constructor takes a Spec. Python gives that as JSON.
template <typename T>
py::class_<T> BindFromSpec(py::module_& module, const char* name) {
  return py::class_<T>(module, name).def(py::init([](const std::string& spec) {
    return Unlocked([&] { return FromSpec<T>(spec); });
  }));
}

}  // namespace tfpicpac
