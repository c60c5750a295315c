// Products of column-major matrices.
#include <cublasLt.h>

#include "double.h"

struct layout { cudaDataType type; size_t rows, columns; };
struct operation { cublasComputeType_t compute; int32_t transposed[2]; };
struct preference { uint64_t workspace; uint32_t reductions; };
enum { WORKSPACE = 1000, ALGORITHM = 0x600d };

#define NEW(type, ...) memcpy(malloc(sizeof(struct type)), &(struct type){__VA_ARGS__}, sizeof(struct type))
#define OK CUBLAS_STATUS_SUCCESS

size_t cublasLtGetVersion(void) { return CUBLAS_VERSION; }
const char *cublasLtGetStatusString(cublasStatus_t status) { return "a status of the test double"; }
cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) { return double_context(), *handle = malloc(1), OK; }
cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) { return free(operation), OK; }
cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) { return free(layout), OK; }
cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) { return free(preference), OK; }
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *made) { return *made = NEW(preference, 0, CUBLASLT_REDUCTION_SCHEME_MASK), OK; }

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *made, cublasComputeType_t compute, cudaDataType_t scale) {
  REQUIRE(scale == CUDA_R_32F && (compute == CUBLAS_COMPUTE_32F || compute == CUBLAS_COMPUTE_32F_FAST_TF32));
  return *made = NEW(operation, compute), OK;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name, const void *value, size_t size) {
  REQUIRE((name == CUBLASLT_MATMUL_DESC_TRANSA || name == CUBLASLT_MATMUL_DESC_TRANSB) && size == 4 && *(int32_t *)value == CUBLAS_OP_T);
  return ((struct operation *)operation)->transposed[name == CUBLASLT_MATMUL_DESC_TRANSB] = 1, OK;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *made, cudaDataType type, uint64_t rows, uint64_t columns, int64_t leading) {
  REQUIRE((type == CUDA_R_32F || type == CUDA_R_16BF) && rows > 0 && columns > 0 && leading == (int64_t)rows);
  return *made = NEW(layout, type, rows, columns), OK;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t given, cublasLtMatmulPreferenceAttributes_t name, const void *value, size_t size) {
  struct preference *preference = (struct preference *)given;
  REQUIRE((name == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES && size == 8) || (name == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK && size == 4));
  return memcpy(size == 8 ? (void *)&preference->workspace : &preference->reductions, value, size), OK;
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
    cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d, cublasLtMatmulPreference_t given, int most, cublasLtMatmulHeuristicResult_t results[], int *count) {
  const struct preference *preference = (struct preference *)given;
  double_context();
  REQUIRE(most >= 1 && preference->workspace >= WORKSPACE && !(preference->reductions & CUBLASLT_REDUCTION_SCHEME_INPLACE));
  results[0] = (cublasLtMatmulHeuristicResult_t){.algo.data[7] = ALGORITHM, .workspaceSize = ((struct layout *)d)->rows % 2 * WORKSPACE};
  return *count = 1, OK;
}

struct job { size_t m, n, k, bytes; int transposed[2]; enum precision precision; const void *a, *b; void *d, *workspace; };

static void multiply(void *argument) {
  const struct job *p = argument;
  scribble(p->workspace, p->bytes);
  float *a = operand(p->a, p->m * p->k, p->precision), *b = operand(p->b, p->k * p->n, p->precision), *d = calloc(p->m * p->n, 4);
  for (size_t j = 0; j < p->n; j++) {
    for (size_t i = 0; p->transposed[0] && i < p->m; i++) d[j * p->m + i] = dot(a + i * p->k, b + j * p->k, p->k);
    for (size_t l = 0; !p->transposed[0] && l < p->k; l++) add_scaled(d + j * p->m, a + l * p->m, b[p->transposed[1] ? l * p->n + j : j * p->k + l], p->m);
  }
  free(a), free(b), deliver(p->d, d, p->m * p->n, p->precision);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t given, const void *alpha, const void *A, cublasLtMatrixLayout_t ofA, const void *B,
    cublasLtMatrixLayout_t ofB, const void *beta, const void *C, cublasLtMatrixLayout_t ofC, void *D, cublasLtMatrixLayout_t ofD,
    const cublasLtMatmulAlgo_t *algorithm, void *workspace, size_t bytes, cudaStream_t stream) {
  const struct operation *operation = (struct operation *)given;
  const struct layout *a = (struct layout *)ofA, *b = (struct layout *)ofB, *d = (struct layout *)ofD;
  const int flipA = operation->transposed[0], flipB = operation->transposed[1];
  struct job job = {d->rows, d->columns, flipA ? a->rows : a->columns, bytes, {flipA, flipB}, FLOAT32, A, B, D, workspace};
  REQUIRE((flipA ? a->columns : a->rows) == job.m && (flipB ? b->rows : b->columns) == job.n && (flipB ? b->columns : b->rows) == job.k && !(flipA && flipB));
  REQUIRE(*(float *)alpha == 1 && *(float *)beta == 0 && C == D && ofC == ofD && D != A && D != B && a->type == d->type && b->type == d->type);
  REQUIRE(algorithm->data[7] == ALGORITHM && bytes >= job.m % 2 * WORKSPACE && (d->type == CUDA_R_32F || operation->compute == CUBLAS_COMPUTE_32F));
  job.precision = d->type == CUDA_R_16BF ? BFLOAT16 : operation->compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? TF32 : FLOAT32;
  return double_queue(stream, multiply, &job, sizeof job), OK;
}
