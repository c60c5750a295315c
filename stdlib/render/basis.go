package render

// A basis is three unit vectors at right angles: where a rotation takes the axes.
type basis struct{ x, y, z Vector }

func (b *basis) apply(v Vector) Vector {
	return Vector{
		b.x.X*v.X + b.y.X*v.Y + b.z.X*v.Z,
		b.x.Y*v.X + b.y.Y*v.Y + b.z.Y*v.Z,
		b.x.Z*v.X + b.y.Z*v.Y + b.z.Z*v.Z,
	}
}

func (b *basis) undo(v Vector) Vector { return Vector{b.x.dot(v), b.y.dot(v), b.z.dot(v)} }

// turned rolls about z, then tilts about x, then turns about y. Each angle is in degrees,
// anticlockwise as seen from the positive end of its axis.
func turned(turn, tilt, roll float64) *basis {
	sinTurn, cosTurn := sinCos(turn)
	sinTilt, cosTilt := sinCos(tilt)
	sinRoll, cosRoll := sinCos(roll)
	x, y := Vector{cosTurn, 0, -sinTurn}, Vector{sinTurn * sinTilt, cosTilt, cosTurn * sinTilt}
	return &basis{x.scale(cosRoll).add(y.scale(sinRoll)), y.scale(cosRoll).sub(x.scale(sinRoll)), x.cross(y)}
}

// surround makes the unit vector z the third axis (Duff et al. 2017).
func (b *basis) surround(z Vector) {
	sign := withSign(1, z.Z)
	k := -1 / (sign + z.Z)
	shared := z.X * z.Y * k
	b.x, b.y, b.z = Vector{1 + sign*z.X*z.X*k, sign * shared, -sign * z.X}, Vector{shared, sign + z.Y*z.Y*k, -z.Y}, z
}
