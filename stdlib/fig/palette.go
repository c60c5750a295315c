package fig

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"
)

var (
	white     = color.NRGBA{255, 255, 255, 255}
	black     = color.NRGBA{26, 26, 26, 255}
	darkGrey  = color.NRGBA{90, 90, 90, 255}
	lightGrey = color.NRGBA{190, 190, 190, 255}
	grey      = color.NRGBA{135, 135, 135, 255}
)

type swatch struct {
	name string
	ink  color.NRGBA
}

// swatches are Okabe and Ito's eight colours for colour-blind readers, with four of Paul Tol's
// before yellow, which is faint on white.
var swatches = [...]swatch{
	{"blue", color.NRGBA{0x00, 0x72, 0xb2, 255}},
	{"vermilion", color.NRGBA{0xd5, 0x5e, 0x00, 255}},
	{"green", color.NRGBA{0x00, 0x9e, 0x73, 255}},
	{"purple", color.NRGBA{0xcc, 0x79, 0xa7, 255}},
	{"orange", color.NRGBA{0xe6, 0x9f, 0x00, 255}},
	{"sky", color.NRGBA{0x56, 0xb4, 0xe9, 255}},
	{"black", black},
	{"wine", color.NRGBA{0x88, 0x22, 0x55, 255}},
	{"olive", color.NRGBA{0x99, 0x99, 0x33, 255}},
	{"indigo", color.NRGBA{0x33, 0x22, 0x88, 255}},
	{"teal", color.NRGBA{0x44, 0xaa, 0x99, 255}},
	{"yellow", color.NRGBA{0xf0, 0xe4, 0x42, 255}},
}

func parseColor(name string) (color.NRGBA, error) {
	if digits, ok := strings.CutPrefix(name, "#"); ok {
		if rgb, err := hex.DecodeString(digits); err == nil && len(rgb) == 3 {
			return color.NRGBA{rgb[0], rgb[1], rgb[2], 255}, nil
		}
	}
	var known []string
	for _, s := range append(swatches[:], swatch{"grey", grey}, swatch{"gray", grey}, swatch{"red", swatches[1].ink}) {
		if s.name == name {
			return s.ink, nil
		}
		known = append(known, s.name)
	}
	return color.NRGBA{}, fmt.Errorf("%q is not a colour; write #rrggbb or one of %s", name, strings.Join(known, ", "))
}

// ink returns the colour of the rows that no column colours.
func (l layer) ink() (color.NRGBA, error) {
	switch {
	case l.paint != "":
		return parseColor(l.paint)
	case l.role == curve:
		return black, nil
	case !l.role.readsXY():
		return grey, nil
	default:
		return swatches[0].ink, nil
	}
}

// chooseInks gives the levels that have no fixed colour those that are left.
func (c *chart) chooseInks() ([]color.NRGBA, error) {
	fixed := map[string]string{}
	for _, l := range c.layers {
		if l.name != "" && (l.paint != "" || !l.role.readsXY() && l.role != curve) {
			fixed[l.name] = cmp.Or(l.paint, "grey")
		}
	}
	inks := make([]color.NRGBA, len(c.colors.names))
	var open []int
	for i, level := range c.colors.names {
		name := cmp.Or(fixed[level], c.figure.palette[level])
		switch {
		case c.onColorBar(i):
			inks[i] = c.tones.ink(c.tones.ofLevel[i], lightGrey)
			continue
		case name == "" && level == missingLevel:
			inks[i] = lightGrey
			continue
		case name == "":
			open = append(open, i)
			continue
		}
		var err error
		if inks[i], err = parseColor(name); err != nil {
			return nil, err
		}
	}
	uncolored := slices.ContainsFunc(c.layers, func(l layer) bool { return l.role < annotation && l.color+l.name+l.paint == "" })
	left := slices.DeleteFunc(slices.Clone(swatches[:]), func(s swatch) bool {
		return slices.Contains(inks, s.ink) || uncolored && !c.hasColorColumn() && s == swatches[0]
	})
	ramp, err := colorMapNamed("viridis")
	for k, i := range open {
		if len(open) <= len(left) {
			inks[i] = left[k].ink
		} else {
			inks[i] = ramp[230*k/max(1, len(open)-1)] // the lightest are faint on white
		}
	}
	return inks, err
}

func (c *chart) onColorBar(level int) bool {
	if c.tones == nil {
		return false
	}
	_, ok := c.tones.ofLevel[level]
	return ok
}

// applyInks gives every shape its final colour.
func (c *chart) applyInks() (err error) {
	if c.inks, err = c.chooseInks(); err != nil {
		return err
	}
	for _, p := range c.panels {
		for i := range p.shapes {
			s := &p.shapes[i]
			ink, towards := s.ink, black
			if !s.painted {
				ink = c.inks[s.level]
			}
			if s.shade < 0 {
				towards = white
			}
			ink = mix(ink, towards, math.Abs(s.shade))
			s.ink.R, s.ink.G, s.ink.B = ink.R, ink.G, ink.B
		}
	}
	return nil
}

func (c *chart) hasColorColumn() bool {
	return slices.ContainsFunc(c.layers, func(l layer) bool { return l.color != "" || l.role == heat })
}

func mix(a, b color.NRGBA, part float64) color.NRGBA {
	between := func(a, b uint8) uint8 { return uint8(math.Round(float64(a)*(1-part) + float64(b)*part)) }
	return color.NRGBA{between(a.R, b.R), between(a.G, b.G), between(a.B, b.B), between(a.A, b.A)}
}
