// Outputs that tell of a sample and need none of its pixels.

#include "ops/common/error.h"
#include "ops/engine/output.h"
#include "ops/sample/class_tables.h"

namespace tfpicpac {
namespace {

// Has `write(sample, to)` fill in a value like `one`. With the option `mixed`, the output has that many
// values: one for each image in the sample's layout, and then its own again.
template <typename Write>
Output EachImage(const Spec& output, const Array& one, Write write) {
  RequireType(output, one.type);
  if (output["mixed"].null()) {
    return [=](Job& job, Stack& stack, int64_t index) { write(job.sample(), stack.Slot(index, one.shape)); };
  }
  Shape shape = one.shape;
  shape.insert(shape.begin(), output["mixed"].Integer(1));
  return [=, bytes = one.bytes()](Job& job, Stack& stack, int64_t index) {
    const std::vector<Placement>& placements = job.layout(0).placements;
    auto* to = static_cast<uint8_t*>(stack.Slot(index, shape));
    for (size_t i = 0; i < size_t(shape[0]); ++i) {
      const Sample& sample = *placements[i < placements.size() ? i : 0].sample;
      sample.WithErrorContext([&] { write(sample, to + i * bytes); });
    }
  };
}

template <DType kType, typename T, T (*Get)(const Sample&)>
Output Scalar(const Spec& output, const Spec&) {
  return EachImage(output, {kType, {}, {}, {}},
                   [](const Sample& sample, void* to) { *static_cast<T*>(to) = Get(sample); });
}

int64_t Position(const Sample& sample) { return sample.position; }
int64_t Id(const Sample& sample) { return sample.record.id; }
float Label(const Sample& sample) { return sample.record.label; }

// A label as a class number, through its database's table if it has one.
Output Class(const Spec& output, const Spec& all) {
  return EachImage(output, {DType::kInt32, {}, {}, {}},
                   [classes = ClassTables(all)](const Sample& sample, void* to) {
                     *static_cast<int32_t*>(to) = classes.Map(sample.file, sample.record.label);
                   });
}

// The weight of each value of an output that is `mixed`.
Output MixedShares(const Spec& output, const Spec&) {
  RequireType(output, DType::kFloat32);
  return [count = output["mixed"].Integer(1)](Job& job, Stack& stack, int64_t index) {
    const std::vector<double> shares = Shares(job.layout(0));
    if (shares.size() > size_t(count)) Fail(ErrorKind::kBadArgument, "it mixes more than ", count, " images");
    auto* to = static_cast<float*>(stack.Slot(index, {count}));
    for (size_t i = 0; i < size_t(count); ++i) to[i] = i < shares.size() ? shares[i] : 0;
  };
}

// With the option `decode`, a record whose image is bad counts as bad though no output shows that image.
Output IsStandIn(const Spec& output, const Spec&) {
  RequireType(output, DType::kBool);
  return [decode = output["decode"].Flag()](Job& job, Stack& stack, int64_t index) {
    if (decode) job.TakeCanvas(0);
    *static_cast<bool*>(stack.Slot(index, {})) = job.stand_in();
  };
}

Output Filename(const Spec& output, const Spec&) {
  RequireType(output, DType::kString);
  return [](Job& job, Stack& stack, int64_t index) { stack.PutString(index, job.sample().filename()); };
}

Output Column(const Spec& output, const Spec&) {
  const std::vector<int> numbers = output["numbers"].Integers();  // the column's place in each database
  const Array one{ParseDType(output["dtype"]), ShapeOption(output), {}, {}};
  const auto read = [numbers](const Sample& sample) { return sample.Column(numbers.at(sample.file)); };
  if (one.type == DType::kString) {
    return [read](Job& job, Stack& stack, int64_t index) { stack.PutString(index, read(job.sample())); };
  }
  return EachImage(output, one, [read, bytes = one.bytes()](const Sample& sample, void* to) {
    const Bytes value = read(sample);
    if (value.size() != bytes) {
      Fail(ErrorKind::kBadData, "a column has ", value.size(), " bytes where its type needs ", bytes);
    }
    std::copy_n(value.data(), bytes, static_cast<char*>(to));
  });
}

// A column that holds a list of texts for each record, as a ragged output.
Output Texts(const Spec& output, const Spec&) {
  RequireType(output, DType::kString);
  output.Ignore({"ragged"});
  return [numbers = output["numbers"].Integers()](Job& job, Stack& stack, int64_t index) {
    stack.PutStrings(index, job.sample().Texts(numbers.at(job.sample().file)));
  };
}

Output TextCounts(const Spec& output, const Spec&) {
  RequireType(output, DType::kInt32);
  return [numbers = output["numbers"].Integers()](Job& job, Stack& stack, int64_t index) {
    const int32_t count = job.sample().Texts(numbers.at(job.sample().file)).size();
    stack.Put(index, {}, &count);
  };
}

// Two random numbers for the user's own steps.
Output Seeds(const Spec& output, const Spec&) {
  RequireType(output, DType::kInt64);
  return [](Job& job, Stack& stack, int64_t index) {
    constexpr uint64_t kSeedsPart =
        ~uint64_t{15};  // apart from the counters of draws, partners and stand-ins
    RandomGenerator random(Derive(job.key(), kSeedsPart));
    const uint64_t seeds[] = {random.Bits(), random.Bits()};
    stack.Put(index, {2}, seeds);
  };
}

// Of the image that the first step sees.
Size StartingSize(const Plan& plan) { return std::get<Warp>(plan.actions()[0]).size; }

// The same before import shrank it.
Size OriginalSize(const Plan& plan) {
  const auto original = plan.sample().record.Find(Extra::kOriginalSize);
  if (!original || original->size() != 8) return StartingSize(plan);
  const int height = Side(Load<uint32_t>(original->data())),
            width = Side(Load<uint32_t>(original->data() + 4));
  return plan.sample().FromUpright().matrix.SwapsAxes() ? Size{height, width} : Size{width, height};
}

Matrix FromOriginal(const Plan& plan) {
  const Size stored = StartingSize(plan), original = OriginalSize(plan);
  return Matrix::Scaling(double(stored.width) / original.width, double(stored.height) / original.height);
}

Output OriginalSizes(const Spec& output, const Spec&) {
  RequireType(output, DType::kInt32);
  return [](Job& job, Stack& stack, int64_t index) {
    const Size size = OriginalSize(job.plan(0));
    const int32_t sides[] = {size.height, size.width};
    stack.Put(index, {2}, sides);
  };
}

// From the upright photo, as it was before import shrank it, to the output.
Output Matrices(const Spec& output, const Spec&) {
  RequireType(output, DType::kFloat32);
  return [view = int(output["view"].Integer())](Job& job, Stack& stack, int64_t index) {
    const Plan& plan = job.plan(view);
    const Matrix matrix = plan.matrix() * FromOriginal(plan);
    float values[9];
    for (int i = 0; i < 9; ++i) values[i] = static_cast<float>(matrix.m[i / 3][i % 3]);
    stack.Put(index, {3, 3}, values);
  };
}

const OutputKind kRecordOutputs[] = {
    {"positions", Scalar<DType::kInt64, int64_t, Position>},
    {"ids", Scalar<DType::kInt64, int64_t, Id>},
    {"labels", Scalar<DType::kFloat32, float, Label>},
    {"stand_ins", IsStandIn},
    {"shares", MixedShares},
    {"original_sizes", OriginalSizes},
    {"classes", Class},
    {"filenames", Filename},
    {"column", Column},
    {"texts", Texts},
    {"text_counts", TextCounts},
    {"seeds", Seeds},
    {"matrices", Matrices},
};

}  // namespace
}  // namespace tfpicpac
