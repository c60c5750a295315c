package psy

import (
	"context"
	"fmt"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Observe gets the responses of so many observers, for a notebook that is to run with or without people.
// For "simulated" it is [Experiment.Simulate] with the stand-in. For "here" and "class" it calls
// [Experiment.Run] or [Experiment.Class] on the folder, shows the link, waits, and gives the rows of
// all who have finished. An interrupt closes the link, and the next call opens it again.
func (e *Experiment) Observe(ctx context.Context, who string, count int, folder string, standIn Observer) (*table.Table, error) {
	open := e.Run
	switch who {
	case "simulated":
		return e.Simulate(ctx, standIn, count)
	case "class":
		open = e.Class
	case "here":
	default:
		return nil, fmt.Errorf(`psy: the observers are "simulated", "here" or "class", not %q`, who)
	}
	if count < 1 {
		return nil, fmt.Errorf("psy: cannot wait for %d observers", count)
	}
	session, err := open(ctx, folder)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	if err := display.Show(session); err != nil {
		return nil, err
	}
	responses, err := session.Wait(ctx, count)
	if err != nil {
		return nil, err
	}
	return responses.GroupBy("observer").Filter(fmt.Sprint("distinct(trial) == ", session.plan.length())), nil
}
