// deform X.walla ID FRAME LEVEL OUT: writes an agent's points in the world as doubles, and tries the library's guards.
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <walla.h>

#define CHECK(truth) \
    if (!(truth)) fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #truth, walla_error()), exit(1)
#define THREADS 8

static WallaCrowd *crowd;
static uint32_t agent, level, count;
static double frame, place[16];
static float *points;

// Each thread deforms others in between, and has errors of its own.
static void *again(void *number) {
    float *own = malloc(sizeof(float[3]) * 100000);
    double matrix[16];
    for (uint32_t round = 0; round < 40; round++) {
        uint32_t other = (round * THREADS + (size_t)number) % walla_info(crowd)->agent_count;
        CHECK(!walla_deform(crowd, other, frame + round, round % 5, matrix, own, NULL, 100000));
        CHECK(!walla_deform(crowd, agent, frame, level, matrix, own, NULL, count));
        CHECK(!memcmp(own, points, sizeof(float[3]) * count) && !memcmp(matrix, place, sizeof place));
    }
    CHECK(!*walla_error());
    free(own);
    return NULL;
}

static void faults(void) {
    WallaCrowd *none = NULL;
    const WallaTopology *topology;
    CHECK(walla_open("no such.walla", NULL, &none) == WALLA_BAD_INPUT && !none && strstr(walla_error(), "no such"));
    CHECK(walla_open(NULL, NULL, &none) == WALLA_BAD_INPUT && walla_find(crowd, "\xff", &agent) == WALLA_BAD_INPUT);
    CHECK(walla_find(crowd, "nobody_1", &agent) == WALLA_BAD_INPUT && strstr(walla_error(), "nobody_1"));
    CHECK(walla_deform(NULL, agent, frame, level, place, points, NULL, count) == WALLA_BAD_INPUT);
    CHECK(walla_deform(crowd, 1u << 31, frame, level, place, points, NULL, count) == WALLA_BAD_INPUT);
    CHECK(walla_deform(crowd, agent, NAN, level, place, points, NULL, count) == WALLA_BAD_INPUT);
    CHECK(walla_deform(crowd, agent, frame, 5, place, points, NULL, count) == WALLA_BAD_INPUT);
    CHECK(walla_deform(crowd, agent, frame, level, place, NULL, NULL, count) == WALLA_BAD_INPUT);
    CHECK(walla_deform(crowd, agent, frame, level, place, points, NULL, count - 1) && strstr(walla_error(), "room"));
    CHECK(walla_topology(crowd, 0, 9999, 0, &topology) == WALLA_BAD_INPUT && !walla_info(NULL));
    walla_close(NULL);
    walla_free_look(NULL);
}

int main(int words, char **word) {
    CHECK(words == 6 && walla_api_version() >= WALLA_API_VERSION);
    frame = atof(word[3]), level = atoi(word[4]);
    CHECK(!walla_open(word[1], NULL, &crowd) && !walla_find(crowd, word[2], &agent));
    CHECK(!walla_vertex_count(crowd, agent, level, &count));
    points = malloc(sizeof(float[3]) * count);
    float *normals = malloc(sizeof(float[3]) * count), box[6];
    bool is_present;
    CHECK(!walla_deform(crowd, agent, frame, level, place, points, normals, count));
    CHECK(!walla_bounds(crowd, agent, frame, frame, &is_present, box) && is_present);
    faults();

    const WallaLook *look;
    uint32_t vertices = 0, shown = 0;
    CHECK(!walla_look(crowd, agent, &look) && !strcmp(look->id, word[2]) && !strcmp(look->primvars[0]->text, word[2]));
    for (uint32_t part = 0; part < look->part_count; part++) {
        const WallaTopology *topology;
        CHECK(!walla_topology(crowd, look->body, look->parts[part], level, &topology));
        uint8_t *hidden = malloc(topology->triangle_count + 1);
        CHECK(!walla_hidden(crowd, agent, look->parts[part], level, hidden, topology->triangle_count));
        for (uint32_t at = 0; at < topology->triangle_count; at++) shown += !hidden[at];
        vertices += topology->vertex_count;
        free(hidden);
    }
    CHECK(vertices == count);
    printf("%s %u\n", walla_info(crowd)->bodies[look->body]->name, shown);
    walla_free_look(look);

    pthread_t threads[THREADS];
    for (size_t at = 0; at < THREADS; at++) CHECK(!pthread_create(&threads[at], NULL, again, (void *)at));
    for (size_t at = 0; at < THREADS; at++) pthread_join(threads[at], NULL);

    FILE *out = fopen(word[5], "wb");
    CHECK(out);
    for (uint32_t at = 0; at < 3 * count; at++) {
        const float *own = points + at - at % 3;
        const double *row = place + at % 3, value = row[0] * own[0] + row[4] * own[1] + row[8] * own[2] + row[12];
        CHECK(box[at % 3] <= value && value <= box[3 + at % 3] && isfinite(normals[at]));
        fwrite(&value, sizeof value, 1, out);
    }
    free(points), free(normals), walla_close(crowd);
    return fclose(out);
}
