package surface

import "gonum.org/v1/gonum/spatial/r3"

// triangulate cuts ears off a polygon, which may be concave and need not be flat. What is left of
// one that crosses itself, and so runs out of ears, becomes a fan.
func triangulate(face []Corner, at func(Corner) r3.Vec, emit func(a, b, c Corner)) {
	if len(face) == 3 {
		emit(face[0], face[1], face[2])
		return
	}
	type link struct {
		point r3.Vec
		next  int
		// tried stays true until a neighbour is cut off, which keeps the time quadratic.
		tried bool
	}
	ring := make([]link, 0, 8)
	var normal r3.Vec
	for i, c := range face {
		ring = append(ring, link{r3.Sub(at(c), at(face[0])), (i + 1) % len(face), false})
		normal = r3.Add(normal, r3.Cross(ring[max(i-1, 0)].point, ring[i].point))
	}
	turn := func(a, b, c r3.Vec) float64 { return r3.Dot(normal, r3.Cross(r3.Sub(b, a), r3.Sub(c, a))) }
	isEar := func(first, tip, last int) bool {
		a, b, c := ring[first].point, ring[tip].point, ring[last].point
		if turn(a, b, c) <= 0 {
			return a == b || b == c
		}
		for i := ring[last].next; i != first; i = ring[i].next {
			// A corner may be visited twice, where a cut leads to a hole.
			if p := ring[i].point; turn(c, a, p) >= 0 && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && p != a && p != b && p != c {
				return false
			}
		}
		return true
	}
	first := 0
	for left, failures := len(face), 0; left >= 3; {
		tip := ring[first].next
		last := ring[tip].next
		switch {
		case left == 3 || failures >= left:
		case !ring[tip].tried && isEar(first, tip, last):
			failures = 0
		default:
			first, failures, ring[tip].tried = tip, failures+1, true
			continue
		}
		emit(face[first], face[tip], face[last])
		ring[first].next, ring[first].tried, ring[last].tried = last, false, false
		if left--; failures == 0 {
			first = last // going round makes fewer slivers than staying
		}
	}
}
