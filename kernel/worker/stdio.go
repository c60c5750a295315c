package worker

/*
#include <stdio.h>

// C holds back what it prints to a pipe until it has some kilobytes, which would put it under a
// later cell or nowhere.
__attribute__((constructor)) static void unbuffer(void) { setvbuf(stdout, NULL, _IONBF, 0); }
*/
import "C"
