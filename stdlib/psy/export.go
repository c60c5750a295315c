package psy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/table"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

const maxExportBytes = 300 << 20

var errNoFeedback = errors.New("feedback needs Run or Class, since a page never holds the right answers")

// Export writes the experiment as one HTML file that works offline, and returns its path, which is
// experiment.html in the folder. The page saves each observer's answers as a CSV file. Put those in
// the subfolder "returned", where [Responses] reads them.
func (e *Experiment) Export(ctx context.Context, folder string) (path string, err error) {
	defer prefix(&err)
	if e.settings.Feedback {
		return "", errNoFeedback
	}
	p, err := e.publish(ctx, folder, true)
	if err != nil {
		return "", err
	}
	if p.stimuli.bytes > maxExportBytes {
		return "", fmt.Errorf("the stimuli take %s, and one file can hold %s", display.Bytes(p.stimuli.bytes), display.Bytes(maxExportBytes))
	}
	if err := os.MkdirAll(p.file(returnedName), 0o777); err != nil {
		return "", err
	}
	return p.file(exportName), wholefile.Stream(p.file(exportName), p.writeWhole)
}

func prefix(err *error) {
	if *err != nil {
		*err = fmt.Errorf("psy: %w", *err)
	}
}

// readReturned reads a file that an exported page saved.
func (f *folder) readReturned(p *plan, path string) (answers []answer, err error) {
	asText := []string{"experiment", "key", "shown", "answer"}
	for i := range f.Settings.Details {
		asText = append(asText, fmt.Sprint("detail_", i+1))
	}
	saved, err := table.Read(path, table.AsText(asText...))
	if err == nil {
		err = table.Try(func() error {
			for i := range saved.Len() {
				a, err := f.returnedAnswer(p, saved.Row(i), asText[4:])
				if err != nil {
					return fmt.Errorf("row %d: %w", i+1, err)
				}
				answers = append(answers, a)
			}
			return nil
		})
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not as this experiment's page saves it, so put the original in its place or move it away: %w", path, err)
	}
	return answers, nil
}

func (f *folder) returnedAnswer(p *plan, row table.Row, details []string) (answer, error) {
	if !strings.EqualFold(row.Text("experiment"), f.ID) {
		return answer{}, errors.New("it belongs to another experiment")
	}
	var failure error
	refuse := func(name string) {
		failure = cmp.Or(failure, fmt.Errorf("%s is %.40q, where the page writes whole numbers", name, row.Text(name)))
	}
	whole := func(name string) int {
		if value := row.Float(name); value == math.Trunc(value) && math.Abs(value) < 1e12 {
			return int(value)
		}
		refuse(name)
		return 0
	}
	list := func(name string) (numbers []int) {
		for field := range strings.FieldsSeq(row.Text(name)) {
			n, err := strconv.Atoi(field)
			if err != nil {
				refuse(name)
			}
			numbers = append(numbers, n)
		}
		return numbers
	}
	r := report{strings.ToLower(row.Text("key")), list("shown"), reply{
		Schedule: whole("schedule"), Step: whole("step"), Answer: list("answer"), RT: row.Float("rt_us") / 1e6, Dropped: whole("dropped"),
		Refresh: row.Float("refresh"), Width: row.Float("width"), Degrees: row.Float("millidegrees") / 1e3, Fits: whole("fits") == 1, Time: int64(whole("time")),
	}}
	for _, name := range details {
		if !utf8.ValidString(row.Text(name)) {
			return answer{}, fmt.Errorf("%s is %.40q, which is not UTF-8; in Excel, save as \"CSV UTF-8\"", name, row.Text(name))
		}
		r.Details = append(r.Details, row.Text(name))
	}
	if failure != nil {
		return answer{}, failure
	}
	return p.check(r)
}
