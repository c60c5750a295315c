package jupyter

import (
	"encoding/json"
	"os"

	"github.com/sheen-lab/sheen/stdlib/display"
)

// largestNotebook is the size of the largest file that is searched for models.
const largestNotebook = 100 << 20

// standIn is the model for controls that a notebook was saved with, but that are gone with their
// kernel. Without it a page shows an error in their place.
var standIn = object{
	"_model_module": "@jupyter-widgets/controls", "_model_module_version": "2.0.0", "_model_name": "LabelModel",
	"_view_module": "@jupyter-widgets/controls", "_view_module_version": "2.0.0", "_view_name": "LabelView",
	"value": "Run this cell to get its controls back.",
}

// savedModels returns the models that the outputs of a notebook file name, unless it has their
// state too. A file that cannot be read names none.
func savedModels(path string) (ids []string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestNotebook {
		return nil
	}
	var notebook struct {
		Metadata struct {
			Widgets map[string]struct{ State map[string]struct{} }
		}
		Cells []struct {
			Outputs []struct{ Data map[string]json.RawMessage }
		}
	}
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &notebook) != nil {
		return nil
	}
	saved := notebook.Metadata.Widgets["application/vnd.jupyter.widget-state+json"].State
	for _, c := range notebook.Cells {
		for _, output := range c.Outputs {
			var view struct {
				ID string `json:"model_id"`
			}
			_ = json.Unmarshal(output.Data[display.WidgetView], &view) // most outputs have none
			if _, has := saved[view.ID]; view.ID != "" && !has {
				ids = append(ids, view.ID)
			}
		}
	}
	return ids
}
