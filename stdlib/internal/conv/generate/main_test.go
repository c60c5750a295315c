package main

import "testing"

func TestConvolutionKernelsAreCurrent(t *testing.T) {
	if err := files().Check(".."); err != nil {
		t.Error(err)
	}
}
