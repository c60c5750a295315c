package wholefile

import (
	"encoding/json"
	"fmt"
	"os"
)

// WriteJSON is [Write] for a value, indented.
func WriteJSON(path string, value any) error {
	content, err := json.MarshalIndent(value, "", " ")
	if err != nil {
		return err
	}
	return Write(path, append(content, '\n'))
}

// ReadJSON reads such a file back.
func ReadJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}
