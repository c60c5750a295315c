package nn

import (
	"reflect"
	"slices"
	"testing"
)

// A setting that a recipe left out would be lost to a study without a word.
func TestRecipesCoverEverySetting(t *testing.T) {
	s, o := &settings{}, &Optimizer{}
	elsewhere := []string{
		"name", "recorded", "examples", "inherited", "noCache", "quiet", "onStep", "layer", "saliency", "mistake", // of no account in training
		"loss", "objectives", "optimizer", "validation", "validationOptions", "checkpoint", "through", // named, or refused
	}
	for value, stored := range map[any]fields{s: s.fields(), o: o.fields()} {
		pointers := map[uintptr]bool{}
		for _, pointer := range stored {
			pointers[reflect.ValueOf(pointer).Pointer()] = true
		}
		for field, v := range reflect.ValueOf(value).Elem().Fields() {
			if !pointers[v.UnsafeAddr()] && !slices.Contains(elsewhere, field.Name) {
				t.Errorf("a Recipe lacks %s", field.Name)
			}
		}
	}
}
