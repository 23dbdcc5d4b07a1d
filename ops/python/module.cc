#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "ops/common/error.h"
#include "ops/common/simd.h"
#include "ops/python/bindings.h"
#include "ops/records/links.h"

namespace tfpicpac {
namespace {

auto& Submodules() {
  static std::vector<std::pair<const char*, void (*)(py::module_&)>> submodules;
  return submodules;
}

py::object ExceptionType(const Error& error) {
  const ErrorKind kind = error.kind();
  const auto ours = [](const char* name) -> py::object {
    return py::module_::import("tfpicpac._base.errors").attr(name);
  };
  if (kind == ErrorKind::kBadData) return ours("DataError");
  if (dynamic_cast<const MissingLink*>(&error)) return ours("LinkedFileNotFoundError");
  return py::reinterpret_borrow<py::object>(kind == ErrorKind::kBadArgument ? PyExc_ValueError
                                            : kind == ErrorKind::kNotFound  ? PyExc_FileNotFoundError
                                                                            : PyExc_OSError);
}

void Translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // File names need not be UTF-8.
    PyObject* text = PyUnicode_DecodeUTF8(error.what(), std::strlen(error.what()), "backslashreplace");
    PyErr_SetObject(ExceptionType(error).ptr(), py::reinterpret_steal<py::object>(text).ptr());
  }
}

}  // namespace

Submodule::Submodule(const char* name, void (*bind)(py::module_&)) { Submodules().emplace_back(name, bind); }

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(Translate);
  module.attr("SPEC_VERSION") = kSpecVersion;
  if (const char* limit = std::getenv("TFPICPAC_SIMD"); limit && *limit) LimitSimdTarget(limit);
  module.def("simd_target", [] { return std::string(SimdTargetName(ChosenSimdTarget())); });
  module.def("limit_simd_target", [](const std::string& limit) { LimitSimdTarget(limit); });
  for (const auto& [name, bind] : Submodules()) {
    py::module_ submodule = module.def_submodule(name);
    bind(submodule);
  }
}

}  // namespace tfpicpac
