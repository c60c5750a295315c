package main

import "testing"

func TestSampleKernelsAreCurrent(t *testing.T) {
	if err := files().Check(".."); err != nil {
		t.Error(err)
	}
}
