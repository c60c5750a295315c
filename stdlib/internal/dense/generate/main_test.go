package main

import "testing"

func TestVectorKernelsAreCurrent(t *testing.T) {
	if err := files().Check(".."); err != nil {
		t.Error(err)
	}
}
