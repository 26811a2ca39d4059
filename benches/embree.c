// Embree's side of benches/rays.py: `embree TRIANGLES RAYS HITS`. It traces rays one by one on one thread, and prints
// the seconds of the build and of the best round. A hit is a distance and a normal, and all files are floats.

#include <embree4/rtcore.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 3 };

// Gives how many records of so many floats there are. Embree reads a little past the last.
static size_t load(const char *path, size_t floats, float **all) {
    FILE *file = fopen(path, "rb");
    size_t bytes = file && fseek(file, 0, SEEK_END) == 0 ? (size_t)ftell(file) : 0;
    *all = calloc(bytes + 16, 1);
    if (!bytes || !*all || fseek(file, 0, SEEK_SET) || fread(*all, 1, bytes, file) != bytes) {
        perror(path);
        exit(1);
    }
    fclose(file);
    return bytes / sizeof(float) / floats;
}

static double now(void) { return (double)clock() / CLOCKS_PER_SEC; }

int main(int count, char **words) {
    if (count != 4) {
        fputs("usage: embree TRIANGLES RAYS HITS\n", stderr);
        return 2;
    }
    float *corners, *rays;
    size_t triangles = load(words[1], 9, &corners), ray_count = load(words[2], 6, &rays);
    RTCDevice device = rtcNewDevice("threads=1");
    RTCScene scene = rtcNewScene(device);
    RTCGeometry mesh = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, corners, 0, 12, 3 * triangles);
    unsigned *indices = rtcSetNewGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, 12, triangles);
    for (unsigned at = 0; at < 3 * triangles; at++) {
        indices[at] = at;
    }
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(scene, mesh);
    rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_MEDIUM);
    double began = now();
    rtcCommitScene(scene);
    double build = now() - began, best = INFINITY;

    float (*hits)[4] = malloc(ray_count * sizeof *hits);
    for (int round = 0; round < ROUNDS; round++) {
        began = now();
        for (size_t at = 0; at < ray_count; at++) {
            const float *own = rays + 6 * at;
            struct RTCRayHit query = {.ray = {own[0], own[1], own[2], 0, own[3], own[4], own[5], 0, INFINITY, ~0u},
                                      .hit.geomID = RTC_INVALID_GEOMETRY_ID};
            rtcIntersect1(scene, &query, NULL);
            hits[at][0] = query.ray.tfar, hits[at][1] = query.hit.Ng_x;
            hits[at][2] = query.hit.Ng_y, hits[at][3] = query.hit.Ng_z;
        }
        best = fmin(best, now() - began);
    }
    printf("%f %f\n", build, best);
    FILE *file = fopen(words[3], "wb");
    return !file || fwrite(hits, sizeof *hits, ray_count, file) != ray_count || fclose(file) ||
           rtcGetDeviceError(device);
}
