// The backend's descriptors, for graphs of one convolution. Its first engines are traps for a caller who
// does not read their notes, and its tensor cores take uneven padding only at stride 1.
#include <cudnn.h>

#include "double.h"

#define OK CUDNN_STATUS_SUCCESS
#define FORWARD(name) CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_##name
#define TO_INPUT(name) CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_##name
#define TO_WEIGHT(name) CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_##name

enum { UNORDERED, WINOGRAD, UNFINISHABLE, TENSOR_CORES, PLAIN, ENGINES };
static const cudnnBackendNumericalNote_t notes[] = {
  CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC, CUDNN_NUMERICAL_NOTE_WINOGRAD, CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP, CUDNN_NUMERICAL_NOTE_TENSOR_CORE, CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP};

enum { X, W, Y };
struct problem { int result, engine; enum precision precision; int64_t names[3], shapes[3][4], strides[2], before[2], after[2]; };

struct attribute { cudnnBackendAttributeName_t name; cudnnBackendAttributeType_t type; int64_t count, values[4]; };
typedef struct { cudnnBackendDescriptorType_t type; int finished, count, read; struct attribute attributes[8]; struct problem problem; } descriptor;
struct cudnnContext { CUstream stream; };

size_t cudnnGetVersion(void) { return CUDNN_VERSION; }
size_t cudnnGetCudartVersion(void) { return 12000; }
const char *cudnnGetErrorString(cudnnStatus_t status) { return "a status of the test double"; }
void cudnnGetLastErrorString(char *text, size_t size) { snprintf(text, size, "no engine of the test double does that"); }
cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) { return double_context(), *handle = calloc(1, sizeof **handle), OK; }
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) { return handle->stream = stream, OK; }
cudnnStatus_t cudnnBackendDestroyDescriptor(cudnnBackendDescriptor_t d) { return free(memset(d, 0xff, sizeof(descriptor))), OK; }

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t type, cudnnBackendDescriptor_t *made) {
  return *made = calloc(1, sizeof(descriptor)), ((descriptor *)*made)->type = type, OK;
}

cudnnStatus_t cudnnBackendSetAttribute(cudnnBackendDescriptor_t given, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t count, const void *values) {
  descriptor *d = given;
  REQUIRE(!d->finished && d->count < 8 && count >= 1 && count <= 4);
  const int wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_HANDLE || type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  d->attributes[d->count] = (struct attribute){name, type, count};
  return memcpy(d->attributes[d->count++].values, values, count * (wide ? 8 : 4)), OK;
}

static int64_t *need(descriptor *d, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, int64_t count) {
  struct attribute *found = d->attributes;
  while (found < d->attributes + d->count && found->name != name) found++;
  REQUIRE(found < d->attributes + d->count && found->type == type && found->count == count);
  return d->read++, found->values;
}

static descriptor *part(descriptor *d, cudnnBackendAttributeName_t name) {
  descriptor *found = (descriptor *)*need(d, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1);
  return REQUIRE(found->finished == 1), found;
}

static void finish_tensor(descriptor *d) {
  const int64_t *lengths = need(d, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, 4), *strides = need(d, CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, 4);
  const int64_t format = *need(d, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1), n = lengths[0], c = lengths[1], h = lengths[2], w = lengths[3];
  REQUIRE(n > 0 && c > 0 && h > 0 && w > 0 && strides[1] == 1 && strides[3] == c && strides[2] == w * c && strides[0] == h * w * c);
  REQUIRE((format == CUDNN_DATA_FLOAT || format == CUDNN_DATA_BFLOAT16) && 256 % *need(d, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, 1) == 0);
  d->problem = (struct problem){.precision = format == CUDNN_DATA_FLOAT ? FLOAT32 : BFLOAT16, .shapes = {{n, h, w, c}}};
  d->problem.names[0] = *need(d, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, 1);
}

static void finish_window(descriptor *d) {
  const int64_t *dilations = need(d, CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64, 2);
  REQUIRE(*need(d, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, 1) == 2 && dilations[0] == 1 && dilations[1] == 1);
  REQUIRE(*need(d, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1) == CUDNN_DATA_FLOAT);
  REQUIRE(*need(d, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1) == CUDNN_CROSS_CORRELATION);
  memcpy(d->problem.strides, need(d, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64, 2), 16);
  memcpy(d->problem.before, need(d, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64, 2), 16);
  memcpy(d->problem.after, need(d, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64, 2), 16);
}

// The names are those of x, w, y, the window, alpha and beta.
static void finish_operation(descriptor *d, int result, const cudnnBackendAttributeName_t *names) {
  struct problem *p = &d->problem;
  *p = part(d, names[3])->problem, p->result = result;
  for (int i = X; i <= Y; i++) {
    const descriptor *tensor = part(d, names[i]);
    REQUIRE(tensor->type == CUDNN_BACKEND_TENSOR_DESCRIPTOR && (i == X || tensor->problem.precision == p->precision));
    memcpy(p->shapes[i], tensor->problem.shapes[0], 32), p->names[i] = tensor->problem.names[0], p->precision = tensor->problem.precision;
  }
  const int64_t *x = p->shapes[X], *w = p->shapes[W], *y = p->shapes[Y];
  REQUIRE(*(float *)need(d, names[4], CUDNN_TYPE_FLOAT, 1) == 1 && *(float *)need(d, names[5], CUDNN_TYPE_FLOAT, 1) == 0);
  REQUIRE(x[0] == y[0] && w[0] == y[3] && w[3] == x[3]);
  for (int axis = 0; axis < 2; axis++) {
    const int64_t spare = x[1 + axis] + p->before[axis] + p->after[axis] - w[1 + axis];
    REQUIRE(p->before[axis] >= 0 && p->after[axis] >= 0 && spare >= 0 && y[1 + axis] == spare / p->strides[axis] + 1);
  }
}

static int supported(const struct problem *p) {
  const int64_t unit = 16 / size_of(p->precision), even = !memcmp(p->before, p->after, 16);
  return p->engine != UNFINISHABLE && (p->engine != TENSOR_CORES || (p->shapes[X][3] % unit == 0 && p->shapes[Y][3] % unit == 0 && (even || p->strides[0] == 1)));
}

cudnnStatus_t cudnnBackendFinalize(cudnnBackendDescriptor_t given) {
  descriptor *d = given;
  switch (d->type) {
  case CUDNN_BACKEND_TENSOR_DESCRIPTOR: finish_tensor(d); break;
  case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR: finish_window(d); break;
  case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
    finish_operation(d, Y, (cudnnBackendAttributeName_t[]){FORWARD(X), FORWARD(W), FORWARD(Y), FORWARD(CONV_DESC), FORWARD(ALPHA), FORWARD(BETA)});
    break;
  case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR:
    finish_operation(d, X, (cudnnBackendAttributeName_t[]){TO_INPUT(DX), TO_INPUT(W), TO_INPUT(DY), TO_INPUT(CONV_DESC), TO_INPUT(ALPHA), TO_INPUT(BETA)});
    break;
  case CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR:
    finish_operation(d, W, (cudnnBackendAttributeName_t[]){TO_WEIGHT(X), TO_WEIGHT(DW), TO_WEIGHT(DY), TO_WEIGHT(CONV_DESC), TO_WEIGHT(ALPHA), TO_WEIGHT(BETA)});
    break;
  case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
    need(d, CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, 1), d->problem = part(d, CUDNN_ATTR_OPERATIONGRAPH_OPS)->problem;
    break;
  case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR:
    double_context(), need(d, CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1), d->problem = part(d, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH)->problem;
    break;
  case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
    double_context(), need(d, CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, 1), d->problem = part(d, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)->problem;
    if (!supported(&d->problem)) return CUDNN_STATUS_NOT_SUPPORTED;
    break;
  default:
    REQUIRE(d->type == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR), d->read = 3;
  }
  REQUIRE(!d->finished && d->read == d->count);
  return d->finished = 1, OK;
}

static size_t length(const int64_t *shape) { return shape[0] * shape[1] * shape[2] * shape[3]; }
static size_t workspace_of(const struct problem *p) { return p->result == W ? 4 * length(p->shapes[W]) : 0; }

cudnnStatus_t cudnnBackendGetAttribute(cudnnBackendDescriptor_t const given, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                                       int64_t most, int64_t *count, void *values) {
  const descriptor *d = given;
  REQUIRE(d->finished == 1 && (most > 0 || name == CUDNN_ATTR_ENGINEHEUR_RESULTS));
  *count = name == CUDNN_ATTR_ENGINEHEUR_RESULTS ? ENGINES : 1;
  if (name == CUDNN_ATTR_ENGINE_NUMERICAL_NOTE) {
    REQUIRE(d->type == CUDNN_BACKEND_ENGINE_DESCRIPTOR && type == CUDNN_TYPE_NUMERICAL_NOTE);
    return *(cudnnBackendNumericalNote_t *)values = notes[d->problem.engine], OK;
  }
  if (name == CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE) return REQUIRE(type == CUDNN_TYPE_INT64), *(int64_t *)values = workspace_of(&d->problem), OK;
  const int listing = name == CUDNN_ATTR_ENGINEHEUR_RESULTS;
  REQUIRE(type == CUDNN_TYPE_BACKEND_DESCRIPTOR && (listing || name == CUDNN_ATTR_ENGINECFG_ENGINE));
  for (int i = 0; i < most && i < *count; i++) {
    descriptor *filled = ((descriptor **)values)[i];
    REQUIRE(filled->type == (listing ? CUDNN_BACKEND_ENGINECFG_DESCRIPTOR : CUDNN_BACKEND_ENGINE_DESCRIPTOR));
    filled->problem = d->problem, filled->finished = 1;
    if (listing) filled->problem.engine = i;
  }
  return OK;
}

struct job { struct problem problem; void *arrays[3], *workspace; };

static void convolve(void *argument) {
  const struct job *job = argument;
  const struct problem *p = &job->problem;
  const enum precision precision = p->precision == FLOAT32 && p->engine == TENSOR_CORES ? TF32 : p->precision;
  const int64_t *xs = p->shapes[X], *ws = p->shapes[W], *ys = p->shapes[Y];
  float *a[3];
  scribble(job->workspace, workspace_of(p));
  for (int i = X; i <= Y; i++) a[i] = i == p->result ? calloc(length(p->shapes[i]), 4) : operand(job->arrays[i], length(p->shapes[i]), precision);
  for (int64_t pixel = 0; pixel < ys[0] * ys[1] * ys[2]; pixel++) {
    const int64_t left = pixel % ys[2] * p->strides[1] - p->before[1], first = left < 0 ? -left : 0, end = xs[2] - left < ws[2] ? xs[2] - left : ws[2];
    for (int64_t u = 0; u < ws[1] && first < end; u++) {
      const int64_t row = pixel / ys[2] % ys[1] * p->strides[0] + u - p->before[0], run = (end - first) * xs[3];
      for (int64_t k = 0; k < ys[3] && row >= 0 && row < xs[1]; k++) {
        float *x = a[X] + ((pixel / ys[2] / ys[1] * xs[1] + row) * xs[2] + left + first) * xs[3];
        float *w = a[W] + ((k * ws[1] + u) * ws[2] + first) * xs[3], *y = a[Y] + pixel * ys[3] + k;
        p->result == Y ? (void)(*y += dot(x, w, run)) : p->result == X ? add_scaled(x, w, *y, run) : add_scaled(w, x, *y, run);
      }
    }
  }
  if (double_mode("wrong")) a[p->result][0] += 0.1f;
  for (int i = X; i <= Y; i++) i == p->result ? deliver(job->arrays[i], a[i], length(p->shapes[i]), precision) : free(a[i]);
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, cudnnBackendDescriptor_t plan, cudnnBackendDescriptor_t pack) {
  struct job job = {((descriptor *)plan)->problem, .workspace = (void *)*need(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1)};
  const int64_t *names = need(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, 3), *pointers = need(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, 3);
  REQUIRE(((descriptor *)plan)->finished == 1 && ((descriptor *)pack)->finished == 1 && job.problem.engine >= TENSOR_CORES);
  for (int i = 0; i < 9; i++)
    if (names[i / 3] == job.problem.names[i % 3]) job.arrays[i % 3] = (void *)pointers[i / 3];
  for (int i = X; i <= Y; i++) double_memory(job.arrays[i], length(job.problem.shapes[i]) * size_of(job.problem.precision), 32);
  return double_queue(handle->stream, convolve, &job, sizeof job), OK;
}
