package gpu

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/nvidia"
)

const gatherThreads = 256

var gatherSource = fmt.Sprintf(`KERNEL(%d) kernel0(float *__restrict__ batch, const float *__restrict__ all, const wide *__restrict__ examples, wide width, wide length) {
  const wide i = (wide)blockIdx.x * %[1]d + threadIdx.x;
  if (i < length) batch[i] = all[examples[i / width] * width + i %% width];
}
`, gatherThreads)

type store struct {
	values *buffer
	width  int
	kernel cuda.Function
	claim  *claim
	closed bool
}

// Keep takes at most a quarter of the card's free memory.
func (d *Device) Keep(count, width int) ir.Store {
	images, err := d.images([]string{gatherSource})
	if err != nil {
		return nil // and the plan that these examples are for will tell why
	}
	s := &store{values: &buffer{device: d, length: count * width}, width: width}
	if d.exclusively(func() error {
		s.claim = newClaim(d, s)
		if free, _, err := d.card.Memory(); err != nil || 4*int64(s.values.length) > free/4 {
			return cuda.ErrOutOfMemory
		}
		kernels, err := d.load(s.claim, images, 1)
		if err == nil {
			s.kernel = kernels[0]
			s.values.at, err = d.reserve(s.claim, 4*int64(s.values.length))
		}
		return err
	}) != nil {
		return nil
	}
	return s
}

func (s *store) Put(example int, values []float32) {
	d := s.values.device
	s.values.now(func() error {
		return upload(d, d.stream, s.values.at+cuda.Pointer(4*example*s.width), values[:s.width])
	})
}

// A gathering fills a buffer when that is next needed, on the stream that needs it.
type gathering struct {
	store    *store
	examples []int
	list     *buffer // where they go on the card
	launch   *nvidia.Launch
}

func (s *store) Gather(into ir.Buffer, examples []int) error {
	b, ours := into.(*buffer)
	if !ours || b.length != len(examples)*s.width {
		return fmt.Errorf("%d examples of %d values do not suit this buffer of %d", len(examples), s.width, into.Len())
	}
	if b.gathered == nil || b.gathered.store != s {
		list, err := b.device.Allocate(int(unsafe.Sizeof(examples[0])) / 4 * len(examples))
		if err != nil {
			return err
		}
		b.gathered = &gathering{store: s, list: list.(*buffer)}
		b.gathered.launch = b.device.graphs.NewLaunch(s.kernel, (b.length+gatherThreads-1)/gatherThreads, gatherThreads,
			[]uint64{uint64(b.at), uint64(s.values.at), uint64(b.gathered.list.at), uint64(s.width), uint64(b.length)})
	}
	b.gathered.examples = append(b.gathered.examples[:0], examples...)
	b.gathering, b.unsent = b.gathered, false
	b.changes++
	return nil
}

func (g *gathering) queue(s cuda.Stream) error {
	if g.store.closed {
		return errors.New("the examples for a batch are no longer on the card")
	}
	return errors.Join(upload(g.list.device, s, g.list.at, g.examples), g.launch.Queue(s))
}

func (s *store) Close() {
	s.closed = true
	s.values.device.release(s.claim)
}
