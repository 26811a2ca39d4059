// One agent as Hydra's prims. Nothing is deformed until a renderer asks for points.
#pragma once

#include <walla.h>

#include <memory>
#include <vector>

#include "settings.h"

namespace walla {

// What all agents share on one frame. Renderers may keep data sources after the procedural has moved on.
struct Moment {
    std::shared_ptr<const WallaCrowd> crowd;
    Settings settings;
    // No two moments have the same.
    uint64_t serial;

    GfMatrix4d stageFromWalla(float offset) const;
};

struct Agent {
    std::shared_ptr<const Moment> moment;
    std::shared_ptr<const WallaLook> look;
    uint32_t number, level;
    SdfPath path;

    const WallaBody &body() const;
    // Its parts are counted in the order that it wears them.
    const WallaTopology &topology(uint32_t part) const;
    SdfPath partPath(uint32_t part) const;
    // The materials of a part, each once.
    std::vector<uint32_t> materials(uint32_t part) const;
    // Whether it needs its own copy of a material: UsdPreviewSurface cannot multiply a texture by a primvar.
    bool tints(uint32_t material) const;
    SdfPath sharedMaterial(uint32_t material) const;
    SdfPath ownMaterial(uint32_t material) const;

    HdContainerDataSourceHandle mesh(uint32_t part) const;
    HdContainerDataSourceHandle subset(uint32_t part, uint32_t material) const;
    HdContainerDataSourceHandle tinted(const HdSceneIndexBaseRefPtr &scene, uint32_t material) const;
};

}  // namespace walla
