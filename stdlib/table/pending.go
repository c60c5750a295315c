package table

import (
	"errors"
	"io"
)

func readJSON(string, []string) (*Table, error)    { return nil, errors.ErrUnsupported }
func readParquet(string, []string) (*Table, error) { return nil, errors.ErrUnsupported }
func readWorkbooks([]string, readSettings) (*Table, []int, error) {
	return nil, nil, errors.ErrUnsupported
}
func (t *Table) writeWorkbook(io.Writer) error   { return errors.ErrUnsupported }
func (t *Table) writeParquet(io.Writer) error    { return errors.ErrUnsupported }
func (t *Table) writeJSON(io.Writer, bool) error { return errors.ErrUnsupported }
