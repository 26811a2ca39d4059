#include "agent.h"

#include <pxr/base/gf/range3f.h>
#include <pxr/base/gf/vec4f.h>
#include <pxr/imaging/hd/dataSourceMaterialNetworkInterface.h>
#include <pxr/imaging/hd/extentSchema.h>
#include <pxr/imaging/hd/geomSubsetSchema.h>
#include <pxr/imaging/hd/materialBindingsSchema.h>
#include <pxr/imaging/hd/materialSchema.h>
#include <pxr/imaging/hd/meshSchema.h>
#include <pxr/imaging/hd/overlayContainerDataSource.h>
#include <pxr/imaging/hd/primvarsSchema.h>
#include <pxr/imaging/hd/retainedDataSource.h>
#include <pxr/imaging/hd/tokens.h>
#include <pxr/imaging/hd/xformSchema.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>

namespace walla {
namespace {

// A thread keeps so many deformations, since a renderer asks for an agent's parts one after another.
constexpr size_t KEPT_SAMPLES = 8;
// Limbs move in arcs, so a shutter gets its middle as well as its ends.
constexpr int SHUTTER_SAMPLES = 3;

template <typename T>
auto constant(const T &value) {
    return HdRetainedTypedSampledDataSource<T>::New(value);
}

template <typename T, typename N>
VtArray<T> listed(const N *numbers, size_t count) {
    const T *first = reinterpret_cast<const T *>(numbers);
    return VtArray<T>(first, first + count);
}

HdContainerDataSourceHandle container(const std::map<TfToken, HdDataSourceBaseHandle> &entries) {
    std::vector<TfToken> names;
    std::vector<HdDataSourceBaseHandle> values;
    for (const auto &[name, value] : entries) {
        if (!value) continue;
        names.push_back(name);
        values.push_back(value);
    }
    return HdRetainedContainerDataSource::New(names.size(), names.data(), values.data());
}

// A value that is worked out for whichever moments of the shutter are asked for.
template <typename T>
class Moving : public HdTypedSampledDataSource<T> {
public:
    using Time = HdSampledDataSource::Time;
    explicit Moving(std::function<T(Time)> at) : _at(std::move(at)) {}

    VtValue GetValue(Time offset) override { return VtValue(_at(offset)); }
    T GetTypedValue(Time offset) override { return _at(offset); }
    bool GetContributingSampleTimesForInterval(Time open, Time close, std::vector<Time> *times) override {
        // An interval with no end asks for all the samples that there are.
        open = std::max(open, -1.0f), close = std::min(close, 1.0f);
        times->clear();
        for (int at = 0; at < SHUTTER_SAMPLES && open < close; ++at) {
            times->push_back(open + (close - open) * at / (SHUTTER_SAMPLES - 1));
        }
        return open < close;
    }

private:
    std::function<T(Time)> _at;
};

template <typename T>
typename HdTypedSampledDataSource<T>::Handle moving(std::function<T(float)> at) {
    return std::make_shared<Moving<T>>(std::move(at));
}

struct Sample {
    std::tuple<uint64_t, uint32_t, double> key;
    std::vector<GfVec3f> points, normals;
};

// It lasts until this thread's next call.
const Sample &deformed(const Agent &agent, float offset) {
    thread_local std::deque<Sample> kept;
    const double frame = agent.moment->settings.frameAt(offset);
    const auto key = std::tuple(agent.moment->serial, agent.number, frame);
    for (const Sample &sample : kept) {
        if (sample.key == key) return sample;
    }
    if (kept.size() == KEPT_SAMPLES) kept.pop_front();
    const WallaCrowd *crowd = agent.moment->crowd.get();
    uint32_t count = 0;
    walla_vertex_count(crowd, agent.number, agent.level, &count);
    const std::vector<GfVec3f> room(count + 1, GfVec3f(0));
    Sample &sample = kept.emplace_back(Sample{key, room, room});
    double place[16];
    if (walla_deform(crowd, agent.number, frame, agent.level, place, sample.points[0].data(), sample.normals[0].data(),
                     count)) {
        TF_WARN("Walla cannot deform %s: %s", agent.look->id, walla_error());
    }
    return sample;
}

// The faces of a part that no garment covers, and their corners.
struct Shown {
    std::vector<bool> isShown;
    VtIntArray faces, corners;
};

// A subdivision surface keeps its covered faces, which shape those that are left, and has them as holes.
Shown shown(const Agent &agent, uint32_t part) {
    const WallaTopology &own = agent.topology(part);
    std::vector<uint8_t> hidden(own.triangle_count + 1);
    walla_hidden(agent.moment->crowd.get(), agent.number, agent.look->parts[part], agent.level, hidden.data(),
                 hidden.size());
    Shown all{std::vector<bool>(own.face_count), {}, {}};
    for (uint32_t at = 0; at < own.triangle_count; ++at) {
        if (!hidden[at]) all.isShown[own.triangle_faces[at]] = true;
    }
    for (uint32_t face = 0, first = 0; face < own.face_count; first += own.face_counts[face++]) {
        if (!all.isShown[face] && !own.subdivision) continue;
        all.faces.push_back(face);
        for (uint32_t at = 0; at < own.face_counts[face]; ++at) all.corners.push_back(first + at);
    }
    return all;
}

VtIntArray picked(const uint32_t *values, const VtIntArray &which) {
    VtIntArray all(which.size());
    std::transform(which.cbegin(), which.cend(), all.begin(), [&](int at) { return values[at]; });
    return all;
}

HdContainerDataSourceHandle primvar(const HdSampledDataSourceHandle &value, const TfToken &interpolation,
                                    const TfToken &role = {}, const VtIntArray *indices = nullptr) {
    HdPrimvarSchema::Builder builder;
    indices ? builder.SetIndexedPrimvarValue(value).SetIndices(constant(*indices)) : builder.SetPrimvarValue(value);
    return builder.SetInterpolation(constant(interpolation)).SetRole(constant(role)).Build();
}

HdContainerDataSourceHandle faces(const WallaTopology &own, const Shown &shown) {
    VtIntArray holes;
    for (uint32_t face = 0; own.subdivision && face < own.face_count; ++face) {
        if (!shown.isShown[face]) holes.push_back(face);
    }
    HdMeshSchema::Builder mesh;
    mesh.SetTopology(HdMeshTopologySchema::Builder()
                         .SetFaceVertexCounts(constant(picked(own.face_counts, shown.faces)))
                         .SetFaceVertexIndices(constant(picked(own.face_points, shown.corners)))
                         .SetHoleIndices(constant(holes))
                         .SetOrientation(constant(own.is_clockwise ? HdTokens->leftHanded : HdTokens->rightHanded))
                         .Build());
    const WallaSubdivision *smooth = own.subdivision;
    mesh.SetDoubleSided(constant(true)).SetSubdivisionScheme(constant(TfToken(smooth ? smooth->scheme : "none")));
    if (!smooth) return mesh.Build();
    const auto &names = HdSubdivisionTagsSchemaTokens;
    std::map<TfToken, HdDataSourceBaseHandle> tags{
        {names->interpolateBoundary, constant(TfToken("edgeAndCorner"))},
        {names->faceVaryingLinearInterpolation, constant(TfToken("cornersPlus1"))},
        {names->creaseIndices, constant(listed<int>(smooth->creases, 2 * smooth->crease_count))},
        {names->creaseLengths, constant(VtIntArray(smooth->crease_count, 2))},
        {names->creaseSharpnesses, constant(listed<float>(smooth->crease_sharpnesses, smooth->crease_count))},
        {names->cornerIndices, constant(listed<int>(smooth->corners, smooth->corner_count))},
        {names->cornerSharpnesses, constant(listed<float>(smooth->corner_sharpnesses, smooth->corner_count))},
    };
    for (uint32_t at = 0; at < smooth->rule_count; ++at) {
        tags[TfToken(smooth->rule_names[at])] = constant(TfToken(smooth->rule_values[at]));
    }
    return mesh.SetSubdivisionTags(container(tags)).Build();
}

HdContainerDataSourceHandle displayColor(const Agent &agent, const WallaTopology &own, const Shown &shown) {
    const auto &names = HdPrimvarSchemaTokens;
    VtVec3fArray colors;
    const int *corner = shown.corners.cdata();
    for (const int face : shown.faces) {
        const GfVec3f color(agent.look->colors + 3 * own.face_materials[face]);
        if (!own.colors) colors.push_back(color);
        for (uint32_t at = 0; own.colors && at < own.face_counts[face]; ++at) {
            colors.push_back(GfCompMult(color, GfVec3f(own.colors + 3 * own.face_vertices[*corner++])));
        }
    }
    if (!colors.empty() && std::equal(colors.cbegin() + 1, colors.cend(), colors.cbegin())) {
        return primvar(constant(VtVec3fArray(1, colors.cfront())), names->constant, names->color);
    }
    return primvar(constant(colors), own.colors ? names->faceVarying : names->uniform, names->color);
}

// Whatever lighting has put on the procedural itself, such as a renderer's own properties, and then the agent's.
std::map<TfToken, HdDataSourceBaseHandle> constantPrimvars(const Agent &agent) {
    const auto &names = HdPrimvarSchemaTokens;
    std::map<TfToken, HdDataSourceBaseHandle> all;
    HdPrimvarsSchema inherited = HdPrimvarsSchema::GetFromParent(agent.moment->settings.prim);
    for (const TfToken &name : inherited.GetPrimvarNames()) {
        if (!Settings::isSetting(name)) all[name] = inherited.GetPrimvar(name).GetContainer();
    }
    for (uint32_t at = 0; at < agent.look->primvar_count; ++at) {
        const WallaPrimvar &own = *agent.look->primvars[at];
        all[TfToken(own.name)] = own.text ? primvar(constant(std::string(own.text)), names->constant)
                                 : own.number_count == 1
                                     ? primvar(constant(own.numbers[0]), names->constant)
                                     : primvar(constant(GfVec3f(own.numbers)), names->constant, names->color);
    }
    return all;
}

// A material that is bound to the procedural itself is for everyone.
HdContainerDataSourceHandle binding(const Agent &agent, uint32_t material) {
    HdMaterialBindingsSchema forAll = HdMaterialBindingsSchema::GetFromParent(agent.moment->settings.prim);
    if (const auto bound = forAll.GetMaterialBinding().GetPath(); bound && !bound->GetTypedValue(0).IsEmpty()) {
        return forAll.GetContainer();
    }
    const SdfPath path = agent.tints(material) ? agent.ownMaterial(material) : agent.sharedMaterial(material);
    if (path.IsEmpty()) return nullptr;
    return container({{HdMaterialBindingsSchemaTokens->allPurpose,
                       HdMaterialBindingSchema::Builder().SetPath(constant(path)).Build()}});
}

GfMatrix4d matrix(const double *numbers) {
    GfMatrix4d all;
    std::memcpy(all.data(), numbers, 16 * sizeof(double));
    return all;
}

}  // namespace

GfMatrix4d Moment::stageFromWalla(float offset) const {
    return matrix(walla_info(crowd.get())->shot_from_world) * settings.placeAt(offset);
}

const WallaBody &Agent::body() const { return *walla_info(moment->crowd.get())->bodies[look->body]; }

const WallaTopology &Agent::topology(uint32_t part) const {
    static const WallaTopology nothing{};
    const WallaTopology *found = &nothing;
    const uint32_t *holder = body().parts[look->parts[part]]->topology;
    walla_topology(moment->crowd.get(), holder[0], holder[1], level, &found);
    return *found;
}

SdfPath Agent::partPath(uint32_t part) const {
    return path.AppendChild(TfToken(body().parts[look->parts[part]]->usd_name));
}

std::vector<uint32_t> Agent::materials(uint32_t part) const {
    const WallaTopology &own = topology(part);
    std::vector<uint32_t> all;
    std::unique_copy(own.triangle_materials, own.triangle_materials + own.triangle_count, std::back_inserter(all));
    std::sort(all.begin(), all.end());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    return all;
}

bool Agent::tints(uint32_t material) const {
    const WallaMaterial &own = *body().materials[material];
    const auto isColor = [](const WallaImage *image) { return std::strcmp(image->input, "color") == 0; };
    return !moment->settings.materials.IsEmpty() && GfVec3f(own.color) != GfVec3f(look->colors + 3 * material) &&
           std::any_of(own.images, own.images + own.image_count, isColor);
}

SdfPath Agent::sharedMaterial(uint32_t material) const {
    const SdfPath &scope = moment->settings.materials;
    if (scope.IsEmpty()) return scope;
    return scope.AppendChild(TfToken(body().usd_name)).AppendChild(TfToken(body().materials[material]->usd_name));
}

SdfPath Agent::ownMaterial(uint32_t material) const {
    return path.AppendChild(TfToken("Materials")).AppendChild(TfToken(body().materials[material]->usd_name));
}

HdContainerDataSourceHandle Agent::mesh(uint32_t part) const {
    const auto &names = HdPrimvarSchemaTokens;
    const WallaTopology &own = topology(part);
    const Shown left = shown(*this, part);
    size_t first = 0;
    for (uint32_t before = 0; before < part; ++before) first += topology(before).vertex_count;
    const auto share = [agent = *this, first](std::vector<GfVec3f> Sample::*list, size_t count) {
        return moving<VtVec3fArray>(
            [=](float offset) { return listed<GfVec3f>((deformed(agent, offset).*list).data() + first, count); });
    };

    auto primvars = constantPrimvars(*this);
    // Storm complains of points beyond the last that a face has.
    uint32_t used = 0;
    for (const int at : left.corners) used = std::max(used, own.face_points[at] + 1);
    const auto points = share(&Sample::points, used);
    primvars[HdTokens->points] = primvar(points, names->vertex, names->point);
    primvars[HdTokens->displayColor] = displayColor(*this, own, left);
    if (const bool hasSeams = own.point_count < own.vertex_count; !own.subdivision) {
        const VtIntArray vertices = picked(own.face_vertices, left.corners);
        primvars[HdTokens->normals] =
            primvar(share(&Sample::normals, hasSeams ? own.vertex_count : used),
                    hasSeams ? names->faceVarying : names->vertex, names->normal, hasSeams ? &vertices : nullptr);
    }
    for (uint32_t at = own.uv_set_count; at-- > 0;) {
        const WallaUvSet &set = *own.uv_sets[at];
        const VtIntArray indices = picked(set.indices, left.corners);
        primvars[TfToken(set.usd_name)] = primvar(constant(listed<GfVec2f>(set.values, set.value_count)),
                                                  names->faceVarying, names->textureCoordinate, &indices);
        if (at == 0) primvars[TfToken("st")] = primvars[TfToken(set.usd_name)];
    }

    const auto corner = [points](bool isLeast) {
        return moving<GfVec3d>([=](float offset) {
            GfRange3f box;
            const VtVec3fArray all = points->GetTypedValue(offset);
            for (const GfVec3f &point : all) box.UnionWith(point);
            return GfVec3d(isLeast ? box.GetMin() : box.GetMax());
        });
    };
    const auto place = moving<GfMatrix4d>([moment = moment, number = number](float offset) {
        GfMatrix4d own(1);
        walla_pose(moment->crowd.get(), number, moment->settings.frameAt(offset), own.data(), nullptr, nullptr);
        return own * moment->stageFromWalla(offset);
    });
    const std::vector<uint32_t> worn = materials(part);
    std::map<TfToken, HdDataSourceBaseHandle> all{
        {HdMeshSchema::GetSchemaToken(), faces(own, left)},
        {HdPrimvarsSchema::GetSchemaToken(), container(primvars)},
        {HdXformSchema::GetSchemaToken(),
         HdXformSchema::Builder().SetMatrix(place).SetResetXformStack(constant(true)).Build()},
        {HdExtentSchema::GetSchemaToken(),
         HdExtentSchema::Builder().SetMin(corner(true)).SetMax(corner(false)).Build()},
        {HdMaterialBindingsSchema::GetSchemaToken(), worn.empty() ? nullptr : binding(*this, worn[0])},
    };
    // Hydra has flattened the scene before a procedural runs, so what a child would inherit is handed down here.
    for (const char *name : {"visibility", "purpose", "categories", "primOrigin", "displayStyle"}) {
        all[TfToken(name)] = moment->settings.prim->Get(TfToken(name));
    }
    return container(all);
}

HdContainerDataSourceHandle Agent::subset(uint32_t part, uint32_t material) const {
    const WallaTopology &own = topology(part);
    const VtIntArray left = shown(*this, part).faces;
    VtIntArray indices;
    for (size_t at = 0; at < left.size(); ++at) {
        if (own.face_materials[left[at]] == material) indices.push_back(at);
    }
    const auto faces = HdGeomSubsetSchema::Builder()
                           .SetType(constant(HdGeomSubsetSchemaTokens->typeFaceSet))
                           .SetIndices(constant(indices))
                           .Build();
    return container({{HdGeomSubsetSchema::GetSchemaToken(), faces},
                      {HdMaterialBindingsSchema::GetSchemaToken(), binding(*this, material)}});
}

HdContainerDataSourceHandle Agent::tinted(const HdSceneIndexBaseRefPtr &scene, uint32_t material) const {
    const HdContainerDataSourceHandle shared = scene->GetPrim(sharedMaterial(material)).dataSource;
    const HdContainerDataSourceHandle universal =
        HdMaterialSchema::GetFromParent(shared).GetMaterialNetwork().GetContainer();
    if (!universal) return shared;
    HdDataSourceMaterialNetworkInterface network(ownMaterial(material), universal, shared);
    const float *color = look->colors + 3 * material;
    for (const TfToken &node : network.GetNodeNames()) {
        for (const auto &from : network.GetNodeInputConnection(node, TfToken("diffuseColor"))) {
            if (network.GetNodeType(from.upstreamNodeName) != "UsdUVTexture") continue;
            network.SetNodeParameterValue(from.upstreamNodeName, TfToken("scale"),
                                          VtValue(GfVec4f(color[0], color[1], color[2], 1)));
        }
    }
    const auto changed = container({{HdMaterialSchemaTokens->universalRenderContext, network.Finish()}});
    return HdOverlayContainerDataSource::New(container({{HdMaterialSchema::GetSchemaToken(), changed}}), shared);
}

}  // namespace walla
