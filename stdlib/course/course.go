// Package course checks the answers to the exercises of the lessons in notebooks/course.
//
// An exercise's cell starts with [Blank] where the answer belongs, and the next cell calls [Check].
// No answer is stored here: each is worked out from the student's own data.
package course

import (
	"fmt"
	"html"
	"math"
	"reflect"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// Blank stands where an answer is to go. It is a NaN of its own, which [Check] tells from that of 0/0.
var Blank = math.Float64frombits(blankBits)

const blankBits = 0x7ff8_0000_0b1a_2c00

func isBlank(x float64) bool { return math.Float64bits(math.Abs(x)) == blankBits }

// Each check takes the answer, and then the values of the lesson that decide it.
var exercises = map[string]any{
	"1.1": weberContrast, "1.2": countAbove, "1.3": observerMeans,
	"2.1": lambertsLaw, "2.2": specularPart, "2.3": lookAlike,
	"3.1": halfStrength, "3.2": mirroredHighlights, "3.3": moreCoverage,
	"4.1": materialEffect, "4.2": observersFooled, "4.3": lightTest,
	"5.1": falseAlarmRate, "5.2": dPrime, "5.3": threshold,
	"6.1": skewnessFunction, "6.2": ruleAccuracy, "6.3": fooledSkewness,
	"7.1": reliefDecoding, "7.2": shuffledLabels, "7.3": flatGlossyAccuracy,
	"8.1": unfittedR2, "8.2": standardError, "8.3": meanOfInstances,
}

// Check says whether an answer to an exercise, such as "1.2", is right, and gives a hint if it is not.
// The values that follow are those of the lesson from which it works out the right one. In a notebook,
// it also shows an answer that is an image.
//
// A wrong answer is a [Verdict], whatever its type. It is an error if there is no such exercise, or if
// the lesson's values are not as the lesson made them.
func Check(exercise string, answer any, given ...any) (Verdict, error) {
	check := reflect.ValueOf(exercises[exercise])
	if !check.IsValid() {
		return Verdict{}, fmt.Errorf("course: there is no exercise %q", exercise)
	}
	if want := check.Type().NumIn() - 1; len(given) != want {
		return Verdict{}, fmt.Errorf("course: the check of exercise %s takes %d values after the answer, not %d", exercise, want, len(given))
	}
	changed := func(cause any) error {
		return fmt.Errorf("course: a value that exercise %s needs has changed, so run the lesson's cells again from the top: %v", exercise, cause)
	}
	arguments := make([]reflect.Value, 1+len(given))
	for i, value := range given {
		var ok bool
		if arguments[i+1], ok = convert(value, check.Type().In(i+1)); !ok {
			return Verdict{}, changed(fmt.Sprintf("%s is now %s", describe(check.Type().In(i+1)), describe(reflect.TypeOf(value))))
		}
	}

	var verdict Verdict
	var ok bool
	if number, _ := answer.(float64); isBlank(number) {
		verdict = unanswered()
	} else if arguments[0], ok = convert(answer, check.Type().In(0)); !ok {
		verdict = wrongType(answer, check.Type().In(0))
	} else if err := table.Try(func() error {
		verdict = check.Call(arguments)[0].Interface().(Verdict)
		return nil
	}); err != nil {
		return Verdict{}, changed(err)
	}
	verdict.Exercise = exercise
	if picture, ok := answer.(*img.Image); ok && picture != nil && display.InNotebook() {
		return verdict, display.Show(picture)
	}
	return verdict, nil
}

// An Outcome is how an answer fared.
type Outcome string

// The outcomes, in the words that a student sees.
const (
	Unanswered Outcome = "not answered yet"
	Wrong      Outcome = "not right yet"
	Right      Outcome = "right"
)

// A Verdict is what [Check] makes of an answer.
type Verdict struct {
	Exercise string
	Outcome  Outcome
	Comment  string // a hint, or what a right answer shows
}

func unanswered() Verdict {
	return Verdict{Outcome: Unanswered, Comment: "Put your answer in place of course.Blank, run that cell, and then run this one again."}
}

func wrong(hint string, values ...any) Verdict {
	return Verdict{Outcome: Wrong, Comment: fmt.Sprintf(hint, values...)}
}

func right(moral string) Verdict { return Verdict{Outcome: Right, Comment: moral} }

func (v Verdict) heading() string { return fmt.Sprintf("Exercise %s: %s.", v.Exercise, v.Outcome) }

// String gives the verdict as one line.
func (v Verdict) String() string { return v.heading() + " " + v.Comment }

// Display shows the verdict with a mark that can be seen at a glance.
func (v Verdict) Display() (display.Content, error) {
	mark := map[Outcome]string{Unanswered: "○", Wrong: "✗", Right: "✓"}[v.Outcome]
	content := display.HTML(fmt.Sprintf("<p><b>%s %s</b> %s</p>", mark, html.EscapeString(v.heading()), html.EscapeString(v.Comment)))
	content.Data["text/plain"] = v.String()
	return content, nil
}
