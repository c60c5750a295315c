// Passes source on as if it were machine code, and leaves a copy for the real NVRTC to compile.
#include <nvrtc.h>

#include "double.h"

struct _nvrtcProgram { char *source; };

nvrtcResult nvrtcVersion(int *major, int *minor) { return *major = 12, *minor = 0, NVRTC_SUCCESS; }
const char *nvrtcGetErrorString(nvrtcResult result) { return "an error of the test double"; }
nvrtcResult nvrtcGetNumSupportedArchs(int *count) { return *count = 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetSupportedArchs(int *targets) { return *targets = 90, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) { return *size = 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) { return *log = 0, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) { return *size = 5 + strlen(program->source), NVRTC_SUCCESS; }
nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) { return free((*program)->source), free(*program), NVRTC_SUCCESS; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name, int count, const char *const *headers, const char *const *names) {
  REQUIRE(count == 0);
  return *program = malloc(sizeof **program), (*program)->source = strdup(source), NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
  REQUIRE(!strcmp(options[count - 1], "--gpu-architecture=sm_90"));
  if (getenv("DOUBLE_SOURCES")) {
    char path[4096];
    snprintf(path, sizeof path, "%s/XXXXXX.cu", getenv("DOUBLE_SOURCES"));
    FILE *file = fdopen(mkstemps(path, 3), "w");
    fputs(program->source, file), fclose(file);
  }
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *code) {
  return memcpy(code, "\177ELF", 5), memcpy(code + 5, program->source, strlen(program->source)), NVRTC_SUCCESS;
}
