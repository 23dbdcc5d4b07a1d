// Targets as outputs of the dataset, made from the objects in view.

#include "ops/engine/output.h"
#include "ops/targets/target.h"

namespace tfpicpac {
namespace {

Truth TruthOf(Job& job, int view, const std::optional<ObjectRules>& ignoring) {
  Truth truth;
  for (const PlacedObject& object : job.objects(view)) {
    if (object.source->crowd) {
      truth.ignored.push_back(object.box);
    } else if (object.label >= 0) {
      truth.labels.push_back(object.label);
      truth.boxes.push_back(object.box);
      truth.keypoints.push_back(object.keypoints);
    }
  }
  // The job has dropped these, but they are no more background than crowds are.
  for (const PlacedObject& object : ignoring ? Place(job.layout(view)) : std::vector<PlacedObject>()) {
    if (ignoring->Ignores(*object.source)) truth.ignored.push_back(object.box);
  }
  return truth;
}

// A target fills all its parts at once, so they are asked for in a row. Each finds its place in the batch,
// and the last, which alone has the option `target`, then has them all written.
Output TargetPart(const Spec& output, const Spec& all) {
  output.Ignore({"first"});  // Python tells the parts of two targets apart by it
  const size_t part = output["part"].Integer(0, 15);
  const int view = output["view"].Integer();
  const Target::Part own{"", ParseDType(output["dtype"]), ShapeOption(output)};
  std::shared_ptr<const Target> target;
  if (!output["target"].null()) target = std::make_shared<Target>(MakeTarget(output["target"]));
  std::optional<ObjectRules> ignoring;
  if (all["objects"]["ignore_crowds"].Flag() || all["objects"]["ignore_difficult"].Flag())
    ignoring.emplace(all);

  return [=](Job& job, Stack& stack, int64_t index) {
    thread_local std::vector<void*> slots;
    thread_local std::vector<Target::Part> asked;
    slots.resize(part), asked.resize(part);
    slots.push_back(stack.Slot(index, own.shape)), asked.push_back(own);
    if (!target) return;
    const auto alike = [](const auto& a, const auto& b) { return a.type == b.type && a.shape == b.shape; };
    if (!std::equal(asked.begin(), asked.end(), target->parts.begin(), target->parts.end(), alike)) {
      Fail(ErrorKind::kBadArgument, "the outputs are not the parts of their target");
    }
    const Size size = job.plan(view).size();
    if (size.height != target->image.height || size.width != target->image.width) {
      Fail(ErrorKind::kBadArgument, "it comes out as ", Tuple({size.height, size.width}),
           ", but the target is for ", Tuple({target->image.height, target->image.width}),
           "; end the transforms with one that gives that size");
    }
    target->write(TruthOf(job, view, ignoring), slots.data());
    slots.clear(), asked.clear();
  };
}

const OutputKind kKind("target_part", TargetPart);

}  // namespace
}  // namespace tfpicpac
