// Package psy runs experiments on people, in a browser.
//
// A task and a set of images make an [Experiment], whose methods add instructions and the rest:
//
//	rating := psy.Rating(sheets, 6).Ask("How glossy is it?").Labels("matte", "glossy").Repeats(3)
//	session, err := rating.Run(ctx, "gloss-ratings")
//
// [Experiment.Run] serves it to this computer, [Experiment.Class] to a network, [Experiment.Share]
// through a shared folder and [Experiment.Export] as one file. Each keeps the stimuli and the answers
// in a folder of yours, which [Responses] reads as a tidy table. [Experiment.Simulate] gives the same
// table for a simulated [Observer].
package psy
