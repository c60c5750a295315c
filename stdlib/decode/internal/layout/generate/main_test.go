package main

import "testing"

func TestForceKernelsAreCurrent(t *testing.T) {
	if err := files().Check(".."); err != nil {
		t.Error(err)
	}
}
