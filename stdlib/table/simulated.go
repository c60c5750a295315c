package table

import "slices"

// SimulatedNote ends whatever is shown of a table that is [Table.Simulated].
const SimulatedNote = "Includes simulated responses, not people's."

const simulatedName = "simulated"

// Simulated reports whether the table owes anything to simulated observers: it has the mark of
// [Table.AsSimulated], or true in a boolean column "simulated". Every verb passes the mark on, and
// sets it when such a column is left behind. So only filtering out the simulated rows clears it.
func (t *Table) Simulated() bool { return t.marked || t.hasSimulatedRow() }

// AsSimulated marks the table, and all that is made from it, as holding simulated responses.
func (t *Table) AsSimulated() *Table { return &Table{columns: t.columns, rows: t.rows, marked: true} }

func (t *Table) simulatedColumn() *Column {
	if i := t.index(simulatedName); i >= 0 && t.columns[i].kind == Bool {
		return t.columns[i]
	}
	return nil
}

func (t *Table) hasSimulatedRow() bool {
	c := t.simulatedColumn()
	return c != nil && slices.Contains(c.numbers, 1)
}

// from gives a verb's result the mark that it inherits from its inputs.
func (t *Table) from(inputs ...*Table) *Table {
	for _, input := range inputs {
		if input.marked || input.simulatedColumn() != nil && t.simulatedColumn() == nil && input.hasSimulatedRow() {
			return t.AsSimulated()
		}
	}
	return t
}

// withSimulatedColumn turns the mark into a column, which any file can hold.
func (t *Table) withSimulatedColumn() *Table {
	if !t.marked || t.Has(simulatedName) {
		return t
	}
	return New(t.columns...).With(simulatedName, true)
}
