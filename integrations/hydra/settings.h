// What the procedural's prim asks for. docs/hydra.md lists the primvars.
#pragma once

#include <pxr/base/gf/matrix4d.h>
#include <pxr/base/gf/range3d.h>
#include <pxr/imaging/hd/dataSourceTypeDefs.h>
#include <pxr/imaging/hd/sceneIndex.h>

#include <optional>
#include <set>
#include <string>

namespace walla {

PXR_NAMESPACE_USING_DIRECTIVE

// The camera, on one frame.
struct View {
    GfMatrix4d cameraFromWorld;
    // The picture's sides, one unit ahead.
    double left, right, bottom, top;

    // How far a box in the camera's space is outside the sides, or 0.
    double outside(const GfRange3d &box) const;
};

struct Settings {
    // The whole prim.
    HdContainerDataSourceHandle prim;
    std::string cache;
    // These two are asked again at other times in the shutter.
    HdSampledDataSourceHandle frame;
    HdMatrixDataSourceHandle place;
    int level, finestLevel, width;
    float detail, cull;
    // IDs and groups, or nothing for all.
    std::set<std::string> agents;
    SdfPath camera, materials;

    explicit Settings(const HdContainerDataSourceHandle &prim);

    // Whether a primvar is one of these.
    static bool isSetting(const TfToken &name);
    double frameAt(float offset) const;
    GfMatrix4d placeAt(float offset) const;
    std::optional<View> view(const HdSceneIndexBaseRefPtr &scene) const;
};

}  // namespace walla
