#include "settings.h"

#include <pxr/imaging/hd/cameraSchema.h>
#include <pxr/imaging/hd/primvarsSchema.h>
#include <pxr/imaging/hd/xformSchema.h>
#include <pxr/usd/sdf/assetPath.h>

#include <algorithm>
#include <cmath>

namespace walla {
namespace {

HdSampledDataSourceHandle source(const HdContainerDataSourceHandle &prim, const std::string &name) {
    return HdPrimvarsSchema::GetFromParent(prim).GetPrimvar(TfToken(name)).GetPrimvarValue();
}

// Some hosts make every primvar an array.
template <typename T>
std::optional<T> held(const VtValue &value) {
    if (value.IsHolding<VtArray<T>>() && value.GetArraySize() > 0) return value.UncheckedGet<VtArray<T>>()[0];
    const VtValue cast = VtValue::Cast<T>(value);
    return cast.IsEmpty() ? std::nullopt : std::optional(cast.UncheckedGet<T>());
}

VtValue value(const HdContainerDataSourceHandle &prim, const std::string &name) {
    const auto found = source(prim, name);
    return found ? found->GetValue(0) : VtValue();
}

}  // namespace

Settings::Settings(const HdContainerDataSourceHandle &prim)
    : prim(prim),
      frame(source(prim, "walla:frame")),
      place(HdXformSchema::GetFromParent(prim).GetMatrix()),
      level(held<int>(value(prim, "walla:level")).value_or(-1)),
      finestLevel(held<int>(value(prim, "walla:finestLevel")).value_or(0)),
      width(std::max(held<int>(value(prim, "walla:width")).value_or(1920), 1)),
      detail(held<float>(value(prim, "walla:detail")).value_or(0.25f)),
      cull(held<float>(value(prim, "walla:cull")).value_or(-1)),
      camera(held<SdfPath>(value(prim, "wallaCamera")).value_or(SdfPath())),
      materials(held<SdfPath>(value(prim, "wallaMaterials")).value_or(SdfPath())) {
    const SdfAssetPath asset = held<SdfAssetPath>(value(prim, "walla:cache")).value_or(SdfAssetPath());
    cache = asset.GetResolvedPath().empty() ? asset.GetAssetPath() : asset.GetResolvedPath();
    const auto named = value(prim, "walla:agents").GetWithDefault<VtArray<std::string>>();
    agents.insert(named.cbegin(), named.cend());
}

bool Settings::isSetting(const TfToken &name) {
    return TfStringStartsWith(name, "walla:") || TfStringStartsWith(name, "hdGp:") || name == "wallaCamera" ||
           name == "wallaMaterials";
}

double Settings::frameAt(float offset) const { return frame ? held<double>(frame->GetValue(offset)).value_or(0) : 0; }

GfMatrix4d Settings::placeAt(float offset) const { return place ? place->GetTypedValue(offset) : GfMatrix4d(1); }

std::optional<View> Settings::view(const HdSceneIndexBaseRefPtr &scene) const {
    const HdContainerDataSourceHandle found = camera.IsEmpty() ? nullptr : scene->GetPrim(camera).dataSource;
    const HdCameraSchema lens = HdCameraSchema::GetFromParent(found);
    const auto number = [](const HdFloatDataSourceHandle &own) { return own ? own->GetTypedValue(0) : 0.0; };
    const double focal = number(lens.GetFocalLength());
    const double across = number(lens.GetHorizontalAperture()) / 2, up = number(lens.GetVerticalAperture()) / 2;
    if (!(focal > 0 && across > 0)) return std::nullopt;
    const double x = number(lens.GetHorizontalApertureOffset()), y = number(lens.GetVerticalApertureOffset());
    const auto matrix = HdXformSchema::GetFromParent(found).GetMatrix();
    const GfMatrix4d worldFromCamera = matrix ? matrix->GetTypedValue(0).RemoveScaleShear() : GfMatrix4d(1);
    return View{worldFromCamera.GetInverse(), (x - across) / focal, (x + across) / focal, (y - up) / focal,
                (y + up) / focal};
}

double View::outside(const GfRange3d &box) const {
    const GfVec3d middle = box.GetMidpoint();
    const auto beyond = [&](double along, double slope) {
        return (along + slope * middle[2]) / std::hypot(slope, 1.0);
    };
    const double furthest = std::max(
        {beyond(middle[0], right), -beyond(middle[0], left), beyond(middle[1], top), -beyond(middle[1], bottom)});
    return std::max(furthest - box.GetSize().GetLength() / 2, 0.0);
}

}  // namespace walla
