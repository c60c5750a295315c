package psy

import "testing"

func TestObserveGivesThoseWhoFinishedOrAStandIn(t *testing.T) {
	withoutJSPsych(t)
	experiment, folder, standIn := YesNo(patches(2, 1, 4)), t.TempDir(), Observer{Sees: "grey"}
	session := closing(t, must(experiment.Run(t.Context(), folder)))
	page, _ := pageAt(t, session.URL)
	for _, r := range []report{page.report(0, 0, 1, 0), page.report(1, 0, 1, 0), page.report(1, 1, 0, 0)} {
		post(t, session.URL, r, 200)
	}
	session.Close()

	if got := must(experiment.Observe(t.Context(), "here", 1, folder, standIn)); got.Len() != 2 || got.Distinct("observer").Len() != 1 || got.Simulated() {
		t.Error(got)
	}
	if got := must(experiment.Observe(t.Context(), "simulated", 3, folder, standIn)); got.Len() != 6 || !got.Simulated() {
		t.Error(got)
	}
	checkError(t, errorOf(experiment.Observe(t.Context(), "people", 1, folder, standIn)), `"class", not "people"`)
	checkError(t, errorOf(experiment.Observe(t.Context(), "here", 0, folder, standIn)), "0 observers")
}
