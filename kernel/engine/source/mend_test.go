package source

import "testing"

// FuzzMend requires that a mended cell has the name at the cursor where it was.
func FuzzMend(f *testing.F) {
	for code := range shapes {
		f.Add(code[:len(code)/2], code[len(code)/2:])
	}
	f.Add("go func() {\n\tx := = 1\n\tif a := f(b.", "\n}")
	f.Fuzz(func(t *testing.T, before, after string) {
		code := before + after
		cursor := CursorAt(code, len(before))
		if cursor.Start > len(before) || cursor.End < len(before) || cursor.End > len(code) {
			t.Fatalf("the cursor is in %+v", cursor)
		}
		const name = "name"
		mended := Mend(code[:cursor.Start]+name+code[cursor.End:], cursor.Start, cursor.Start+len(name))
		if mended != "" && mended[cursor.Start:][:len(name)] != name {
			t.Fatalf("the name has moved in %q", mended)
		}
	})
}
