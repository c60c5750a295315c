package render

import (
	"cmp"
	"errors"
)

// A Marble is a texture made of a probe, swirled so that it has the colours and contrasts of a
// reflection but none of its geometry. The colour at a point p of the mesh is
//
//	min(1, Gain × L(p + Swirl × n(2p)) / mean),
//
// where L is the probe's light in a direction, mean its mean luminance, and n three channels of
// gradient noise in four octaves. The zero Marble is no texture.
type Marble struct {
	Probe *Probe
	Seed  int     // chooses the noise, and turns the probe
	Swirl float64 // 0 means 0.5
	Gain  float64 // 0 means 1
}

func (m Marble) check() error {
	if m == (Marble{}) {
		return nil
	}
	if m.Probe.check() != nil {
		return errors.New("the marble has no probe: give one, such as render.Indoor(1)")
	}
	return errors.Join(inRange("the marble's swirl", m.Swirl, 0, 100), inRange("the marble's gain", m.Gain, 0, 1e6))
}

func (m Marble) withDefaults() Marble {
	m.Swirl, m.Gain = cmp.Or(m.Swirl, 0.5), cmp.Or(m.Gain, 1)
	return m
}

func (m Marble) texture() func(Vector) Color {
	if m.Probe == nil {
		return nil
	}
	m = m.withDefaults()
	d := dice{stream("marble", m.Seed, 0)}
	seed, turn := d.Uint32(), turned(360*d.Float64(), 0, 0)
	panorama, swirl := m.Probe.panorama(), float32(m.Swirl)
	gain := float32(m.Gain / max(m.Probe.MeanLuminance(), 1e-20))
	return func(p Vector) Color {
		return clipped(lookUp(panorama, turn.apply(p.add(noiseVector(p.scale(2), 4, seed).scale(swirl)))).scale(gain))
	}
}

func noiseVector(p Vector, octaves int, seed uint32) Vector {
	return Vector{fractalNoise(p, octaves, seed), fractalNoise(p, octaves, seed+1), fractalNoise(p, octaves, seed+2)}
}
