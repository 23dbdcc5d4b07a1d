/* Transforms for tfpicpac.loaders.picpac, written in C or in anything that can export a C function.
 *
 *   cc -shared -fPIC -O2 -I"$(python -c 'from tfpicpac.loaders import picpac; print(picpac.get_include())')"
 * \ mine.c -o libmine.so
 *
 * The library exports tfpicpac_transform_factory, and links against nothing of tfpicpac's. Later versions
 * only add members at the ends of tfpicpac_config, tfpicpac_sample and tfpicpac_transform.
 */
#ifndef TFPICPAC_TRANSFORM_H
#define TFPICPAC_TRANSFORM_H

#ifdef __cplusplus
extern "C" {
#endif

enum { TFPICPAC_DROPPED, TFPICPAC_IMAGE, TFPICPAC_LABEL, TFPICPAC_FEATURE };
enum { TFPICPAC_UINT8 = 0, TFPICPAC_UINT16 = 2, TFPICPAC_INT32 = 4, TFPICPAC_FLOAT32 = 5 };

typedef struct {
  float* points; /* x and y of each control point, in pixels; may be changed */
  int point_count;
  double label, tag; /* may be changed; `label` is the first channel's */
} tfpicpac_shape;

typedef struct {
  int kind, dtype;
  /* A feature has `height` rows of `width` floats. A label with only shapes has a size, and no channels. */
  int height, width, channels;
  void* values; /* [height][width][channels] without gaps, in BGR order; may be changed. NULL if none */
  tfpicpac_shape* shapes;
  int shape_count;
} tfpicpac_facet;

typedef struct tfpicpac_sample {
  const tfpicpac_facet* facets;
  int facet_count;
  /* Gives facet `index` new, zeroed values and returns them, or returns NULL if an argument is out of range.
   * An index of `facet_count` appends. Shapes stay with a label, and old values can still be read. The call
   * may move `facets`. */
  void* (*replace)(struct tfpicpac_sample* sample, int index, int kind, int dtype, int height, int width,
                   int channels);
} tfpicpac_sample;

/* One entry of `transforms`. It is valid only during the factory's call. */
typedef struct tfpicpac_config {
  const char* type;
  const char* json; /* the whole entry */
  /* The entry's number under `key`, or `otherwise` if it has none. True is 1 and false is 0. */
  double (*number)(const struct tfpicpac_config* config, const char* key, double otherwise);
} tfpicpac_config;

typedef struct {
  void* state;
  int draws; /* how many random numbers each sample needs, up to 4096 */
  /* Runs on several threads at once. `random` holds `draws` numbers in [0, 1), or is NULL without `perturb`.
   * Returns NULL, or a constant message that says what is wrong. */
  const char* (*apply)(const void* state, const float* random, tfpicpac_sample* sample);
  void (*destroy)(void* state); /* optional */
} tfpicpac_transform;

/* Fills in `transform`, which starts as zeros, or leaves it alone to pass the entry on to the next library
 * and then to the built-in transforms. Returns NULL, or a constant message that refuses the entry. It may be
 * called several times for one entry. */
__attribute__((visibility("default"))) const char* tfpicpac_transform_factory(const tfpicpac_config* config,
                                                                              tfpicpac_transform* transform);

#ifdef __cplusplus
}
#endif

#endif
