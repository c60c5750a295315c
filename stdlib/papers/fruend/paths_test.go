package fruend

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/sheen-lab/sheen/stdlib/imageset"
	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/measure"
	"github.com/sheen-lab/sheen/stdlib/table"
)

func degreesBetween(x, y []float64) float64 { return math.Acos(min(1-Cosine(x, y), 1)) * 180 / math.Pi }

func TestAPathKeepsItsSpeedAndTurnsOnceByItsAngle(t *testing.T) {
	paths := must(At("paper")).Paths
	for number, angle := range []float64{0, 15, 30, 60, 90, 135} {
		points := paths.Points(128, number, angle)
		step := func(to int) []float64 { return floats.SubTo(make([]float64, 128), points[to], points[to-1]) }
		for frame := 2; frame < 60; frame++ {
			want := 0.0
			if frame == 30 { // the thirty-first
				want = angle
			}
			if speed, turn := floats.Norm(step(frame), 2), degreesBetween(step(frame-1), step(frame)); math.Abs(speed-0.15) > 1e-12 || math.Abs(turn-want) > 1e-4 {
				t.Fatalf("at %v°, the step to frame %d is %v long and turns by %v°", angle, frame, speed, turn)
			}
		}
	}
}

func turning(angle float64, paths int) *table.Table {
	return table.New(table.Texts("space", Spaces()...)).Cross(table.New(table.Range("path", paths))).
		Cross(table.New(table.Bools("turned", false, true))).With("angle", angle)
}

func framesOf(videos *imageset.Set, video int) (frames []*img.Image) {
	for i := range 60 {
		frames = append(frames, must(videos.At(60*video+i)))
	}
	return frames
}

func TestAnAngleOfZeroGivesTheStraightVideo(t *testing.T) {
	at := must(At("paper"))
	for angle, sameFrames := range map[float64]int{0: 60, 15: 30} {
		videos := must(at.Videos(t.Context(), smallGAN(), turning(angle, 1)))
		for i, space := range Spaces() {
			straight, turned := framesOf(videos, 2*i), framesOf(videos, 2*i+1)
			for frame := range straight {
				if same := RMS(straight[frame], turned[frame]) < 1e-6; same != (frame < sameFrames) {
					t.Fatalf("%s at %v°: frame %d is the same: %v", space, angle, frame, same)
				}
			}
		}
	}
}

func TestControlsAreMatchedToTheLatentVideos(t *testing.T) {
	at, plan := must(At("paper")), turning(90, 6)
	videos := must(at.Videos(t.Context(), smallGAN(), plan))
	changes, contrasts := map[string]float64{}, map[string]float64{}
	for video, space := range plan.Col("space").Texts() {
		frames, change := framesOf(videos, video), 0.0
		for i := range 59 {
			change += About(0, Euclidean)(frames[i], frames[i+1]) / 32 / 59
		}
		if row := videos.Factors.Row(60*video + 59); math.Abs(row.Float("change")/change-1) > 1e-5 || row.Text("space") != space || row.Float("frame") != 59 {
			t.Errorf("the change is %v in %v", change, row)
		}
		changes[space], contrasts[space] = changes[space]+change, contrasts[space]+must(measure.Values(frames[0], measure.RMSContrast()))[0]
		slope := must(measure.Values(frames[1].Sub(frames[0]), measure.SpectralSlope()))[0]
		if space == pixel && math.Abs(slope) > 0.7 || space == fourier && math.Abs(slope+2) > 0.7 {
			t.Errorf("a %s video changes by noise of slope %v", space, slope)
		}
	}
	for _, space := range []string{pixel, fourier} {
		if math.Abs(changes[space]/changes[latent]-1) > 0.001 || math.Abs(contrasts[space]/contrasts[latent]-1) > 0.02 {
			t.Errorf("the changes are %v, and the contrasts %v", changes, contrasts)
		}
	}
	frames := framesOf(videos, 1)
	if turn := degreesBetween(converted[float64](frames[29].Sub(frames[28]).Pix), converted[float64](frames[30].Sub(frames[29]).Pix)); math.Abs(turn-90) > 2 {
		t.Errorf("a pixel video turns by %v°", turn)
	}
	want := must(smallGAN().Predict(t.Context(), at.Paths.Points(128, 5, 90))).RawRowView(59)
	if got := framesOf(videos, 35)[59]; !floats.EqualApprox(converted[float64](got.Pix), want, 1e-4) || slices.Min(frames[59].Pix) < 0 {
		t.Error("a latent video does not follow its path, or a control is not clipped")
	}
}

func TestVideosThatCannotBeMade(t *testing.T) {
	at, plan := must(At("paper")), turning(90, 1)
	wantError(t, errorOf(at.Videos(t.Context(), smallGAN(), plan.Where("space", pixel))), "needs latent videos")
	wantError(t, errorOf(at.Videos(t.Context(), smallGAN(), turning(90, 1000))), "over the limit")
	at.Paths.Step = 20
	at.Paths.Frames, at.Paths.TurnAfter = 600, 300
	at.Paths.Contrast = 1e6
	wantError(t, errorOf(at.Videos(t.Context(), smallGAN(), plan)), "lower the Step")
	at.Paths.TurnAfter = 600
	wantError(t, errorOf(at.Videos(t.Context(), smallGAN(), plan)), "before and after the turn")
}
