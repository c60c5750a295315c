package main

import "testing"

func TestMachineIsCurrent(t *testing.T) {
	if err := files().Check(".."); err != nil {
		t.Error(err)
	}
}
