// An image codec: stb encodes a picture as PNG and JPEG and decodes both. The size is the picture's height.
#include "common.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

enum { kWidth = 1024, kChannels = 3 };

typedef struct {
  unsigned char *bytes;
  int size;
} File;

static void append(void *context, void *data, int size) {
  File *file = context;
  memcpy(file->bytes + file->size, data, size);
  file->size += size;
}

// Gradients, rings and a little noise, so that it compresses about as a photograph does.
static void paint(unsigned char *pixel, int height) {
  uint64_t random = 1;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < kWidth; x++) {
      *pixel++ = x / 5 + nextRandom(&random) % 4;
      *pixel++ = ((x - 400) * (x - 400) + (y - 300) * (y - 300)) / 700;
      *pixel++ = (x / 64 + y / 48) % 2 ? y / 4 + nextRandom(&random) % 8 : 200;
    }
}

static uint64_t decode(const File *file, uint64_t checksum) {
  int width, height, channels;
  unsigned char *pixels = stbi_load_from_memory(file->bytes, file->size, &width, &height, &channels, kChannels);
  require(pixels != NULL, "decoding");
  for (long i = 0; i < (long)width * height * kChannels; i++)
    checksum = mix(checksum, pixels[i]);
  stbi_image_free(pixels);
  return checksum;
}

int main(int argc, char **argv) {
  const int height = (int)sizeArgument(argc, argv, 1600);
  const size_t size = (size_t)kWidth * height * kChannels;
  unsigned char *picture = malloc(size);
  File file = {malloc(2 * size + 65536), 0};
  require(picture && file.bytes, "allocation");
  paint(picture, height);

  require(stbi_write_png_to_func(append, &file, kWidth, height, kChannels, picture, kWidth * kChannels), "PNG");
  uint64_t checksum = decode(&file, 0);
  file.size = 0;
  require(stbi_write_jpg_to_func(append, &file, kWidth, height, kChannels, picture, 92), "JPEG");
  checksum = decode(&file, checksum);
  free(file.bytes);
  free(picture);
  return printChecksum(checksum);
}
