// Modules, which the double's NVRTC leaves as source and the C compiler builds for the host.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <unistd.h>
#include <xmmintrin.h>

#include "double.h"

enum { MOST_KERNELS = 64, MOST_THREADS = 1024, STACK = 1 << 17 };

struct CUfunc_st { char name[32]; unsigned threads, count, pointers; void (*entry)(uint64_t *); };
struct CUmod_st { void *library; int count; struct CUfunc_st kernels[MOST_KERNELS]; };

static void parse(CUmodule module, const char *source) {
  for (const char *at = source; (at = strstr(at, "\nKERNEL("));) {
    REQUIRE(module->count < MOST_KERNELS);
    CUfunction kernel = &module->kernels[module->count++];
    REQUIRE(sscanf(at, "\nKERNEL(%u) %31[^(]", &kernel->threads, kernel->name) == 2 && kernel->threads <= MOST_THREADS);
    for (kernel->count = 1; *at != '{'; at++) kernel->count += *at == ',', kernel->pointers += *at == '*';
    REQUIRE(8 * kernel->count <= 32764);
  }
}

// Misaligned vectors trap, as they do on a card.
static void build(CUmodule module, const char *source, const char *stem) {
  char *path, *command;
  REQUIRE(asprintf(&path, "%s.%d.c", stem, gettid()) > 0);
  FILE *file = fopen(path, "w");
  fputs(source, file);
  for (CUfunction kernel = module->kernels; kernel < module->kernels + module->count; kernel++) {
    fprintf(file, "void enter_%s(wide *a) { %s(", kernel->name, kernel->name);
    for (unsigned i = 0; i < kernel->count; i++) fprintf(file, "%s%sa[%u]", i ? ", " : "", i < kernel->pointers ? "(void *)" : "", i);
    fputs("); }\n", file);
  }
  fclose(file);
  REQUIRE(asprintf(&command, "p='%s'; cc -pipe -shared -fPIC -nostdlib ${DOUBLE_CFLAGS--O1} -fno-strict-aliasing -fno-math-errno -ffp-contract=off "
    "-fsanitize=alignment -fsanitize-undefined-trap-on-error -Werror -include \"$DOUBLE_WORK/host.h\" \"$p\" -o \"$p.so\" && mv \"$p.so\" '%s.so' && rm \"$p\"", path, stem) > 0);
  REQUIRE(system(command) == 0);
  free(path), free(command);
}

CUresult cuModuleLoadData(CUmodule *loaded, const void *image) {
  double_context();
  REQUIRE(!memcmp(image, "\177ELF", 5)); // the zero is there to catch a binding that stops at one
  const char *source = (const char *)image + 5;
  CUmodule module = *loaded = calloc(1, sizeof *module);
  parse(module, source);
  if (double_idle()) return CUDA_SUCCESS;
  uint64_t hash = 0xcbf29ce484222325;
  for (const char *c = source; *c; c++) hash = (hash ^ *c) * 0x100000001b3;
  char stem[4096], path[4200];
  snprintf(stem, sizeof stem, "%s/built/%016lx", getenv("DOUBLE_WORK"), hash), snprintf(path, sizeof path, "%s.so", stem);
  if (access(path, R_OK)) build(module, source, stem);
  REQUIRE((module->library = dlopen(path, RTLD_NOW)) || !puts(dlerror()));
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  double_context();
  if (module->library) dlclose(module->library);
  return free(module), CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *found, CUmodule module, const char *name) {
  double_context();
  for (CUfunction kernel = module->kernels; kernel < module->kernels + module->count; kernel++) {
    char entry[64];
    if (strcmp(kernel->name, name)) continue;
    snprintf(entry, sizeof entry, "enter_%s", name);
    if (module->library) kernel->entry = dlsym(module->library, entry);
    return *found = kernel, CUDA_SUCCESS;
  }
  return CUDA_ERROR_NOT_FOUND;
}

struct launch { CUfunction kernel; unsigned blocks; uint64_t arguments[]; };

__thread struct { unsigned thread, block; } double_place __attribute__((tls_model("initial-exec")));
static __thread struct { struct launch *launch; void *scheduler, **threads; char *stacks; unsigned ended; int stacked; } block;

// Saves this stack's place and goes on from another's.
void swap(void **save, void *resume);
__asm__(".text; swap: push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi); mov %rsi, %rsp;"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");

void double_barrier(void) { REQUIRE(block.stacked), swap(&block.threads[double_place.thread], block.scheduler); }

static void begin(void) {
  block.launch->kernel->entry(block.launch->arguments);
  block.ended++, double_barrier();
}

static void start(unsigned thread) {
  void **top = (void **)(block.stacks + (size_t)(thread + 1) * (STACK + 64));
  top[-2] = begin, double_place.thread = thread;
  swap(&block.scheduler, top - 8);
}

// Threads go from barrier to barrier, upwards in even blocks and downwards in odd ones, so that most
// races show. If the first meets no barrier, the rest need no stacks.
static void run_block(unsigned threads, int downwards) {
  block.ended = 0, block.stacked = 1;
  start(downwards ? threads - 1 : 0);
  block.stacked = !block.ended;
  for (unsigned i = 1; i < threads; i++) {
    double_place.thread = downwards ? threads - 1 - i : i;
    block.stacked ? start(double_place.thread) : block.launch->kernel->entry(block.launch->arguments);
  }
  while (block.ended == 0)
    for (unsigned i = 0; i < threads; i++) double_place.thread = downwards ? threads - 1 - i : i, swap(&block.scheduler, block.threads[double_place.thread]);
  REQUIRE(!block.stacked || block.ended == threads);
}

static void run(void *argument) {
  struct launch *launch = block.launch = argument;
  const unsigned mode = _mm_getcsr(), flush_denormals = 0x8040;
  for (unsigned i = 0; i < launch->kernel->pointers; i++) double_memory((void *)launch->arguments[i], 2, 256);
  if (!block.stacks) block.stacks = malloc((size_t)MOST_THREADS * (STACK + 64)), block.threads = malloc(MOST_THREADS * sizeof(void *));
  _mm_setcsr(mode | flush_denormals);
  for (unsigned i = launch->blocks; i > 0; i--) double_place.block = i - 1, run_block(launch->kernel->threads, (i + launch->kernel->count) % 2);
  _mm_setcsr(mode);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned down, unsigned deep, unsigned shared,
                        CUstream stream, void **arguments, void **extra) {
  REQUIRE(x > 0 && x < 1u << 31 && y * z * down * deep == 1 && threads == kernel->threads && shared == 0 && !extra);
  const size_t size = sizeof(struct launch) + 8 * kernel->count;
  struct launch *launch = malloc(size);
  launch->kernel = kernel, launch->blocks = x;
  for (unsigned i = 0; i < kernel->count; i++) launch->arguments[i] = *(uint64_t *)arguments[i];
  double_queue(stream, run, launch, size);
  return free(launch), CUDA_SUCCESS;
}
