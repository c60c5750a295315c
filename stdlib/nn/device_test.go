//go:build !cu

package nn

import "testing"

// Without the tag cu no card can be had, whatever the machine.
func TestAGPUThatCannotBeHadIsAnError(t *testing.T) {
	const refusal = "a GPU was asked for and cannot be had: "
	data, m := stripes(8, 1), classifier()
	wantError(t, errorOf(New(1, func(x Tensor) Tensor { return x }, GPU())), refusal)
	wantError(t, errorOf(Train(t.Context(), m, data, GPU())), refusal)
	wantError(t, errorOf(m.Predict(t.Context(), data, GPU())), refusal)
	t.Setenv(deviceVariable, "GPU")
	wantError(t, errorOf(m.Evaluate(t.Context(), data)), refusal)
	if must(Train(t.Context(), m, data, CPU(), NoCache())); m.Device() != "CPU" {
		t.Errorf("it trained on the %s", m.Device())
	}
	t.Setenv(deviceVariable, "cuda")
	wantError(t, errorOf(m.Predict(t.Context(), data)), `SHEEN_DEVICE is "cuda"`)
}
