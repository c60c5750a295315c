package stats

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"

	"github.com/sheen-lab/sheen/stdlib/display"
	"github.com/sheen-lab/sheen/stdlib/table"
)

// A Result is the outcome of an analysis, as a table: result.Value("p") reads a result of one row.
// It displays with its sentences in APA style below it.
type Result struct {
	*table.Table
	sentences []string // with marks around what is set in italics
}

const (
	// sentenceColumn carries each row's sentence until the rows of a result are all stacked.
	sentenceColumn = "\x00sentence"
	// These are noncharacters, which Unicode sets aside for use inside a program.
	italicOn, italicOff = "\ufdd0", "\ufdd1"
	simulatedPrefix     = "Simulated: "
	sentencesShown      = 20
)

// APA reports the result in the style of the APA's Publication Manual (7th edition), as plain text
// with a line for each row: "t(9) = 4.06, p = .003, ...".
func (r *Result) APA() string {
	return strings.NewReplacer(italicOn, "", italicOff, "").Replace(strings.Join(r.sentences, "\n"))
}

// shownSentences leaves those of a long result to [Result.APA].
func (r *Result) shownSentences() *Result {
	if len(r.sentences) > sentencesShown {
		return &Result{sentences: []string{fmt.Sprintf("APA() gives the %d sentences.", len(r.sentences))}}
	}
	return r
}

// String lays out the table, and the sentences below it.
func (r *Result) String() string {
	return strings.TrimRight(r.Table.String()+"\n\n"+r.shownSentences().APA(), "\n")
}

// Display shows what [Result.String] does, with statistical symbols in italics.
func (r *Result) Display() (display.Content, error) {
	content, err := r.Table.Display()
	if err != nil || len(r.sentences) == 0 {
		return content, err
	}
	markup := strings.NewReplacer(italicOn, "<i>", italicOff, "</i>", "\n", "<br>")
	text := markup.Replace(html.EscapeString(strings.Join(r.shownSentences().sentences, "\n")))
	content.Data["text/html"] = fmt.Sprintf(`%s<p class="tex2jax_ignore mathjax_ignore">%s</p>`, content.Data["text/html"], text)
	content.Data["text/plain"] = r.String()
	return content, nil
}

// say gives a row of results its sentence: the parts that are not empty, after any topic.
func say(row *table.Table, topic string, parts ...string) *table.Table {
	return row.Put(table.Texts(sentenceColumn, apaSentence(topic, parts...)))
}

func apaSentence(topic string, parts ...string) string {
	var said []string
	for _, part := range parts {
		if part != "" {
			said = append(said, part)
		}
	}
	if topic != "" {
		topic += ": "
	}
	return topic + strings.Join(said, ", ") + "."
}

// madeFrom marks rows, and their sentences, as simulated if their source is.
func madeFrom(source, rows *table.Table) *table.Table {
	if !source.Simulated() {
		return rows
	}
	if rows.Has(sentenceColumn) {
		sentences := rows.Col(sentenceColumn).Texts()
		for i, sentence := range sentences {
			if sentence != "" {
				sentences[i] = simulatedPrefix + sentence
			}
		}
		rows = rows.Put(table.Texts(sentenceColumn, sentences...))
	}
	return rows.AsSimulated()
}

// resultOf takes the sentences out of a table, and begins each with its row's group.
func resultOf(rows *table.Table, keys []string) *Result {
	if !rows.Has(sentenceColumn) {
		return &Result{Table: rows}
	}
	result := &Result{Table: rows.Drop(sentenceColumn)}
	for i, sentence := range rows.Col(sentenceColumn).Texts() {
		if sentence == "" {
			continue
		}
		if len(keys) > 0 {
			rest := strings.TrimPrefix(sentence, simulatedPrefix)
			sentence = fmt.Sprintf("%sFor %v, %s", sentence[:len(sentence)-len(rest)], rows.Select(keys...).Row(i), rest)
		}
		result.sentences = append(result.sentences, sentence)
	}
	return result
}

func italic(symbol string) string { return italicOn + symbol + italicOff }

// apaNumber has two decimals, as a test statistic or an effect size does.
func apaNumber(v float64) string {
	if math.Abs(v) >= 1e9 {
		return apaMeasure(v)
	}
	return strings.Replace(strconv.FormatFloat(v, 'f', 2, 64), "-0.00", "0.00", 1)
}

// apaMeasure is for a value in the data's own units, which two decimals could round away.
func apaMeasure(v float64) string {
	switch size := math.Abs(v); {
	case math.IsInf(v, 0):
		return strings.NewReplacer("+Inf", "∞", "Inf", "∞").Replace(fmt.Sprint(v))
	case size >= 1e9 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(v, 'e', 2, 64)
	case size != 0 && size < 0.1:
		return strconv.FormatFloat(v, 'f', 1-int(math.Floor(math.Log10(size))), 64)
	}
	return apaNumber(v)
}

// apaFraction is for a value that cannot exceed 1, and so has no zero before its point.
func apaFraction(v float64) string { return withoutLeadingZero(apaNumber(v)) }

func withoutLeadingZero(number string) string {
	if strings.HasPrefix(strings.TrimPrefix(number, "-"), "0.") {
		return strings.Replace(number, "0.", ".", 1)
	}
	return number
}

// apaCount is for degrees of freedom and sums of ranks, which have no decimals when whole.
func apaCount(v float64) string { return strings.TrimSuffix(apaNumber(v), ".00") }

// apaValue gives "d = 0.83", or nothing for a missing value.
func apaValue(symbol string, v float64, format func(float64) string) string {
	if math.IsNaN(v) {
		return ""
	}
	return symbol + " = " + format(v)
}

// apaTest gives "F(2, 18) = 4.06".
func apaTest(symbol string, v float64, df ...float64) string {
	counts := make([]string, len(df))
	for i := range df {
		counts[i] = apaCount(df[i])
	}
	if len(df) > 0 {
		symbol += "(" + strings.Join(counts, ", ") + ")"
	}
	return apaValue(symbol, v, apaNumber)
}

// apaP gives "p = .003" or "p < .001".
func apaP(p float64) string {
	switch {
	case p < 0.001:
		return italic("p") + " < .001"
	case p >= 0.9995:
		return italic("p") + " > .999"
	}
	return apaValue(italic("p"), p, func(p float64) string { return withoutLeadingZero(strconv.FormatFloat(p, 'f', 3, 64)) })
}

// apaInterval gives "95% CI [0.70, 2.46]", or nothing if an end is missing.
func (s settings) apaInterval(low, high float64, format func(float64) string) string {
	return s.apaRange("CI", low, high, format)
}

func (s settings) apaRange(kind string, low, high float64, format func(float64) string) string {
	if math.IsNaN(low) || math.IsNaN(high) {
		return ""
	}
	return fmt.Sprintf("%.6g%% %s [%s, %s]", 100*s.confidence, kind, format(low), format(high))
}
