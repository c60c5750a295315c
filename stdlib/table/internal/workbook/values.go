package workbook

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sheen-lab/sheen/stdlib/internal/packed"
)

// A display is what a number's format makes of it.
type display uint8

const (
	asNumber display = iota
	asDate
	asDateAndTime
	asTime
)

// builtInDisplay knows the formats that are given only by number. From 27 they are East Asian.
func builtInDisplay(id int) display {
	switch {
	case id == 22:
		return asDateAndTime
	case 18 <= id && id <= 21, 32 <= id && id <= 35, 45 <= id && id <= 47:
		return asTime
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return asDate
	}
	return asNumber
}

// decoration matches what a format code shows as it is, and colours, conditions and locales, but not [h].
var decoration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]]*[^]hms][^]]*\]|general|standard|am/pm`)
})

func displayOf(code string) display {
	code = decoration().ReplaceAllString(strings.ToLower(code), "")
	switch hasTime := strings.ContainsAny(code, "hs") || strings.Contains(code, "[m"); {
	case hasTime && strings.ContainsAny(code, "yd"):
		return asDateAndTime
	case hasTime:
		return asTime
	case strings.ContainsAny(code, "ymd") && !strings.ContainsAny(code, "0#"):
		return asDate
	}
	return asNumber
}

func (b *Book) readStyles(part string) error {
	codes, list := map[string]string{}, ""
	return b.scan(part, func(e element) error {
		switch name, id := e.Name.Local, e.get("numFmtId"); {
		case name == "numFmts" || name == "cellXfs" || name == "cellStyleXfs" || name == "dxfs":
			list = name
		case name == "numFmt" && list == "numFmts":
			codes[id] = e.get("formatCode")
		case name == "xf" && list == "cellXfs":
			number, _ := strconv.Atoi(id) // none is 0, the general format
			shown := builtInDisplay(number)
			if code, custom := codes[id]; custom {
				shown = displayOf(code)
			}
			b.styles = append(b.styles, shown)
		}
		return nil
	})
}

// moment writes a number of days in ISO 8601, to the millisecond. It fails where Excel shows ####.
func (b *Book) moment(stored string, shown display) (string, bool) {
	const day, lastDay = 24 * 60 * 60 * 1000, 2958465
	days, err := strconv.ParseFloat(stored, 64)
	if err != nil || !(days >= 0 && days < lastDay+1) {
		return stored, false
	}
	milliseconds := int64(math.Round(days * day))
	if shown == asTime {
		return fmt.Sprintf("%02d:%s", milliseconds/(day/24), time.UnixMilli(milliseconds).UTC().Format("04:05.999")), true
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if b.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 { // Excel has a 29 February 1900
		epoch = epoch.AddDate(0, 0, 1)
	}
	moment := time.UnixMilli(epoch.UnixMilli() + milliseconds).UTC()
	if shown == asDate && milliseconds%day == 0 {
		return moment.Format(time.DateOnly), true
	}
	return packed.Timestamp(moment, false), true
}

var escapedCharacter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

// unescape restores the characters that XML cannot hold, written as in _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern has checked it
		return string(rune(code))
	})
}
