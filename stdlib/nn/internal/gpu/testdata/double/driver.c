// The card, its context and its memory.
#define _GNU_SOURCE
#include <pthread.h>
#include <search.h>
#include <sys/mman.h>

#include "double.h"

static int started, idle;
static __thread CUcontext current;
static struct CUctx_st { int unused; } primary;

int double_mode(const char *name) { return getenv("DOUBLE_MODE") && !strcmp(getenv("DOUBLE_MODE"), name); }
int double_idle(void) { return idle; }
void double_context(void) { REQUIRE(current == &primary); }

CUresult cuInit(unsigned flags) {
  REQUIRE(flags == 0);
  if (double_mode("absent")) return CUDA_ERROR_NO_DEVICE;
  if (double_mode("mismatch")) return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  started = 1;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult error, const char **text) { return *text = "as the test double has it", CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { return REQUIRE(started), *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { return REQUIRE(started && ordinal == 0), *device = 0, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { return snprintf(name, size, "test double (not a GPU)"), CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return *context = &primary, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return REQUIRE(context == &primary), current = context, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  REQUIRE(attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
  return CUDA_SUCCESS;
}

// Memory starts as NaN, between fences that are checked when it is freed.
enum { FENCE = 256 };
struct allocation { char *start; size_t bytes; };
static void *allocations;
static size_t used;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static size_t capacity(void) { return (size_t)(double_mode("vast") ? 80 : 1) << 30; }

static int order(const void *left, const void *right) {
  const struct allocation *a = left, *b = right;
  return a->start + a->bytes <= b->start ? -1 : b->start + b->bytes <= a->start;
}

static struct allocation *find(const void *address) {
  pthread_mutex_lock(&lock);
  struct allocation **node = tfind(&(struct allocation){(char *)address, 1}, &allocations, order), *found = node ? *node : NULL;
  pthread_mutex_unlock(&lock);
  return found;
}

void double_memory(const void *start, size_t bytes, size_t alignment) {
  const struct allocation *holder = find(start);
  REQUIRE(holder && (const char *)start + bytes <= holder->start + holder->bytes && (uintptr_t)start % alignment == 0);
}

CUresult cuDeviceTotalMem(size_t *total, CUdevice device) { return REQUIRE(started && device == 0), *total = capacity(), CUDA_SUCCESS; }
CUresult cuMemGetInfo(size_t *spare, size_t *total) { return double_context(), *total = capacity(), *spare = *total - used, CUDA_SUCCESS; }

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  double_context();
  REQUIRE(bytes > 0);
  if (bytes > capacity() - used) return CUDA_ERROR_OUT_OF_MEMORY;
  char *start;
  if (double_mode("vast")) {
    idle |= bytes > 16 << 20;
    start = mmap(NULL, bytes + 2 * FENCE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  } else {
    start = memset(aligned_alloc(FENCE, (bytes / FENCE + 3) * FENCE), 0xff, bytes + 2 * FENCE);
  }
  struct allocation *made = malloc(sizeof *made);
  *made = (struct allocation){start + FENCE, bytes};
  memset(start, 0xfe, FENCE), memset(made->start + bytes, 0xfe, FENCE);
  pthread_mutex_lock(&lock);
  tsearch(made, &allocations, order), used += bytes;
  pthread_mutex_unlock(&lock);
  return *address = (CUdeviceptr)made->start, CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  double_context();
  struct allocation *freed = find((void *)address);
  REQUIRE(freed && freed->start == (char *)address);
  for (int i = 0; i < FENCE; i++) REQUIRE(freed->start[-1 - i] == '\xfe' && freed->start[freed->bytes + i] == '\xfe');
  pthread_mutex_lock(&lock);
  tdelete(freed, &allocations, order), used -= freed->bytes;
  pthread_mutex_unlock(&lock);
  double_mode("vast") ? (void)munmap(freed->start - FENCE, freed->bytes + 2 * FENCE) : free(freed->start - FENCE);
  return free(freed), CUDA_SUCCESS;
}

struct copy { void *to; size_t bytes; int zeros; char values[]; };

static void arrive(void *argument) {
  struct copy *copy = argument;
  double_memory(copy->to, copy->bytes, 1);
  copy->zeros ? memset(copy->to, 0, copy->bytes) : memcpy(copy->to, copy->values, copy->bytes);
}

// As with pageable memory, an upload is staged at once, and a download waits for its stream.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
  double_memory((void *)to, bytes, 4);
  struct copy *copy = malloc(sizeof *copy + bytes);
  *copy = (struct copy){(void *)to, bytes};
  memcpy(copy->values, from, bytes);
  double_queue(stream, arrive, copy, sizeof *copy + bytes);
  return free(copy), CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
  double_memory((void *)from, bytes, 4);
  cuStreamSynchronize(stream);
  idle ? memset(to, 0x3f, bytes) : memcpy(to, (void *)from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
  REQUIRE(value == 0);
  return double_queue(stream, arrive, &(struct copy){(void *)to, bytes, 1}, sizeof(struct copy)), CUDA_SUCCESS;
}
