/* A plug-in for tfpicpac.loaders.picpac: {"type": "cutout", "size": 16} blanks a random square of the first
 * image. docs/migrating/picpac.md shows how to build and load it. */
#include <stdlib.h>
#include <string.h>

#include "tfpicpac_transform.h"

static const char* cut_out(const void* state, const float* random, tfpicpac_sample* sample) {
  const int size = *(const int*)state;
  if (!random) return NULL;
  if (sample->facet_count == 0 || sample->facets[0].kind != TFPICPAC_IMAGE) return "facet 0 is no image";
  const tfpicpac_facet* image = &sample->facets[0];
  if (size > image->width || size > image->height) return "the image is smaller than `size`";

  const size_t value_bytes = image->dtype == TFPICPAC_UINT8 ? 1 : image->dtype == TFPICPAC_UINT16 ? 2 : 4;
  const size_t pixel_bytes = image->channels * value_bytes;
  const size_t left = (double)random[0] * (image->width - size + 1);
  const size_t top = (double)random[1] * (image->height - size + 1);
  for (size_t y = top; y < top + size; ++y) {
    memset((char*)image->values + (y * image->width + left) * pixel_bytes, 0, size * pixel_bytes);
  }
  return NULL;
}

const char* tfpicpac_transform_factory(const tfpicpac_config* config, tfpicpac_transform* transform) {
  if (strcmp(config->type, "cutout") != 0) return NULL;
  const double size = config->number(config, "size", 16);
  if (size < 1 || size > 1e6) return "`size` must be from 1 to 1000000";
  int* state = malloc(sizeof *state);
  if (!state) return "out of memory";
  *state = size;
  *transform = (tfpicpac_transform){.state = state, .draws = 2, .apply = cut_out, .destroy = free};
  return NULL;
}
