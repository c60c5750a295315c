// Streams and graphs. A graph runs in an order as far from that of its capture as its edges allow, so a
// missing edge gives wrong results.
#include <pthread.h>

#include "double.h"

struct CUgraphNode_st {
  void (*work)(void *);
  void *argument;
  CUgraphNode *needs;
  size_t need_count, run;
};

struct CUgraph_st { CUgraphNode *nodes; size_t count, runs; int holders; };

struct CUstream_st {
  pthread_mutex_t lock;
  struct CUgraph_st waiting;
  CUgraph capture;
  pthread_t capturer;
  CUgraphNode *last;
  size_t last_count;
};

static void *duplicate(const void *from, size_t bytes) { return bytes ? memcpy(malloc(bytes), from, bytes) : NULL; }

static void empty(CUgraph graph) {
  for (size_t i = 0; i < graph->count; i++) free(graph->nodes[i]->argument), free(graph->nodes[i]->needs), free(graph->nodes[i]);
  free(graph->nodes), graph->nodes = NULL, graph->count = 0;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  double_context();
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  return *stream = calloc(1, sizeof **stream), CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  double_context();
  REQUIRE(!stream->capture && stream->waiting.count == 0);
  return free(stream->last), free(stream), CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  double_context();
  REQUIRE(stream && !stream->capture);
  pthread_mutex_lock(&stream->lock);
  for (size_t i = 0; i < stream->waiting.count && !double_idle(); i++) stream->waiting.nodes[i]->work(stream->waiting.nodes[i]->argument);
  empty(&stream->waiting);
  pthread_mutex_unlock(&stream->lock);
  return CUDA_SUCCESS;
}

void double_queue(CUstream stream, void (*work)(void *), const void *argument, size_t size) {
  double_context();
  REQUIRE(stream);
  pthread_mutex_lock(&stream->lock);
  CUgraph graph = stream->capture ? stream->capture : &stream->waiting;
  CUgraphNode node = calloc(1, sizeof *node);
  node->work = work, node->argument = duplicate(argument, size);
  graph->nodes = realloc(graph->nodes, ++graph->count * sizeof node), graph->nodes[graph->count - 1] = node;
  if (stream->capture) {
    node->needs = stream->last, node->need_count = stream->last_count;
    stream->last = duplicate(&node, sizeof node), stream->last_count = 1;
  }
  pthread_mutex_unlock(&stream->lock);
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  double_context();
  REQUIRE(!stream->capture && mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  stream->capture = calloc(1, sizeof *stream->capture), stream->capture->holders = 1;
  return stream->capturer = pthread_self(), stream->last_count = 0, CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  REQUIRE(stream->capture && pthread_equal(stream->capturer, pthread_self()));
  return *graph = stream->capture, stream->capture = NULL, CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph, const CUgraphNode **last, size_t *count) {
  REQUIRE(stream->capture && status && !id && !graph);
  return *status = CU_STREAM_CAPTURE_STATUS_ACTIVE, *last = stream->last, *count = stream->last_count, CUDA_SUCCESS;
}

CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode *nodes, size_t count, unsigned flags) {
  REQUIRE(stream->capture && flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES);
  for (size_t i = 0; i < count; i++)
    for (size_t j = 0; j < i; j++) REQUIRE(nodes[i] != nodes[j]);
  return free(stream->last), stream->last = duplicate(nodes, count * sizeof *nodes), stream->last_count = count, CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long flags) {
  double_context();
  REQUIRE(flags == 0);
  return graph->holders++, *exec = (CUgraphExec)graph, CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  if (--graph->holders == 0) empty(graph), free(graph);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec exec) { return double_context(), cuGraphDestroy((CUgraph)exec); }

static void reach(CUgraphNode node, size_t run) {
  if (node->run == run) return;
  for (size_t i = 0; i < node->need_count; i++) reach(node->needs[i], run);
  node->run = run, node->work(node->argument);
}

static void replay(void *argument) {
  CUgraph graph = *(CUgraph *)argument;
  graph->runs++;
  for (size_t i = graph->count; i > 0; i--) reach(graph->nodes[i - 1], graph->runs);
}

CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream) { return double_queue(stream, replay, &exec, sizeof exec), CUDA_SUCCESS; }
