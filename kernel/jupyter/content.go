package jupyter

import "github.com/sheen-lab/sheen/kernel/cell"

// OutputContent returns the type and content of the message for an output of the cell with the
// given execution count. A notebook file stores outputs in the same form.
func OutputContent(output cell.Output, count int) (kind string, content map[string]any) {
	switch output.Kind {
	case cell.Stdout:
		return "stream", object{"name": "stdout", "text": output.Text}
	case cell.Stderr:
		return "stream", object{"name": "stderr", "text": output.Text}
	case cell.Result:
		content = bundle(output)
		content["execution_count"] = count
		return "execute_result", content
	case cell.Clear:
		return "clear_output", object{"wait": false}
	case cell.Update:
		return "update_display_data", bundle(output)
	default:
		return "display_data", bundle(output)
	}
}

// FailureContent returns the content of an error message, which is also a notebook's error output.
func FailureContent(failure *cell.Failure) map[string]any {
	return object{"ename": failure.Name, "evalue": failure.Message, "traceback": Traceback(failure)}
}

// Traceback returns the lines that report a failure. Front ends show nothing else of it.
func Traceback(failure *cell.Failure) []string {
	if len(failure.Traceback) == 0 {
		return []string{failure.Error()}
	}
	return failure.Traceback
}

// errorContent is the content of a reply that reports a failure.
func errorContent(failure *cell.Failure) object {
	content := FailureContent(failure)
	content["status"] = "error"
	return content
}

func bundle(output cell.Output) object {
	return object{"data": orEmpty(output.Content.Data), "metadata": orEmpty(output.Content.Metadata)}
}

// orEmpty keeps a nil map from being written as null.
func orEmpty(fields object) object {
	if fields == nil {
		return object{}
	}
	return fields
}
