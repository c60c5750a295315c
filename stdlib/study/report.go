package study

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync/atomic"

	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/table"
)

var reports atomic.Int64

// Report is how a notebook gives its results to the study that runs it. It takes a table, or names and
// values for one row. Each call adds to the job's rows. It returns those that it was given, and outside
// a study does nothing else.
//
//	study.Report("accuracy", 0.93, "images", 400)
func Report(results ...any) (rows *table.Table, err error) {
	if err := table.Try(func() error { rows = tabulate(results); return nil }); err != nil {
		return nil, err
	}
	if rows == nil {
		return nil, errors.New(`study.Report takes a table, or names and values as in Report("accuracy", 0.93)`)
	}
	if job := os.Getenv(store.JobVariable); job != "" && rows.Len() > 0 {
		name := fmt.Sprintf("%09d-%d.parquet", reports.Add(1), os.Getpid())
		err = rows.Write(filepath.Join(job, store.ReportsName, name))
	}
	return rows, err
}

// tabulate returns nil if the results have neither form.
func tabulate(results []any) *table.Table {
	if len(results) == 1 {
		result, ok := results[0].(interface {
			Put(...*table.Column) *table.Table
		}) // a table, or a result that embeds one
		if !ok || reflect.ValueOf(result).IsZero() {
			return nil
		}
		return result.Put()
	}
	if len(results) == 0 || len(results)%2 != 0 {
		return nil
	}
	var columns []*table.Column
	for i := 0; i < len(results); i += 2 {
		name, _ := results[i].(string)
		if name == "" {
			return nil
		}
		columns = append(columns, table.New(table.Range(name, 1)).With(name, results[i+1]).Columns()...)
	}
	return table.New(columns...)
}

// Path is where a notebook should write a file, so that jobs do not overwrite each other's: in its job's
// folder, or outside a study just as named. [Study.Path] finds it again, and [Study.Model] loads one
// that is called "model.safetensors".
func Path(name string) string { return store.Within(os.Getenv(store.JobVariable), name) }
