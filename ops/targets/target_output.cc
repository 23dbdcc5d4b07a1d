// Targets as outputs of the dataset, made from the objects in view.

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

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

// A target for each size of image that has lately been seen. Threads may share it.
class TargetsBySize {
 public:
  // Unless it `follows` the images, there is only the one for the spec's own size.
  TargetsBySize(const Spec& spec, bool follows)
      : spec_(spec), own_(std::make_shared<Target>(MakeTarget(spec))), follows_(follows) {}

  std::shared_ptr<const Target> For(Size image) {
    if (image == own_->image) return own_;
    if (!follows_) {
      Fail(ErrorKind::kBadArgument, "it comes out as ", Tuple({image.height, image.width}),
           ", but the target is for ", Tuple({own_->image.height, own_->image.width}),
           "; end the transforms with one that gives that size");
    }
    if (auto target = Recall(image)) return target;
    // From a copy, since reading a spec marks it.
    const auto target = std::make_shared<const Target>(MakeTargetFor(Spec(spec_), image));
    const std::lock_guard lock(mutex_);
    recent_.push_front(target);
    if (recent_.size() > most_kept_) recent_.pop_back();
    return target;
  }

 private:
  std::shared_ptr<const Target> Recall(Size image) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(recent_.begin(), recent_.end(),
                                    [&](const auto& target) { return target->image == image; });
    if (found == recent_.end()) return nullptr;
    recent_.splice(recent_.begin(), recent_, found);
    return recent_.front();
  }

  const Spec spec_;
  const std::shared_ptr<const Target> own_;
  const bool follows_;
  // Each thread may be at a batch of another size.
  const size_t most_kept_ = std::max(std::thread::hardware_concurrency(), 12u);
  std::mutex mutex_;
  std::list<std::shared_ptr<const Target>> recent_;  // the last used comes first
};

// A target fills all its parts at once, so they are asked for in a row. Each notes its stack, and the last,
// which alone has the option `target`, then has them all written.
Output TargetPart(const Spec& output, const Spec& all) {
  output.Ignore({"first"});  // Python tells the parts of two targets apart by it
  const size_t part = output["part"].Integer(0, 15);
  const int view = output["view"].Integer();
  const DType type = ParseDType(output["dtype"]);
  std::shared_ptr<TargetsBySize> targets;
  if (!output["target"].null())
    targets = std::make_shared<TargetsBySize>(output["target"], output["follows"].Flag());
  std::optional<ObjectRules> ignoring;
  if (all["objects"]["ignore_crowds"].Flag() || all["objects"]["ignore_difficult"].Flag())
    ignoring.emplace(all);

  return [=](Job& job, Stack& stack, int64_t index) {
    thread_local std::vector<std::pair<Stack*, DType>> noted;
    noted.resize(part);
    noted.emplace_back(&stack, type);
    if (!targets) return;
    const auto asked = std::exchange(noted, {});
    const std::shared_ptr<const Target> target = targets->For(job.plan(view).size());
    const auto suits = [](const auto& one, const Target::Part& its) {
      return one.first && one.second == its.type;
    };
    if (!std::equal(asked.begin(), asked.end(), target->parts.begin(), target->parts.end(), suits)) {
      Fail(ErrorKind::kBadArgument, "the outputs are not the parts of their target");
    }
    std::vector<void*> slots;
    for (size_t i = 0; i < asked.size(); ++i)
      slots.push_back(asked[i].first->Slot(index, target->parts[i].shape));
    target->write(TruthOf(job, view, ignoring), slots.data());
  };
}

const OutputKind kKind("target_part", TargetPart);

}  // namespace
}  // namespace tfpicpac
