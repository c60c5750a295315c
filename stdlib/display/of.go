package display

import "fmt"

// Of returns the forms in which value is shown.
func Of(value any) (Content, error) {
	if displayer, ok := value.(Displayer); ok {
		return displayer.Display()
	}
	return Content{Data: map[string]any{"text/plain": fmt.Sprint(value)}}, nil
}
