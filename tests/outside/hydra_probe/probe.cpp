// probe STAGE FRAME...: prints what a renderer would get of the procedural on the last frame, as a line of JSON a mesh.
// Storm has no motion blur, so this asks for the shutter's samples as a path tracer does.
#include <pxr/imaging/hd/materialBindingsSchema.h>
#include <pxr/imaging/hd/mergingSceneIndex.h>
#include <pxr/imaging/hd/meshSchema.h>
#include <pxr/imaging/hd/primvarsSchema.h>
#include <pxr/imaging/hd/sceneIndexPrimView.h>
#include <pxr/imaging/hd/xformSchema.h>
#include <pxr/imaging/hdGp/generativeProceduralResolvingSceneIndex.h>
#include <pxr/usdImaging/usdImaging/sceneIndices.h>
#include <pxr/usdImaging/usdImaging/stageSceneIndex.h>

#include <iostream>

PXR_NAMESPACE_USING_DIRECTIVE

int main(int count, char **words) {
    const auto indices = UsdImagingCreateSceneIndices({});
    // Procedurals run only for a scene that something observes.
    const auto scene = HdMergingSceneIndex::New();
    scene->AddInputScene(HdGpGenerativeProceduralResolvingSceneIndex::New(indices.finalSceneIndex), SdfPath("/"));
    indices.stageSceneIndex->SetStage(UsdStage::Open(words[1]));
    for (int at = 2; at < count; ++at) {
        indices.stageSceneIndex->SetTime(std::stod(words[at]));
        for (const SdfPath &path : HdSceneIndexPrimView(scene)) scene->GetPrim(path);
    }
    std::cout.precision(9);
    for (const SdfPath &path : HdSceneIndexPrimView(scene)) {
        const HdSceneIndexPrim prim = scene->GetPrim(path);
        HdPrimvarsSchema primvars = HdPrimvarsSchema::GetFromParent(prim.dataSource);
        const auto id = primvars.GetPrimvar(TfToken("agent:id")).GetPrimvarValue();
        if (prim.primType != "mesh" || !id) continue;
        const auto bound = HdMaterialBindingsSchema::GetFromParent(prim.dataSource).GetMaterialBinding().GetPath();
        std::cout
            << R"({"id": ")" << id->GetValue(0) << R"(", "part": ")" << path.GetName() << R"(", "faces": )"
            << HdMeshSchema::GetFromParent(prim.dataSource).GetTopology().GetFaceVertexCounts()->GetTypedValue(0).size()
            << R"(, "material": ")" << (bound ? scene->GetPrim(bound->GetTypedValue(0)).primType : TfToken())
            << R"(", "primvars": ")" << TfStringJoin(TfToStringVector(primvars.GetPrimvarNames()))
            << R"(", "samples": {)";
        const auto points = primvars.GetPrimvar(TfToken("points")).GetPrimvarValue();
        std::vector<float> offsets;
        points->GetContributingSampleTimesForInterval(-0.25f, 0.25f, &offsets);
        for (const float offset : offsets) {
            const GfMatrix4d place = HdXformSchema::GetFromParent(prim.dataSource).GetMatrix()->GetTypedValue(offset);
            std::cout << (offset == offsets[0] ? "\"" : "], \"") << offset << "\": [";
            const char *comma = "";
            const VtValue all = points->GetValue(offset);
            for (const GfVec3f &point : all.Get<VtVec3fArray>()) {
                const GfVec3d own = place.Transform(GfVec3d(point));
                std::cout << std::exchange(comma, ",") << '[' << own[0] << ',' << own[1] << ',' << own[2] << ']';
            }
        }
        std::cout << (offsets.empty() ? "}}\n" : "]}}\n");
    }
}
