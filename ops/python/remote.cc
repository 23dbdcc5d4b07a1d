// tfpicpac._core.remote: the downloader's side of the queue in ops/records/downloads.h.
#include "ops/python/bindings.h"
#include "ops/records/downloads.h"

namespace tfpicpac {
namespace {

// Running Python code also lets Ctrl-C through to the main thread.
void EndWaitIfInterrupted() {
  if (!GilReleased::is_released_here()) return;
  const py::gil_scoped_acquire locked;
  py::module_::import("tfpicpac._base.parallel").attr("raise_if_abandoned")();
}

const Submodule kRemote("remote", [](py::module_& module) {
  py::class_<DownloadJob>(module, "Job")
      .def_readonly("id", &DownloadJob::id)
      .def_readonly("url", &DownloadJob::url)
      .def_property_readonly("connection", [](const DownloadJob& job) { return job.download.connection; })
      .def_property_readonly("name", [](const DownloadJob& job) { return py::bytes(job.download.name); })
      .def_property_readonly("start", [](const DownloadJob& job) { return job.download.start; })
      .def_property_readonly("end", [](const DownloadJob& job) { return job.download.end; })
      .def_property_readonly("destination",
                             [](const DownloadJob& job) { return py::bytes(job.download.destination); });
  module.def("start", [] { StartDownloads(EndWaitIfInterrupted); });
  module.def("stop", StopDownloads);
  module.def("next_job", NextDownloadJob, WithoutGil());
  // The job's id becomes the number of the connection.
  module.def("connected", [](int64_t id, uint64_t size, const std::string& version, Bytes cache_folder,
                             uint64_t block_bytes) {
    FinishDownloadJob(id, {id, size, version, std::string(cache_folder), block_bytes}, std::nullopt);
  });
  module.def("downloaded", [](int64_t id) { FinishDownloadJob(id, {}, std::nullopt); });
  // Neither kind is one that a dataset may skip.
  module.def("failed", [](int64_t id, Bytes message, bool is_missing) {
    FinishDownloadJob(id, {},
                      Error(is_missing ? ErrorKind::kNotFound : ErrorKind::kIo, std::string(message)));
  });
});

}  // namespace
}  // namespace tfpicpac
