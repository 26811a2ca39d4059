// Finds who is there on each frame and in how much detail, and tells Hydra what has changed.
#include <pxr/base/gf/bbox3d.h>
#include <pxr/imaging/hd/extentSchema.h>
#include <pxr/imaging/hd/materialBindingsSchema.h>
#include <pxr/imaging/hd/primvarsSchema.h>
#include <pxr/imaging/hd/tokens.h>
#include <pxr/imaging/hd/xformSchema.h>
#include <pxr/imaging/hdGp/generativeProceduralPlugin.h>
#include <pxr/imaging/hdGp/generativeProceduralPluginRegistry.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>

#include "agent.h"

namespace walla {
namespace {

// Out of view an agent shows only in shadows and reflections, so its distance from the picture counts so many times.
constexpr double UNSEEN = 4;

struct Child {
    std::shared_ptr<const Agent> agent;
    TfToken type;
    uint32_t part, material;
};

class Procedural : public HdGpGenerativeProcedural {
public:
    using HdGpGenerativeProcedural::HdGpGenerativeProcedural;

    DependencyMap UpdateDependencies(const HdSceneIndexBaseRefPtr &scene) override {
        const Settings settings(scene->GetPrim(_GetProceduralPrimPath()).dataSource);
        const HdDataSourceLocatorSet everything{HdDataSourceLocator::EmptyLocator()};
        DependencyMap all;
        all[_GetProceduralPrimPath()] = everything;
        if (!settings.camera.IsEmpty()) all[settings.camera] = everything;
        if (settings.materials.IsEmpty()) return all;
        for (const SdfPath &body : scene->GetChildPrimPaths(settings.materials)) {
            for (const SdfPath &material : scene->GetChildPrimPaths(body)) all[material] = everything;
        }
        return all;
    }

    ChildPrimTypeMap Update(const HdSceneIndexBaseRefPtr &scene, const ChildPrimTypeMap &, const DependencyMap &dirtied,
                            HdSceneIndexObserver::DirtiedPrimEntries *changed) override {
        static std::atomic<uint64_t> serials;
        const Settings settings(scene->GetPrim(_GetProceduralPrimPath()).dataSource);
        const bool isNew = open(settings);
        const auto before = std::exchange(_children, {});
        if (_crowd) cast(std::make_shared<const Moment>(Moment{_crowd, settings, ++serials}), settings.view(scene));

        // Whatever else lighting changes on the procedural is handed down to its meshes, or is a material.
        const auto own = dirtied.find(_GetProceduralPrimPath());
        const size_t expected = (own != dirtied.end()) + dirtied.count(settings.camera);
        const size_t inherited = std::exchange(_inherited, fingerprint(settings));
        const bool isRestyled = isNew || dirtied.size() > expected || inherited != _inherited;
        HdDataSourceLocatorSet motion{HdXformSchema::GetDefaultLocator(), HdExtentSchema::GetDefaultLocator(),
                                      HdPrimvarsSchema::GetPointsLocator(), HdPrimvarsSchema::GetNormalsLocator(),
                                      HdDataSourceLocator(TfToken("visibility"))};
        ChildPrimTypeMap types;
        for (const auto &[path, child] : _children) {
            types[path] = child.type;
            const auto old = before.find(path);
            if (!changed || old == before.end()) continue;
            if (isRestyled || old->second.agent->level != child.agent->level) {
                changed->emplace_back(path, HdDataSourceLocatorSet::UniversalSet());
            } else if (child.type == HdPrimTypeTokens->mesh) {
                changed->emplace_back(path, motion);
            }
        }
        return types;
    }

    HdSceneIndexPrim GetChildPrim(const HdSceneIndexBaseRefPtr &scene, const SdfPath &path) override {
        const auto found = _children.find(path);
        if (found == _children.end()) return {};
        const auto &[agent, type, part, material] = found->second;
        if (type == HdPrimTypeTokens->mesh) return {type, agent->mesh(part)};
        return {type,
                type == HdPrimTypeTokens->material ? agent->tinted(scene, material) : agent->subset(part, material)};
    }

private:
    // Gives whether the crowd is another. A farm's one frame loads only itself, and a second frame loads them all.
    bool open(const Settings &settings) {
        const double frame = settings.frameAt(0);
        const bool isNew = !_cache || settings.cache != *_cache;
        if (!isNew && !(_onlyFrame && std::abs(frame - *_onlyFrame) > 1)) return false;
        _onlyFrame = isNew && std::abs(frame) < 1e9 ? std::optional<int32_t>(std::lround(frame)) : std::nullopt;
        const int32_t frames[] = {_onlyFrame.value_or(0), _onlyFrame.value_or(0)};
        WallaCrowd *crowd = nullptr;
        if (walla_open(settings.cache.c_str(), _onlyFrame ? frames : nullptr, &crowd) != WALLA_OK) {
            TF_RUNTIME_ERROR("%s has no crowd: %s", _GetProceduralPrimPath().GetText(), walla_error());
        }
        _cache = settings.cache;
        _crowd = crowd ? std::shared_ptr<WallaCrowd>(crowd, walla_close) : nullptr;
        _looks.assign(crowd ? walla_info(crowd)->agent_count : 0, nullptr);
        return isNew;
    }

    // Stands for the primvars, the material and the purpose that meshes take from the procedural.
    static size_t fingerprint(const Settings &settings) {
        size_t all = settings.materials.GetHash();
        const auto add = [&](const HdSampledDataSourceHandle &own) {
            all = TfHash::Combine(all, own ? TfStringify(own->GetValue(0)) : "");
        };
        HdPrimvarsSchema primvars = HdPrimvarsSchema::GetFromParent(settings.prim);
        for (const TfToken &name : primvars.GetPrimvarNames()) {
            if (!Settings::isSetting(name)) add(primvars.GetPrimvar(name).GetPrimvarValue());
        }
        add(HdMaterialBindingsSchema::GetFromParent(settings.prim).GetMaterialBinding().GetPath());
        add(HdSampledDataSource::Cast(
            HdContainerDataSource::Get(settings.prim, HdDataSourceLocator(TfToken("purpose"), TfToken("purpose")))));
        return all;
    }

    void cast(const std::shared_ptr<const Moment> &moment, const std::optional<View> &view) {
        const Settings &settings = moment->settings;
        const double frame = settings.frameAt(0);
        const int coarsest = walla_info(_crowd.get())->level_count - 1;
        const GfMatrix4d cameraFromWalla = moment->stageFromWalla(0) * (view ? view->cameraFromWorld : GfMatrix4d(1));
        const double unitsPerMetre = cameraFromWalla.GetRow3(0).GetLength();
        for (uint32_t number = 0; number < _looks.size(); ++number) {
            bool isPresent = false;
            float corners[6];
            if (walla_bounds(_crowd.get(), number, frame, frame, &isPresent, corners) != WALLA_OK || !isPresent)
                continue;
            uint32_t level = 0;
            if (view) {
                const GfRange3d box =
                    GfBBox3d({GfVec3f(corners), GfVec3f(corners + 3)}, cameraFromWalla).ComputeAlignedRange();
                const double outside = view->outside(box) / unitsPerMetre;
                if (settings.cull >= 0 && outside > settings.cull) continue;
                const double away = std::sqrt(box.GetDistanceSquared(GfVec3d(0))) / unitsPerMetre + UNSEEN * outside;
                walla_level(_crowd.get(), number, settings.detail * away * (view->right - view->left) / settings.width,
                            &level);
            }
            const int wanted = settings.level >= 0 ? settings.level : std::max<int>(level, settings.finestLevel);
            add(moment, number, std::min(wanted, coarsest));
        }
    }

    void add(const std::shared_ptr<const Moment> &moment, uint32_t number, uint32_t level) {
        auto &look = _looks[number];
        if (const WallaLook *made = nullptr; !look) {
            if (walla_look(_crowd.get(), number, &made) != WALLA_OK) return;
            look.reset(made, walla_free_look);
        }
        const std::string id = look->id;
        const auto &named = moment->settings.agents;
        if (!named.empty() && !named.count(id) && !named.count(id.substr(0, id.rfind('_')))) return;
        // Two groups' names can make one identifier.
        SdfPath path = _GetProceduralPrimPath().AppendChild(TfToken(TfMakeValidIdentifier(id)));
        if (path.GetName() != id) path = path.ReplaceName(TfToken(path.GetName() + "_" + std::to_string(number)));
        const auto agent = std::make_shared<const Agent>(Agent{moment, look, number, level, path});
        for (uint32_t part = 0; part < look->part_count; ++part) {
            const std::vector<uint32_t> materials = agent->materials(part);
            const SdfPath mesh = agent->partPath(part);
            if (!materials.empty()) _children[mesh] = {agent, HdPrimTypeTokens->mesh, part, 0};
            for (const uint32_t material : materials) {
                const TfToken subset(std::string("Faces_") + agent->body().materials[material]->usd_name);
                if (materials.size() > 1)
                    _children[mesh.AppendChild(subset)] = {agent, HdPrimTypeTokens->geomSubset, part, material};
                if (agent->tints(material))
                    _children[agent->ownMaterial(material)] = {agent, HdPrimTypeTokens->material, part, material};
            }
        }
    }

    std::optional<std::string> _cache;
    std::optional<int32_t> _onlyFrame;
    std::shared_ptr<const WallaCrowd> _crowd;
    // By agent, once each has been seen.
    std::vector<std::shared_ptr<const WallaLook>> _looks;
    // In order, since Hydra has to hear of a mesh before its subsets.
    std::map<SdfPath, Child> _children;
    size_t _inherited = 0;
};

}  // namespace
}  // namespace walla

PXR_NAMESPACE_OPEN_SCOPE

class WallaCrowdPlugin : public HdGpGenerativeProceduralPlugin {
public:
    HdGpGenerativeProcedural *Construct(const SdfPath &path) override { return new walla::Procedural(path); }
};

TF_REGISTRY_FUNCTION(TfType) {
    HdGpGenerativeProceduralPluginRegistry::Define<WallaCrowdPlugin, HdGpGenerativeProceduralPlugin>();
}

PXR_NAMESPACE_CLOSE_SCOPE
