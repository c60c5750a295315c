package ui

import "maps"

// state is the attributes of a model, as in ipywidgets 8. The front end has defaults for those
// that are left out. Numbers are float64, as they are when they come back.
type state = map[string]any

// A module is a package of models in the front end.
type module struct{ name, version string }

var (
	baseModule     = module{"@jupyter-widgets/base", "2.0.0"}
	controlsModule = module{"@jupyter-widgets/controls", "2.0.0"}
	outputModule   = module{"@jupyter-widgets/output", "1.0.0"}
)

func (m module) model(kind string, attributes state) state {
	model := state{
		"_model_module": m.name, "_model_module_version": m.version, "_model_name": kind + "Model",
		"_view_module": m.name, "_view_module_version": m.version, "_view_name": kind + "View",
	}
	maps.Copy(model, attributes)
	return model
}

func controlModel(kind string, attributes state) state {
	attributes["disabled"] = false
	return controlsModule.model(kind, attributes)
}

func sliderModel(kind string, low, high, step, value float64, format string) state {
	return controlModel(kind, state{
		"min": low, "max": high, "step": step, "value": value, "readout": true, "readout_format": format,
		"continuous_update": true, "orientation": "horizontal", "behavior": "drag-tap",
	})
}

func styleModel(kind string) state {
	return controlsModule.model(kind+"Style", state{"_view_module": baseModule.name, "_view_name": "StyleView"})
}

// reference is how one model names another.
func reference(id string) string { return "IPY_MODEL_" + id }
