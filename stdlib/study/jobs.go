package study

import (
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/models"
	"github.com/sheen-lab/sheen/stdlib/nn"
	"github.com/sheen-lab/sheen/stdlib/study/internal/store"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// MaxJobs is the most jobs that a study may list.
const MaxJobs = 100_000

// Jobs is a list of jobs, each with the factors that describe it. The zero value is empty. Its verbs
// return a new list. They chain, so they panic on a mistake, which a notebook shows as the cell's error.
type Jobs struct{ list []job }

// A job trains a network of some kind, or else runs a notebook.
type job struct {
	factors []store.Factor

	kind     string
	images   *imageset.Set
	model    []models.Option
	training []nn.Option

	notebook string
	settings []NotebookSetting
}

// Train is one job, which trains the network that [models.New] makes of a kind such as "PixelVAE".
// The settings are options of package models and of [nn.Train], or slices of them, in any mix. An
// image set among them replaces the images. They must be data: a loss of your own needs a [Notebook].
func Train(kind string, images *imageset.Set, settings ...any) Jobs {
	return Jobs{[]job{job{kind: kind, images: images}.set(settings)}}
}

// Notebook is one job, which runs a notebook as `sheen run` does. What its cells [Report] become the
// job's rows. The settings are made by [Parameter], [Reads] and [Fetches].
func Notebook(path string, settings ...any) Jobs {
	if path == "" {
		fail("study.Notebook needs the path of a notebook")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		panic(err)
	}
	return Jobs{[]job{job{notebook: path}.set(settings)}}
}

func fail(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

// set returns the job with more settings. Clipped slices keep it from writing into its siblings'.
func (j job) set(settings []any) job {
	for _, setting := range settings {
		forNotebook := false
		switch setting := setting.(type) {
		case NotebookSetting:
			j.settings, forNotebook = append(slices.Clip(j.settings), setting), true
		case models.Option:
			j.model = append(slices.Clip(j.model), setting)
		case nn.Option:
			j.training = append(slices.Clip(j.training), setting)
		case *imageset.Set:
			j.images = setting
		default:
			several, ok := elements(setting)
			if !ok {
				fail("a setting is an option of models or nn, an image set, or a study.Parameter, Reads or Fetches; not a %T", setting)
			}
			j = j.set(several)
			continue
		}
		if forNotebook && j.notebook == "" {
			fail("study.Parameter, Reads and Fetches are for a notebook, and this job trains a %s", j.kind)
		} else if !forNotebook && j.notebook != "" {
			fail("a notebook's settings are study.Parameter, Reads and Fetches, not a %T", setting)
		}
	}
	return j
}

func elements(slice any) (all []any, isSlice bool) {
	v := reflect.ValueOf(slice)
	if v.Kind() != reflect.Slice {
		return nil, false
	}
	for i := range v.Len() {
		all = append(all, v.Index(i).Interface())
	}
	return all, true
}

// The columns that every study's table has, or may have.
const jobColumn, stateColumn, secondsColumn, errorColumn = "job", "state", "seconds", "error"

var ownColumns = []string{jobColumn, stateColumn, secondsColumn, errorColumn}

// label gives the job a factor, or another value of one that it has.
func (j job) label(name string, value any) job {
	if name == "" || !utf8.ValidString(name) || slices.Contains(ownColumns, name) {
		fail("a factor cannot be called %q: it needs a name in UTF-8, and the table has its own %s", name, strings.Join(ownColumns, ", "))
	}
	j.factors = slices.Clone(j.factors)
	at := slices.IndexFunc(j.factors, func(f store.Factor) bool { return f.Name == name })
	if at < 0 {
		at, j.factors = len(j.factors), append(j.factors, store.Factor{Name: name})
	}
	j.factors[at].Value = level(name, value)
	return j
}

// level returns a value as a table holds it. A slice, such as the widths of layers, becomes text.
func level(factor string, value any) any {
	if several, ok := elements(value); ok {
		texts := make([]string, len(several))
		for i, one := range several {
			texts[i] = fmt.Sprint(level(factor, one))
		}
		return strings.Join(texts, " ")
	}
	switch v := reflect.ValueOf(value); {
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.Kind() == reflect.String && utf8.ValidString(v.String()):
		return v.String()
	case v.CanInt() || v.CanUint():
		if number := v.Convert(reflect.TypeFor[float64]()).Float(); math.Abs(number) < 1<<53 {
			return number
		}
		return fmt.Sprint(value) // a number would round it
	case v.CanFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return v.Float()
	}
	panic(fmt.Errorf("a value of %q is a finite number, a bool, text in UTF-8 or a slice of those, not this %T", factor, value))
}

// With gives every job a factor's value, and any settings that go with it. Later settings win.
//
//	vae.With("variant", "deep", models.Depth(5))
func (jobs Jobs) With(factor string, value any, settings ...any) Jobs {
	list := make([]job, len(jobs.list))
	for i, j := range jobs.list {
		list[i] = j.label(factor, value).set(settings)
	}
	return Jobs{list}
}

// Vary repeats every job at each of a factor's values, which may also be given as one slice. The
// values follow a function that makes a setting of each, and is called at once. For a notebook leave
// that out, to set the parameter of the factor's name.
//
//	vae.Vary("latent", models.Latent, 2, 10, 100).Vary("rate", nn.Rate, 1e-3, 1e-4)
//	notebook.Vary("size", 32, 64)
func (jobs Jobs) Vary(factor string, values ...any) Jobs {
	var setting func(value any) any
	if len(values) > 0 && reflect.ValueOf(values[0]).Kind() == reflect.Func {
		setting, values = caller(factor, reflect.ValueOf(values[0])), values[1:]
	}
	if len(values) == 1 {
		if several, ok := elements(values[0]); ok {
			values = several
		}
	}
	return jobs.cross(factor, values, setting, setting != nil)
}

// Instances repeats every job with the factor "instance" from 1 to count. That is a network's
// [models.Seed], and a notebook's parameter of that name.
func (jobs Jobs) Instances(count int) Jobs {
	if count < 1 || count > MaxJobs {
		fail("Instances takes from 1 to %d, not %d", MaxJobs, count)
	}
	instances := make([]any, count)
	for i := range instances {
		instances[i] = i + 1
	}
	return jobs.cross("instance", instances, func(seed any) any { return models.Seed(seed.(int)) }, false)
}

// cross gives a notebook the value as a parameter, unless the function is for notebooks too.
func (jobs Jobs) cross(factor string, values []any, setting func(value any) any, forNotebooks bool) Jobs {
	if len(values) == 0 {
		fail("the factor %q was given no values", factor)
	}
	checkCount(jobs.Len() * len(values))
	made := make([]any, len(values))
	for i, value := range values {
		if level(factor, value); setting != nil {
			made[i] = setting(value)
		}
	}
	var list []job
	for _, j := range jobs.list {
		for i, value := range values {
			chosen := made[i]
			if j.notebook != "" && !forNotebooks {
				chosen = Parameter(factor, value)
			} else if setting == nil {
				fail("say what %[1]q changes in the network, as in Vary(%[1]q, models.Width, 16, 32)", factor)
			}
			list = append(list, j.label(factor, value).set([]any{chosen}))
		}
	}
	return Jobs{list}
}

// caller converts a value as Go would a constant, and spreads a slice over variadic parameters.
func caller(factor string, function reflect.Value) func(value any) any {
	signature := function.Type()
	if function.IsNil() || signature.NumOut() != 1 || signature.NumIn() != 1 && (signature.NumIn() != 2 || !signature.IsVariadic()) {
		fail("the function for %q must take one value and return a setting, unlike this %s", factor, signature)
	}
	wanted, spreads := signature.In(0), signature.NumIn() == 1 && signature.IsVariadic()
	if spreads {
		wanted = wanted.Elem()
	}
	return func(value any) any {
		given, isSlice := elements(value)
		if !spreads || !isSlice {
			given = []any{value}
		}
		arguments := make([]reflect.Value, len(given))
		for i, one := range given {
			v := reflect.ValueOf(one)
			isNumber := (v.CanInt() || v.CanUint() || v.CanFloat()) && wanted.Kind() != reflect.String
			if !v.Type().AssignableTo(wanted) && (!isNumber || !v.CanConvert(wanted) || !v.Convert(wanted).Convert(v.Type()).Equal(v)) {
				fail("the function for %q takes values of type %s, not %#v", factor, wanted, one)
			}
			arguments[i] = v.Convert(wanted)
		}
		return function.Call(arguments)[0].Interface()
	}
}

// And returns these jobs and then the others.
func (jobs Jobs) And(others ...Jobs) Jobs {
	list := slices.Clip(jobs.list)
	for _, other := range others {
		checkCount(len(list) + other.Len())
		list = append(list, other.list...)
	}
	return Jobs{list}
}

func checkCount(count int) {
	if count > MaxJobs {
		fail("that would be %d jobs, and the limit is %d", count, MaxJobs)
	}
}

// Len returns the number of jobs.
func (jobs Jobs) Len() int { return len(jobs.list) }

// Table has a row for each job, with its number, counted from 0, and its factors.
func (jobs Jobs) Table() *table.Table {
	entries := make([]store.Entry, jobs.Len())
	for i, j := range jobs.list {
		entries[i].Factors = j.factors
	}
	return factorTable(entries)
}

func factorTable(entries []store.Entry) *table.Table {
	rows := make([]*table.Table, len(entries))
	for i, entry := range entries {
		rows[i] = table.New(table.Ints(jobColumn, i))
		for _, factor := range entry.Factors {
			rows[i] = rows[i].With(factor.Name, factor.Value)
		}
	}
	return store.Stack(append(rows, table.New(table.Ints(jobColumn)))...)
}

// Display shows the [Jobs.Table].
func (jobs Jobs) Display() (display.Content, error) { return jobs.Table().Display() }

func (jobs Jobs) String() string { return jobs.Table().String() }
