package table_test

import (
	"math"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestNumbersKeepTheDigitsThatMatter(t *testing.T) {
	got := table.New(
		table.Numbers("n", 20, 3, math.NaN()),
		table.Numbers("age", 23.45, 19, 0.5),
		table.Numbers("p", 0.47272, 0.00105854, 2.77052e-10),
	).String()
	want := " n    age         p\n20  23.45     0.473\n 3  19.00   0.00106\nNA   0.50  2.77e-10"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestDisplayEscapesTextAndCutsLongTables(t *testing.T) {
	long := table.New(table.Ints("<b>", make([]int, 1000)...)).With("note", "<script>\x1b[0m"+strings.Repeat("x", 500))
	content, err := long.Display()
	if err != nil {
		t.Fatal(err)
	}
	page := content.Data["text/html"].(string)
	if strings.Contains(page, "<script>") || strings.Contains(page, "<b>") || !strings.Contains(page, "&lt;script&gt;") {
		t.Errorf("text is not escaped: %s", page)
	}
	text := content.Text()
	if strings.Count(page, "<tr>") != 12 || len(text) > 2000 || strings.Contains(text, "\x1b") || !strings.HasSuffix(text, "1000 rows × 2 columns") {
		t.Errorf("the table is not cut and cleaned:\n%s", text)
	}
}
