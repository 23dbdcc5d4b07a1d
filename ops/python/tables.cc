// tfpicpac._core.tables: lends the engine a table's columns, without copying its images.

#include <mutex>

#include "ops/engine/lent_tables.h"
#include "ops/engine/read_file.h"
#include "ops/python/arrays.h"
#include "ops/records/fork_safe_mutex.h"

namespace tfpicpac {
namespace {

using namespace py::literals;

// Drops a reference from any thread. TensorFlow's must not wait for the interpreter's lock, since its holder
// may be waiting for them. So they leave the reference for the main thread.
void DropReference(PyObject* object) {
  static auto& waiting = *new std::vector<PyObject*>;
  if (!Py_IsInitialized()) return;
  if (PyGILState_Check()) {
    Py_DECREF(object);
    return;
  }
  {
    const std::lock_guard lock(ForkSafeMutex<PyObject>());
    waiting.push_back(object);
  }
  const auto drop_waiting = [](void*) {
    std::vector<PyObject*> taken;
    {
      const std::lock_guard lock(ForkSafeMutex<PyObject>());
      taken.swap(waiting);
    }
    for (PyObject* each : taken) Py_DECREF(each);
    return 0;
  };
  Py_AddPendingCall(drop_waiting, nullptr);  // if Python's queue is full, the next call drops this one too
}

// The last three axes of an array, as an image.
StoredArray LastAxes(const py::array& array, int rank) {
  const py::dtype dtype = array.dtype();
  StoredArray image;
  image.type = {dtype.kind(), int(dtype.itemsize()), dtype.byteorder() == '>'};
  const auto fits = [](py::ssize_t side) { return side <= INT32_MAX; };
  if (array.ndim() != rank || !DepthFor(image.type) ||
      !std::all_of(array.shape() + rank - 3, array.shape() + rank, fits)) {
    throw py::value_error(Concat("expected ", rank, " axes of numbers, but got ", std::string(py::str(dtype)),
                                 " of shape ", ShapeText(array)));
  }
  image.data = static_cast<const uint8_t*>(array.data());
  image.height = array.shape(rank - 3);
  image.width = array.shape(rank - 2);
  image.channels = array.shape(rank - 1);
  image.strides = {array.strides(rank - 3), array.strides(rank - 2), array.strides(rank - 1)};
  return image;
}

// Makes the functions of SampleTable from Python's objects, which it keeps alive.
class ColumnViews {
 public:
  ColumnViews(int64_t count, int64_t max_file_bytes) : count_(count), max_file_bytes_(max_file_bytes) {}

  const py::list& kept() const { return kept_; }

  // `column` is None, an array [rows, height, width, channels], or a list of cells. A cell is a path, encoded
  // bytes, an array of such bytes, or an array [height, width, channels].
  SampleTable::Images Images(const py::object& column) {
    if (column.is_none()) return {};
    if (py::isinstance<py::array>(column)) {
      const py::array stack = Keep(column);
      return StackedImages(LastAxes(stack, 4), stack.strides(0));
    }
    std::vector<Cell> cells;
    for (const py::handle cell : Keep(py::tuple(column))) cells.push_back(CellOf(cell));
    return [cells = std::move(cells), limit = max_file_bytes_](int64_t row, Arena& arena) -> StoredImage {
      const Cell& cell = cells[row];
      if (cell.path.empty()) return cell.image;
      return ReadFile(cell.path, limit, arena);
    };
  }

  // `column` is None, a contiguous array with a value in each row, or a list of bytes.
  SampleTable::Values Values(const py::object& column) {
    if (column.is_none()) return {};
    if (py::isinstance<py::array>(column)) {
      const py::array values = Keep(py::array::ensure(column, py::array::c_style));
      return [data = static_cast<const char*>(values.data()), size = values.nbytes() / count_](int64_t row) {
        return Bytes(data + row * size, size);
      };
    }
    std::vector<Bytes> values;
    for (const py::handle cell : Keep(py::tuple(column))) values.push_back(Bytes(cell.cast<py::bytes>()));
    return [values = std::move(values)](int64_t row) { return values[row]; };
  }

 private:
  struct Cell {
    StoredImage image;
    std::string path;
  };

  static Cell CellOf(py::handle cell) {
    if (py::isinstance<py::str>(cell)) {
      return {{}, py::module_::import("os").attr("fsencode")(cell).cast<std::string>()};
    }
    if (!py::isinstance<py::array>(cell)) return {{Bytes(cell.cast<py::bytes>()), std::nullopt}, {}};
    const auto array = py::reinterpret_borrow<py::array>(cell);
    if (array.ndim() != 1 || array.strides(0) != array.itemsize()) return {{{}, LastAxes(array, 3)}, {}};
    return {{Bytes(static_cast<const char*>(array.data()), array.nbytes()), std::nullopt}, {}};
  }

  template <typename Column>
  Column Keep(Column column) {
    if (int64_t(py::len(column)) != count_) {
      throw py::value_error(Concat("a column has ", py::len(column), " rows, not ", count_));
    }
    kept_.append(column);
    return column;
  }

  int64_t count_, max_file_bytes_;
  py::list kept_;
};

// The engine finds the table by its token while this lives, and for as long after as a dataset uses it.
struct Loan {
  std::shared_ptr<const SampleTable> table;
};

Loan Lend(const std::string& token, const std::string& origin, const Contiguous<int64_t>& lines,
          const py::object& images, const std::map<std::string, py::object>& named_images,
          const py::object& annotations, const Contiguous<float>& labels, const py::object& filenames,
          const std::vector<py::object>& columns, int64_t max_file_bytes) {
  auto table = std::make_unique<SampleTable>();
  table->count = lines.size();
  if (table->count == 0 || images.is_none()) throw py::value_error("there are no images");
  ColumnViews views(table->count, max_file_bytes);
  table->place = [origin, line = views.Values(lines)](int64_t row) {
    return Concat(origin, " ", Load<int64_t>(line(row).data()));
  };
  table->images = views.Images(images);
  for (const auto& [name, column] : named_images) {
    if (!column.is_none()) table->named_images[name] = views.Images(column);
  }
  if (const SampleTable::Values annotation = views.Values(annotations)) {
    table->objects = [annotation](int64_t row, Size size) { return ParseAnnotation(annotation(row), size); };
  }
  table->labels = [label = views.Values(labels)](int64_t row) { return Load<float>(label(row).data()); };
  table->filenames = views.Values(filenames);
  for (const py::object& column : columns) table->columns.push_back(views.Values(column));

  const auto release = [kept = views.kept().inc_ref().ptr()](const SampleTable* done) {
    delete done;
    DropReference(kept);
  };
  const Loan loan{{table.release(), release}};
  LendTable(token, loan.table);
  return loan;
}

const Submodule kTables("tables", [](py::module_& module) {
  py::class_<Loan>(module, "Loan")
      .def(py::init(&Lend), "token"_a, "origin"_a, "lines"_a, "images"_a, "named_images"_a, "annotations"_a,
           "labels"_a, "filenames"_a, "columns"_a, "max_file_bytes"_a);
});

}  // namespace
}  // namespace tfpicpac
