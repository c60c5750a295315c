package prokott

import "github.com/sheen-lab/sheen/stdlib/table"

// Curves takes networks' responses to a [Series], with "depth", "network", "manipulation", "level" and "response".
// It averages over scenes, and arranges the rest as the paper's Figure 3 does, in a "panel" for each of:
//
//	contrast  the response at each specular weight
//	size      the response at each radius, which is negative for erosion and 0 for no change
//	rotation  the response at each angle, less that to its control
func Curves(responses *table.Table) (*table.Table, error) {
	return try(func() *table.Table {
		return responses.GroupBy("depth", "network", "manipulation", "level").Summarise("response", "mean(response)").Derive(
			"panel", `recode(manipulation, "weight", "contrast", "rotation", "rotation", "rotation control", "rotation", "size")`,
			"level", `ifelse(manipulation == "erosion", -level, level)`,
			"response", `ifelse(manipulation == "rotation control", -response, response)`).
			GroupBy("depth", "network", "panel", "level").Summarise("response", "sum(response)").Sort("depth", "network", "panel", "level")
	})
}

// Effects gives each network's four effect sizes from its [Curves], as rows of depth, network, manipulation
// and effect. They are positive in the direction that people show:
//
//	contrast  the greatest weight less the least
//	erosion   no change less the greatest erosion
//	dilation  the greatest dilation less no change
//	rotation  control less rotated, at the angle where the mean of that depth is furthest from 0
func Effects(curves *table.Table) (*table.Table, error) {
	return try(func() *table.Table {
		of := func(panel, manipulation, effect string) *table.Table {
			return curves.Where("panel", panel).Sort("level").
				GroupBy("depth", "level").Derive("strength", "abs(mean(response))").
				GroupBy("depth", "network").Summarise("effect", effect).With("manipulation", manipulation)
		}
		const unchanged = "mean(ifelse(level == 0, response, NA))"
		return table.Stack(
			of("contrast", "contrast", "last(response) - first(response)"),
			of("size", "erosion", unchanged+" - first(response)"),
			of("size", "dilation", "last(response) - "+unchanged),
			of("rotation", "rotation", "-mean(ifelse(strength == max(strength), response, NA))"),
		).Order("manipulation", "contrast", "erosion", "dilation", "rotation").Select("depth", "network", "manipulation", "effect")
	})
}
