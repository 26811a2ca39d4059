/* Walla's C library: any agent of a crowd cache, at any time. Link with -lwalla_c.
 *
 * - Space is metres with Y up, time is frames, whole or not, and text is UTF-8. A matrix is 16 numbers by columns, with
 *   its translation in 12, 13 and 14.
 * - Any number of threads may use one crowd at once.
 * - A pointer is null, or valid for all that its comment says. A null that is not allowed is an error.
 * - Structs are made only by the library, and may gain fields at their ends. An empty list is null.
 *
 * This file is made from the library's source. */

#ifndef WALLA_H
#define WALLA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The version of this header. A later library keeps all that an earlier one has.
#define WALLA_API_VERSION 1

// An open cache.
typedef struct WallaCrowd WallaCrowd;

// What a call gives.
typedef int32_t WallaStatus;

// One of a body's meshes.
typedef struct WallaPart {
  const char *name;
  const char *usd_name;
  // The first body and part to have the same faces, so that a host need keep those only once.
  uint32_t topology[2];
} WallaPart;

// A texture, or one of its UDIM tiles.
typedef struct WallaImage {
  // "color" or "emission", in sRGB; "roughness_metallic", in green and blue; "normal"; or "occlusion", "roughness",
  // "metallic" or "opacity", in `channel`.
  const char *input;
  uint32_t channel;
  // From 1001, or 0 if it is not a UDIM set.
  uint32_t tile;
  // Along u and v: "repeat", "mirror" or "clamp".
  const char *wrap[2];
  // A PNG or a JPEG.
  size_t byte_count;
  const uint8_t *bytes;
} WallaImage;

// A diffuse base under a glossy coat, or a metal. Colours are linear.
typedef struct WallaMaterial {
  const char *name;
  const char *usd_name;
  // An agent's own replaces it. The colour texture and a mesh's colours multiply that.
  float color[3];
  float roughness;
  float metallic;
  float emission[3];
  // Where the colour texture's alpha is under this, the surface is cut away. 0 for never.
  float alpha_cutoff;
  uint32_t image_count;
  const struct WallaImage *const *images;
} WallaMaterial;

// A skeleton, and the parts that its agents can have.
typedef struct WallaBody {
  const char *name;
  // The same as a USD identifier that no other body has.
  const char *usd_name;
  uint32_t joint_count;
  const char *const *joint_names;
  // Each is before its children, and a root's is -1.
  const int32_t *joint_parents;
  // Its morphs: of the face, the muscles, the dials and the cycles.
  uint32_t control_count;
  const char *const *control_names;
  // For each level, how far it strays from the source, in metres.
  const float *level_errors;
  uint32_t part_count;
  const struct WallaPart *const *parts;
  uint32_t material_count;
  const struct WallaMaterial *const *materials;
} WallaBody;

// A crowd, without its agents.
typedef struct WallaInfo {
  // There is a second of handles before this.
  int32_t first_frame;
  // And after this.
  int32_t last_frame;
  // Frames a second.
  double fps;
  // Agents are numbered from 0, group by group.
  uint32_t agent_count;
  // Level 0 is the source's own meshes.
  uint32_t level_count;
  // From metres with Y up to the shot's units and axes.
  double shot_from_world[16];
  uint32_t body_count;
  const struct WallaBody *const *bodies;
} WallaInfo;

// One value for a whole agent, named as in Walla's USD.
typedef struct WallaPrimvar {
  const char *name;
  // Null, unless it is text.
  const char *text;
  // 0 for text, 1 for a number and 3 for a colour.
  uint32_t number_count;
  float numbers[3];
} WallaPrimvar;

// What an agent keeps throughout the shot.
typedef struct WallaLook {
  // Such as "east_12".
  const char *id;
  uint32_t body;
  // Its size over its body's. It is in world_from_agent too.
  float scale;
  // Its vertices are those of each of these parts of its body in turn.
  uint32_t part_count;
  const uint32_t *parts;
  // Three for each of its body's materials.
  const float *colors;
  uint32_t primvar_count;
  const struct WallaPrimvar *const *primvars;
} WallaLook;

// One set of texture coordinates. The first is the one that materials use.
typedef struct WallaUvSet {
  const char *usd_name;
  uint32_t value_count;
  // Two for each.
  const float *values;
  // For each corner of each face.
  const uint32_t *indices;
} WallaUvSet;

// How a mesh is smoothed, in USD's terms.
typedef struct WallaSubdivision {
  const char *scheme;
  // Such as "interpolateBoundary".
  uint32_t rule_count;
  const char *const *rule_names;
  const char *const *rule_values;
  // Sharp edges, of two points each.
  uint32_t crease_count;
  const uint32_t *creases;
  const float *crease_sharpnesses;
  // Sharp points.
  uint32_t corner_count;
  const uint32_t *corners;
  const float *corner_sharpnesses;
} WallaSubdivision;

// A part at a level of detail: as triangles, and as its file's polygons. Beyond level 0 those are the same.
typedef struct WallaTopology {
  // They are in their source's order.
  uint32_t vertex_count;
  // The first so many vertices are its file's points. The rest are copies, along seams.
  uint32_t point_count;
  // Three for each vertex.
  const float *rest_points;
  // Two for each vertex, or null. (0, 0) is an image's bottom left.
  const float *uvs;
  // Three for each vertex, or null.
  const float *colors;
  // For each vertex, the one of level 0 that it is.
  const uint32_t *source_vertices;
  uint32_t triangle_count;
  // Three vertices for each, counter-clockwise.
  const uint32_t *triangles;
  const uint32_t *triangle_materials;
  const uint32_t *triangle_faces;
  uint32_t face_count;
  // How many corners each face has.
  const uint32_t *face_counts;
  const uint32_t *face_materials;
  uint32_t corner_count;
  // For each corner of each face.
  const uint32_t *face_vertices;
  // The same, among the points.
  const uint32_t *face_points;
  // Whether the faces run clockwise.
  bool is_clockwise;
  uint32_t uv_set_count;
  const struct WallaUvSet *const *uv_sets;
  // Null for a mesh that is drawn as it is.
  const struct WallaSubdivision *subdivision;
} WallaTopology;

// It worked.
#define WALLA_OK 0

// An argument or the file is wrong. Nothing was written.
#define WALLA_BAD_INPUT 1

// Walla itself went wrong. The crowd can still be used.
#define WALLA_FAULT 2

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's own `WALLA_API_VERSION`.
uint32_t walla_api_version(void);

// Opens a `.walla` file. `frames` is null for all of it, or the first and the last frame that will be asked for, give
// or take two. Beyond those, agents hold still.
WallaStatus walla_open(const char *path, const int32_t *frames, struct WallaCrowd **crowd);

// Frees a crowd, with its info and its topologies. No other call on it may be under way. Null is ignored.
void walla_close(struct WallaCrowd *crowd);

// What is in a crowd. It is null for null.
const struct WallaInfo *walla_info(const struct WallaCrowd *crowd);

// The number of the agent with an ID such as "east_12".
WallaStatus walla_find(const struct WallaCrowd *crowd, const char *id, uint32_t *agent);

// An agent's look, which is the caller's to give to `walla_free_look`.
WallaStatus walla_look(const struct WallaCrowd *crowd, uint32_t agent, const struct WallaLook **look);

// Frees a look. Null is ignored.
void walla_free_look(const struct WallaLook *look);

// A body's part at a level of detail. It is made when first asked for, and lasts as long as the crowd.
WallaStatus walla_topology(const struct WallaCrowd *crowd,
                           uint32_t body,
                           uint32_t part,
                           uint32_t level,
                           const struct WallaTopology **topology);

// For each triangle of a part of an agent's body, 1 if the agent's other parts cover it, and 0 if it is to be drawn.
// `hidden` has room for `triangle_room`.
WallaStatus walla_hidden(const struct WallaCrowd *crowd,
                         uint32_t agent,
                         uint32_t part,
                         uint32_t level,
                         uint8_t *hidden,
                         size_t triangle_room);

// Whether an agent is there at any moment between two frames. If it is, `corners` gets the least and the greatest
// corner of a box that holds it, as six numbers. Nobody is posed for it.
WallaStatus walla_bounds(const struct WallaCrowd *crowd,
                         uint32_t agent,
                         double from,
                         double to,
                         bool *is_present,
                         float *corners);

// The coarsest level at which an agent strays by less than some metres, such as a quarter of a pixel's width there.
WallaStatus walla_level(const struct WallaCrowd *crowd, uint32_t agent, float metres, uint32_t *level);

// How many vertices an agent has at a level.
WallaStatus walla_vertex_count(const struct WallaCrowd *crowd, uint32_t agent, uint32_t level, uint32_t *count);

// Poses an agent. `world_from_agent` gets a matrix. Unless they are null, `agent_from_joint` gets one for each joint of
// its body, and `controls` a weight for each control.
WallaStatus walla_pose(const struct WallaCrowd *crowd,
                       uint32_t agent,
                       double frame,
                       double *world_from_agent,
                       float *agent_from_joint,
                       float *controls);

// Deforms an agent. `world_from_agent` gets a matrix. `points`, and `normals` unless it is null, get three numbers for
// each vertex, in the agent's space. Each has room for `vertex_room` vertices.
WallaStatus walla_deform(const struct WallaCrowd *crowd,
                         uint32_t agent,
                         double frame,
                         uint32_t level,
                         double *world_from_agent,
                         float *points,
                         float *normals,
                         size_t vertex_room);

// Why this thread's last failed call failed. It lasts until its next one does.
const char *walla_error(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* WALLA_H */
