package prokott

import (
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/internal/spell"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Responses checks any table of "image", "observer" and "response" against a set, and returns those three columns,
// with "file" if the set has it and "simulated" if it is. Their names may be in any case. An image is given by its
// file's name, with or without the ending and the folders, or by its number in the set's factor "image". Where files
// are named by numbers, a number is a name: 7 is 007.png. A column "file" of pictures' names wins over numbers. A
// response is a number or true and false, and more is glossier. Rows without an image or a response, as of catch
// trials, are left out, and an image that the set lacks is an error.
func Responses(images *imageset.Set, trials *table.Table) (*table.Table, error) {
	if err := images.Check(); err != nil {
		return nil, err
	}
	return try(func() *table.Table {
		for _, want := range []string{"file", "image", "observer", "response"} {
			at := slices.IndexFunc(trials.Names(), func(name string) bool { return strings.EqualFold(name, want) })
			if at >= 0 && !trials.Has(want) {
				trials = trials.Rename(trials.Names()[at], want)
			}
		}
		if trials.Has("file") && images.Factors.Has("file") && slices.ContainsFunc(trials.Col("file").Texts(), isPicture) &&
			(!trials.Has("image") || trials.Col("image").Kind() != table.Text) {
			trials = trials.Put(trials.Col("file").Named("image"))
		}
		trials = trials.Select("image", "observer", "response").DropMissing("image", "response")
		switch {
		case trials.Len() == 0:
			panic(errors.New("no row has both an image and a response"))
		case trials.Col("response").Kind() == table.Text:
			panic(fmt.Errorf("a response is %q; recode the responses as numbers", trials.Col("response").Text(0)))
		case trials.DropMissing("observer").Len() < trials.Len():
			panic(errors.New("a response has no observer"))
		}
		observers, _ := trials.Col("observer").Levels()
		if first, second, found := spell.Twins(observers); found {
			panic(fmt.Errorf(`%q and %q may be one observer; if so, use Derive("observer", "lower(observer)"), and if not, rename one`, first, second))
		}
		identity := images.Factors.Select(images.Factors.Matching("^(image|file)$")...).Take(rowsOf(images.Factors, trials.Col("image"))...)
		for _, name := range identity.Names() {
			trials = trials.Put(identity.Col(name))
		}
		trials = trials.Derive("response", "1 * response")
		if trials.Simulated() {
			return trials.With(simulated, true) // so that a file of them says so too
		}
		return trials
	})
}

// rowsOf finds each image that a column names.
func rowsOf(factors *table.Table, names *table.Column) []int {
	const several = -1
	known, exact := map[string]int{}, map[string]int{}
	for i, keys := range namesOf(factors, names.Kind() == table.Text) {
		for _, key := range keys {
			if _, taken := known[key]; taken {
				known[key] = several
			} else {
				known[key] = i
			}
		}
		if factors.Has("file") {
			exact[factors.Col("file").Text(i)] = i
		}
	}
	rows := make([]int, names.Len())
	for i, name := range names.Texts() {
		var found bool
		if rows[i], found = exact[name]; found {
			continue
		}
		keys := endings(name)
		at := slices.IndexFunc(keys, func(key string) bool { _, ok := known[key]; return ok })
		if at < 0 {
			panic(fmt.Errorf("there is a response to the image %q, which the set lacks", name))
		}
		if rows[i] = known[keys[at]]; rows[i] == several {
			panic(fmt.Errorf("the name %q fits several images; give their folders too", name))
		}
	}
	return rows
}

// namesOf lists what each image may be called, in a column of text or else of numbers.
func namesOf(factors *table.Table, inText bool) [][]string {
	names, named := make([][]string, factors.Len()), false
	for i := 0; i < len(names) && factors.Has("file"); i++ {
		keys := endings(factors.Col("file").Text(i))
		if inText {
			names[i], named = keys, true
		} else if number, err := strconv.Atoi(keys[len(keys)-1]); err == nil {
			names[i], named = []string{strconv.Itoa(number)}, true
		}
	}
	for i := 0; i < len(names) && !named; i++ {
		names[i] = []string{factors.Col("image").Text(i)}
	}
	return names
}

func isPicture(file string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(path.Ext(file)))
}

// endings lists a path in lower case and without an image's extension, and then with ever fewer folders.
func endings(file string) (keys []string) {
	if file = strings.ToLower(strings.ReplaceAll(file, `\`, "/")); isPicture(file) {
		file = strings.TrimSuffix(file, path.Ext(file))
	}
	for more := true; more; _, file, more = strings.Cut(file, "/") {
		keys = append(keys, file)
	}
	return keys
}

// Rated returns the images that have [Responses], with the factor "rating": the mean over observers of
// each one's mean.
func Rated(images *imageset.Set, trials *table.Table) (rated *imageset.Set, err error) {
	responses, err := Responses(images, trials)
	if err != nil {
		return nil, err
	}
	err = attempt(func() error {
		means := responses.GroupBy("image", "observer").Summarise("rating", "mean(response)").GroupBy("image").Summarise("rating", "mean(rating)")
		rated = images.Join(means, "image").Filter("!missing(rating)")
		return nil
	})
	return rated, err
}

// Agreement is Pearson's r between a model's output and the "rating" of some images. If they have a "set", as
// from [Scale.Choose], r is for the diagnostic ones and rKept for the others. It is NaN for under three images, and
// for a dead model, whose output has a standard deviation under 1e-6.
func Agreement(predictions *table.Table, output string) (r, rKept float64, err error) {
	err = attempt(func() error {
		predictions = predictions.Put(predictions.Col(output).Named("output"))
		if !predictions.Has("set") {
			predictions = predictions.With("set", "diagnostic")
		}
		within := func(set string) float64 {
			images := predictions.Filter(fmt.Sprintf("set == %q", set))
			if images.Len() < 3 {
				return math.NaN()
			}
			return images.Summarise("r", "ifelse(sd(output) >= 1e-6, cor(output, rating), NA)").Value("r")
		}
		r, rKept = within("diagnostic"), within("kept")
		return nil
	})
	return r, rKept, err
}
