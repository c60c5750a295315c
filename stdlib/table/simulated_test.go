package table_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/sheen-lab/sheen/stdlib/table"
)

func TestEveryVerbPassesOnThatDataAreSimulated(t *testing.T) {
	other := table.New(table.Texts("who", "a", "z"), table.Ints("age", 30, 40))
	arguments := map[string][]any{
		"AsSimulated": {}, "Keys": {}, "Tables": {}, "Describe": {}, "Count": {"who"}, "Distinct": {"who"}, "DropMissing": {},
		"Select": {"rt"}, "SelectMatching": {"^r"}, "Drop": {"rt"}, "Rename": {"rt", "s"}, "Suffix": {"_2", "rt"},
		"Put": {table.Range("i", 5)}, "With": {"x", 1}, "FillMissing": {0}, "Order": {"who"}, "Sort": {"rt"},
		"Take": {0}, "Head": {1}, "Tail": {1}, "Sample": {1}, "Where": {"step", 1}, "Filter": {"rt > 1"},
		"Derive": {"x", "1"}, "Summarise": {"x", "mean(rt)"}, "Extract": {"who", "(.)", "x"},
		"Longer": {"k", "v", "rt"}, "Wider": {"step", "rt"}, "Cross": {other.Drop("who")},
		"Join": {other, "who"}, "LeftJoin": {other, "who"}, "OuterJoin": {other, "who"}, "SemiJoin": {other, "who"}, "AntiJoin": {other, "who"},
		"FilterFunc": {func(table.Row) bool { return true }},
		"DeriveFunc": {"x", func(table.Row) float64 { return 0 }},
		"Apply":      {func(*table.Table) *table.Table { return other.Drop("who") }},
	}
	for _, data := range []*table.Table{trials(), trials().AsSimulated(), trials().With("simulated", true)} {
		for _, receiver := range []any{data, data.GroupBy("step")} {
			for method, call := range reflect.ValueOf(receiver).Methods() {
				if call.Type().NumOut() != 1 || !strings.HasSuffix(call.Type().Out(0).String(), "*table.Table") {
					continue
				}
				given, ok := arguments[method.Name]
				if !ok {
					t.Fatalf("%s is not tested", method.Name)
				}
				var in []reflect.Value
				for _, argument := range given {
					in = append(in, reflect.ValueOf(argument))
				}
				result := call.Call(in)[0]
				if result.Kind() == reflect.Slice {
					result = result.Index(0)
				}
				if got := result.Interface().(*table.Table).Simulated(); got != (data.Simulated() || method.Name == "AsSimulated") {
					t.Errorf("%T.%s of\n%v\ngave Simulated() = %v", receiver, method.Name, data, got)
				}
			}
		}
	}
	marked := other.AsSimulated()
	for i, result := range []*table.Table{
		trials().Join(marked, "who"), trials().AntiJoin(marked, "who"), table.Stack(trials(), marked),
		table.New(marked.Col("age")), other.Put(marked.Col("age").Named("x")),
	} {
		if !strings.HasSuffix(result.String(), table.SimulatedNote) {
			t.Errorf("result %d does not say that it is simulated", i)
		}
	}
	mixed := table.Stack(other.With("simulated", false), marked)
	if !mixed.Select("age").Simulated() || mixed.Filter("!simulated").Select("age").Simulated() {
		t.Error("only leaving out the simulated rows should clear the mark")
	}
}
