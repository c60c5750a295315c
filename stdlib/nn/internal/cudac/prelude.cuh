// What every module begins with. This and the kernels are also plain C, so that tests can run them on the host.
#ifdef __cplusplus
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#else
#define KERNEL(threads) void
#endif
#define INLINE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")

typedef unsigned short bfloat16;
typedef unsigned long long wide;

INLINE float same(float x) { return x; }
INLINE float widen(bfloat16 x) { return __uint_as_float((unsigned)x << 16); }

INLINE bfloat16 narrow(float x) {
  unsigned bits = __float_as_uint(x);
  return x != x ? 0x7fc0u : (bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
}

// One instruction moves all the values, which must be aligned to their joint size.
#define MOVES(type, count, loaded, stored)                                  \
  typedef struct __align__(count * sizeof(type)) { type values[count]; } type##_by_##count; \
  INLINE void load_##type##_##count(float *to, const type *from) {          \
    type##_by_##count all = *(const type##_by_##count *)from;               \
    UNROLLED for (int i = 0; i < count; i++) to[i] = loaded(all.values[i]); \
  }                                                                         \
  INLINE void store_##type##_##count(const float *from, type *to) {         \
    type##_by_##count all;                                                  \
    UNROLLED for (int i = 0; i < count; i++) all.values[i] = stored(from[i]); \
    *(type##_by_##count *)to = all;                                         \
  }
MOVES(float, 1, same, same)
MOVES(float, 2, same, same)
MOVES(float, 4, same, same)
MOVES(bfloat16, 1, widen, narrow)
MOVES(bfloat16, 2, widen, narrow)
MOVES(bfloat16, 4, widen, narrow)

// Unlike fmaxf and fminf, these pass a NaN on.
INLINE float maximum(float a, float b) { return a > b || a != a ? a : b; }
INLINE float minimum(float a, float b) { return a < b || a != a ? a : b; }

INLINE float sigmoid(float x) { return 1.0f / (1.0f + expf(-x)); }
INLINE float softplus(float x) { return maximum(x, 0.0f) + log1pf(expf(-fabsf(x))); }

// ELU(x) and ELU(-x) share their tail.
INLINE float elu(float x) { return maximum(x, expm1f(-fabsf(x))); }

INLINE wide mix(wide x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return x ^ x >> 31;
}

// ir.Random.
INLINE float uniform(float seed, float step, unsigned stream, unsigned index) {
  wide key = mix(mix(((wide)(unsigned)seed << 32) + (unsigned)step + 0x9e3779b97f4a7c15ull) + stream);
  unsigned x = index + (unsigned)key;
  x = (x ^ x >> 16) * 0x21f0aaadu ^ (unsigned)(key >> 32);
  x = (x ^ x >> 15) * 0x735a2d97u;
  return (float)((x ^ x >> 15) >> 8) * (1.0f / 16777216.0f);
}

INLINE float join(int greatest, float a, float b) { return greatest ? maximum(a, b) : a + b; }

// Leaves in lane 0 the sums or maxima over a power of two of lanes, which are some threads apart. Every
// thread of the block must call it. The order is fixed, so the bits are too.
INLINE void combine(int greatest, float *values, int count, float *shared, unsigned lane, unsigned lanes, unsigned apart, unsigned threads) {
  UNROLLED for (unsigned half = lanes / 2; half > 0; half /= 2) {
    if (lane >= half && lane < 2 * half) {
      UNROLLED for (int i = 0; i < count; i++) shared[i * threads + threadIdx.x] = values[i];
    }
    __syncthreads();
    if (lane < half) {
      UNROLLED for (int i = 0; i < count; i++) values[i] = join(greatest, values[i], shared[i * threads + threadIdx.x + half * apart]);
    }
  }
  __syncthreads();
}
