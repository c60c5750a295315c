package search

import "math"

// A problem has a twin in testdata/optuna_reference.py.
type problem struct {
	name     string
	space    Space
	function func(Point) float64
	least    float64
	noise    float64
}

func square(x float64) float64 { return x * x }

// The last three played no part in choosing the priors and the other constants of the search.
var problems = []problem{
	{"branin", Space{Real("x", -5, 10), Real("y", 0, 15)}, branin, 5 / (4 * math.Pi), 0},
	{"hartmann", Space{Real("x", 0, 1).Times(6)}, hartmann, -3.32236801141551, 0},
	{"ackley", Space{Real("x", -10, 20).Times(5)}, ackley, 0, 0},
	{"rosenbrock", Space{Real("x", -2, 2).Times(4)}, rosenbrock, 0, 0},
	{"mixed", mixedSpace, mixed, 0, 0},
	{"cliff", Space{Real("x", 0, 1).Times(4)}, cliff, 0, 0},
	{"levy", Space{Real("x", -5, 10).Times(20)}, levy, 0, 0},
	{"camel", Space{Real("x", -3, 3), Real("y", -2, 2)}, camel, -1.0316284534898774, 0},
	{"styblinski", Space{Real("x", -5, 5).Times(5)}, styblinski, -5 * 39.16616570377142, 0},
	{"network", networkSpace, network, -1, 0.02},
	{"goldstein", Space{Real("x", -2, 2), Real("y", -2, 2)}, goldstein, 3, 0},
	{"michalewicz", Space{Real("x", 0, math.Pi).Times(5)}, michalewicz, -4.687658179, 0},
	{"simionescu", Space{Real("x", -1.25, 1.25), Real("y", -1.25, 1.25)}, simionescu, -0.072, 0},
}

func branin(p Point) float64 {
	x, y := p.Float("x"), p.Float("y")
	return square(y-5.1*x*x/(4*math.Pi*math.Pi)+5*x/math.Pi-6) + 10*(1-1/(8*math.Pi))*math.Cos(x) + 10
}

func hartmann(p Point) (sum float64) {
	widths := [][]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}}
	centers := [][]float64{
		{1312, 1696, 5569, 124, 8283, 5886}, {2329, 4135, 8307, 3736, 1004, 9991},
		{2348, 1451, 3522, 2883, 3047, 6650}, {4047, 8828, 8732, 5743, 1091, 381},
	}
	for well, depth := range []float64{1, 1.2, 3, 3.2} {
		distance := 0.0
		for i, x := range p.Floats("x") {
			distance += widths[well][i] * square(x-centers[well][i]/1e4)
		}
		sum -= depth * math.Exp(-distance)
	}
	return sum
}

func ackley(p Point) float64 {
	var squares, ripples float64
	for _, x := range p.Floats("x") {
		squares, ripples = squares+x*x/5, ripples+math.Cos(2*math.Pi*x)/5
	}
	return 20 + math.E - 20*math.Exp(-0.2*math.Sqrt(squares)) - math.Exp(ripples)
}

func rosenbrock(p Point) (sum float64) {
	x := p.Floats("x")
	for i, next := range x[1:] {
		sum += 100*square(next-x[i]*x[i]) + square(1-x[i])
	}
	return sum
}

var mixedSpace = Space{
	Real("rate", 1e-5, 1).Log(), Int("width", 4, 512).Log(), Int("depth", 1, 8),
	Choice("optimiser", "sgd", "adam", "rmsprop"), Choice("unit", "tanh", "relu", "elu", "sigmoid"),
}

// mixed has a best rate that depends on the optimiser and the depth.
func mixed(p Point) float64 {
	depth, optimiser := p.Float("depth"), p.Text("optimiser")
	ideal := map[string]float64{"sgd": -1, "adam": -3, "rmsprop": -3.5}[optimiser] - 0.1*depth
	return math.Log1p(square(math.Log10(p.Float("rate"))-ideal)) + 0.1*square(math.Log2(p.Float("width")/96)) + 0.03*square(depth-5) +
		map[string]float64{"sgd": 0.2, "rmsprop": 0.1}[optimiser] + map[string]float64{"tanh": 0.3, "relu": 0.1, "sigmoid": 0.6}[p.Text("unit")]
}

// cliff is dead in over half of its space, and has its least value near two edges of that.
func cliff(p Point) float64 {
	x := p.Floats("x")
	if x[0]+x[1] > 1.1 || x[2] < 0.2 {
		return math.NaN()
	}
	return square(x[0]-0.7) + square(x[1]-0.35) + square(x[2]-0.25) + square(x[3]-0.6)
}

func levy(p Point) (sum float64) {
	w := p.Floats("x")
	for i := range w {
		if w[i] = 1 + (w[i]-1)/4; i < len(w)-1 {
			sum += square(w[i]-1) * (1 + 10*square(math.Sin(math.Pi*w[i]+1)))
		} else {
			sum += square(w[i]-1) * (1 + square(math.Sin(2*math.Pi*w[i])))
		}
	}
	return sum + square(math.Sin(math.Pi*w[0]))
}

func camel(p Point) float64 {
	x, y := p.Float("x"), p.Float("y")
	return (4-2.1*x*x+x*x*x*x/3)*x*x + x*y + (4*y*y-4)*y*y
}

func styblinski(p Point) (sum float64) {
	for _, x := range p.Floats("x") {
		sum += (x*x*x*x - 16*x*x + 5*x) / 2
	}
	return sum
}

var networkSpace = Space{
	Int("filters", 4, 128).Log().Times(12), Ordered("kernel", 3, 5, 7, 9, 11).Times(12), Int("place", 0, 6).Times(6),
	Real("rate", 1e-4, 0.1).Log(), Real("momentum", 0.8, 0.98), Real("l2", 1e-10, 1e-2).Log(),
}

// network is a made-up score over the 33 variables of a CNN of twelve layers, which dies of too long a step.
func network(p Point) float64 {
	step := math.Log10(p.Float("rate") / (1 - p.Float("momentum")))
	if step > 0 {
		return math.NaN()
	}
	misfit := 0.3*square(step+1) + 0.01*square(math.Log10(p.Float("l2"))+4)
	for i, filters := range p.Floats("filters") {
		layer := float64(i + 1)
		misfit += (0.05*square(math.Log2(filters)-3-layer/4) + 0.01*square(p.Floats("kernel")[i]-5)) / layer
	}
	for i, place := range p.Floats("place") {
		misfit += 0.005 * square(place-float64(i+1))
	}
	return -math.Exp(-misfit)
}

func goldstein(p Point) float64 {
	x, y := p.Float("x"), p.Float("y")
	return (1 + square(x+y+1)*(19-14*x+3*x*x-14*y+6*x*y+3*y*y)) * (30 + square(2*x-3*y)*(18-32*x+12*x*x+48*y-36*x*y+27*y*y))
}

func michalewicz(p Point) (sum float64) {
	for i, x := range p.Floats("x") {
		sum -= math.Sin(x) * math.Pow(math.Sin(float64(i+1)*x*x/math.Pi), 20)
	}
	return sum
}

// simionescu lives within a flower, and has its least values on the very edge.
func simionescu(p Point) float64 {
	x, y := p.Float("x"), p.Float("y")
	if math.Hypot(x, y) > 1+0.2*math.Cos(8*math.Atan2(x, y)) {
		return math.NaN()
	}
	return 0.1 * x * y
}
