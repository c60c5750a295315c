package course_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/course"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/render"
	"github.com/sheen-lab/sheen/stdlib/stats"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// The lessons themselves are run, with right and wrong answers, by .ci/test_course.py.

func ExampleCheck() {
	peak, surround := 90.0, 30.0
	for _, answer := range []float64{course.Blank, peak / surround, (peak - surround) / surround} {
		verdict, _ := course.Check("1.1", answer, peak, surround)
		fmt.Println(verdict)
	}
	// Output:
	// Exercise 1.1: not answered yet. Put your answer in place of course.Blank, run that cell, and then run this one again.
	// Exercise 1.1: not right yet. That is the ratio of the two. Take their difference first.
	// Exercise 1.1: right. Weber contrast has no upper limit, unlike Michelson's.
}

func expect(t *testing.T, outcome course.Outcome, comment, exercise string, answer any, given ...any) {
	t.Helper()
	verdict, err := course.Check(exercise, answer, given...)
	if err != nil || verdict.Outcome != outcome || !strings.Contains(verdict.Comment, comment) {
		t.Errorf("%v gave %v %v, want %q with %q", answer, verdict, err, outcome, comment)
	}
}

func TestAnAnswerOfAnyTypeGetsAVerdict(t *testing.T) {
	two := table.New(table.Texts("spot", "highlight"), table.Numbers("contrast", 2))
	for _, answer := range []any{2, uint8(2), float32(2), 2.004, two} {
		expect(t, course.Right, "", "1.1", answer, 90, 30.0)
	}
	for _, c := range []struct {
		answer any
		hint   string
	}{
		{2.01, "divide it by the surround"},
		{"2", "this is text"},
		{nil, "this is nothing"},
		{(*table.Table)(nil), "this is a table"},
		{(*stats.Result)(nil), "should be a number"},
		{two.With("other", 2), ".Value("},
		{table.Stack(two, two), ".Value("},
		{math.NaN(), "not a number"},
		{math.Inf(1), "not a number"},
	} {
		expect(t, course.Wrong, c.hint, "1.1", c.answer, 90, 30)
	}
	expect(t, course.Wrong, "first line", "1.2", func([]float64, float64) int { return 0 })

	grey := img.New(4, 4, 1, img.Linear).Offset(0.2)
	expect(t, course.Right, "", "2.2", &img.Frame{Image: grey.To(img.SRGB)}, grey.Scale(2), grey)
	expect(t, course.Wrong, "nil", "2.2", (*img.Image)(nil), grey.Scale(2), grey)
	expect(t, course.Wrong, "", "2.2", grey.Resize(2, 2), grey.Scale(2), grey)
	expect(t, course.Wrong, "cannot be rendered", "3.3", render.Sheet{}, render.Sheet{})
}

func TestALessonsChangedValuesAreAnError(t *testing.T) {
	other := table.New(table.Numbers("x", 1))
	for _, c := range []struct {
		exercise, want string
		given          []any
	}{
		{"9.9", `no exercise "9.9"`, nil},
		{"1.1", "takes 2 values", []any{1}},
		{"1.1", "a number is now text", []any{1, "one"}},
		{"4.1", "again from the top", []any{other}},
	} {
		if _, err := course.Check(c.exercise, 1, c.given...); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestAHintIsShownAsText(t *testing.T) {
	content, err := course.Verdict{Exercise: "1.1", Outcome: course.Wrong, Comment: "a <b> && c"}.Display()
	if markup := fmt.Sprint(content.Data["text/html"]); err != nil || !strings.Contains(markup, "a &lt;b&gt; &amp;&amp; c") {
		t.Error(markup, err)
	}
}

// A real class may be of any size, in any order, with trials missing.
func TestTheChecksOfLesson4FollowTheClass(t *testing.T) {
	for seed := range 20 {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		all := table.New(table.Range("observer", 3+seed)).Cross(table.New(table.Texts("light", "in", "out"))).
			Cross(table.New(table.Numbers("smoothness", 0.6, 0.75, 0.9))).Cross(table.New(table.Numbers("relief", 0.2, 1, 2))).
			DeriveFunc("rating", func(table.Row) float64 { return float64(1 + random.IntN(6)) })
		ratings := all.Sample(all.Len()-2, table.Seed(seed))

		sums, counts := map[float64]float64{}, map[float64]float64{}
		for i := range ratings.Len() {
			sums[ratings.Row(i).Float("smoothness")] += ratings.Row(i).Float("rating")
			counts[ratings.Row(i).Float("smoothness")]++
		}
		effect := sums[0.9]/counts[0.9] - sums[0.6]/counts[0.6]
		expect(t, course.Right, "", "4.1", effect, ratings)
		expect(t, course.Wrong, "", "4.1", effect+0.02, ratings)

		test, err := stats.PairedT(ratings, "rating", "light", "observer")
		if err != nil {
			t.Fatal(err)
		}
		expect(t, course.Right, "", "4.3", test.Value("t"), ratings)
		expect(t, course.Right, "", "4.3", -test.Value("t"), ratings)
		expect(t, course.Wrong, "", "4.3", math.Abs(test.Value("t"))+0.02, ratings)
	}
}
