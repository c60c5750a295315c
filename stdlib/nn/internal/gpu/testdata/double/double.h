// A test double of NVIDIA's driver and libraries. It is compiled against their real headers, computes on
// the host, and aborts on whatever they forbid. It is not a GPU, and says nothing about speed.
//
// DOUBLE_WORK names the folder with host.h, where modules are kept and built. DOUBLE_MODE may be
//   vast      memory is, and nothing is computed once a large array is made, so that large networks can be compiled
//   absent    there is no card
//   mismatch  the driver does not start
//   wrong     convolutions are slightly off
#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "test double: %s requires %s\n", __func__, #condition), abort()))

int double_mode(const char *name);
int double_idle(void);
void double_context(void);
// The bytes must lie in one live allocation.
void double_memory(const void *start, size_t bytes, size_t alignment);
// Work waits until its stream is synchronised. The argument is copied.
void double_queue(CUstream stream, void (*work)(void *), const void *argument, size_t size);

enum precision { FLOAT32, TF32, BFLOAT16 };

static inline size_t size_of(enum precision precision) { return precision == BFLOAT16 ? 2 : 4; }

// Returns a new array of values as tensor cores would see them.
static inline float *operand(const void *from, size_t count, enum precision precision) {
  double_memory(from, count * size_of(precision), 256);
  uint32_t *bits = malloc(4 * count);
  for (size_t i = 0; i < count; i++) {
    bits[i] = precision == BFLOAT16 ? (uint32_t)((const uint16_t *)from)[i] << 16 : ((const uint32_t *)from)[i];
    if (precision == TF32 && (bits[i] & 0x7f800000) != 0x7f800000) bits[i] = (bits[i] + 0x1000) & ~0x1fffu;
  }
  return (float *)bits;
}

// Stores and frees an array.
static inline void deliver(void *to, float *values, size_t count, enum precision precision) {
  double_memory(to, count * size_of(precision), 256);
  const uint32_t *bits = (const uint32_t *)values;
  if (precision != BFLOAT16) memcpy(to, values, 4 * count);
  for (size_t i = 0; precision == BFLOAT16 && i < count; i++)
    ((uint16_t *)to)[i] = values[i] != values[i] ? 0x7fc0 : (bits[i] + 0x7fff + (bits[i] >> 16 & 1)) >> 16;
  free(values);
}

static inline void scribble(void *workspace, size_t bytes) {
  if (bytes == 0) return;
  double_memory(workspace, bytes, 256);
  memset(workspace, 0xff, bytes);
}

static inline float dot(const float *a, const float *b, size_t count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

static inline void add_scaled(float *restrict to, const float *from, float factor, size_t count) {
#pragma omp simd
  for (size_t i = 0; i < count; i++) to[i] += factor * from[i];
}
