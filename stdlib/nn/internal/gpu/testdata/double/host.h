// Makes a module of kernels plain C. The driver runs each thread of a block on a stack of its own.
struct place { unsigned thread, block; };
extern __thread struct place double_place __attribute__((tls_model("initial-exec")));
void double_barrier(void);

#define threadIdx ((struct { unsigned x; }){double_place.thread})
#define blockIdx ((struct { unsigned x; }){double_place.block})
#define __syncthreads double_barrier
#define __shared__ static __thread
#define __device__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

float expf(float), expm1f(float), logf(float), log1pf(float), tanhf(float), sqrtf(float), floorf(float), fabsf(float);

static inline float __uint_as_float(unsigned bits) { return (union { unsigned bits; float value; }){bits}.value; }
static inline unsigned __float_as_uint(float value) { return (union { float value; unsigned bits; }){value}.bits; }
