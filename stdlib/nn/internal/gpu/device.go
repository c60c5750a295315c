// Package gpu is the [ir.Device] for NVIDIA's cards. Package compiler plans a program; its loops are
// printed by package cudac, its products go to cuDNN and cuBLASLt, and all of it replays as one graph.
package gpu

import (
	"fmt"
	"os"
	"runtime"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/nvidia"
)

// The earliest compute capabilities that will do at all, and that have TF32 and bfloat16.
const volta, ampere = 70, 80

// A Device is a card with its libraries. It is safe for concurrent use, and lasts as long as the process.
type Device struct {
	card      cuda.Card
	driver    int
	libraries cuda.Libraries
	stream    cuda.Stream // for copies outside a run
	graphs    *nvidia.Graphs
	nvrtc     *nvidia.NVRTC
	target    int
	cublas    *nvidia.CuBLAS
	cudnn     *nvidia.CuDNN
	tf32      bool

	// setup is held to use the libraries' handles, to capture, and to get or free anything, since freeing
	// waits for the whole card and would spoil a capture. Runs do not need it.
	setup  sync.Mutex
	claims map[*claim]bool
}

var opened struct {
	sync.Mutex
	device *Device
}

// Open returns the card once it has agreed with the CPU. A failure is not remembered, as its cause may pass.
func Open() (*Device, error) {
	opened.Lock()
	defer opened.Unlock()
	if opened.device != nil {
		return opened.device, nil
	}
	d := &Device{claims: map[*claim]bool{}}
	for _, stage := range d.stages() {
		if err := stage.do(); err != nil {
			return nil, err
		}
	}
	opened.device = d
	return d, nil
}

type stage struct {
	name string
	do   func() error
}

// stages open a device, in order.
func (d *Device) stages() []stage {
	return []stage{
		{"driver", func() (err error) {
			d.driver, err = cuda.Probe()
			return err
		}},
		{"libraries", func() (err error) {
			d.libraries, err = cuda.Find(cuda.Roots(), d.driver/1000)
			return err
		}},
		{"cu", d.openCard},
		{"NVRTC", d.openNVRTC},
		{"cuBLASLt", func() error {
			return d.exclusively(func() (err error) {
				d.cublas, err = nvidia.OpenCuBLAS(d.libraries.CuBLASLt)
				return err
			})
		}},
		{"cuDNN", func() error {
			return d.exclusively(func() (err error) {
				d.cudnn, err = nvidia.OpenCuDNN(d.libraries.CuDNN, d.libraries.Major)
				return err
			})
		}},
		{"agreement", d.checkOnce},
	}
}

func (d *Device) openCard() (err error) {
	if d.card, err = cuda.Open(); err != nil {
		return err
	}
	capability := d.card.Capability()
	if capability < volta {
		return fmt.Errorf("the %s has compute capability %.1f, and at least %.1f is needed", d, float64(capability)/10, volta/10.0)
	}
	d.tf32 = capability >= ampere && os.Getenv("NVIDIA_TF32_OVERRIDE") != "0"
	if d.graphs, err = nvidia.OpenGraphs(); err != nil {
		return err
	}
	return d.exclusively(func() (err error) {
		d.stream, err = d.card.NewStream()
		return err
	})
}

func (d *Device) openNVRTC() (err error) {
	if d.nvrtc, err = nvidia.OpenNVRTC(d.libraries.NVRTC); err == nil {
		d.target, err = d.nvrtc.Target(d.card.Capability())
	}
	return err
}

// String names the card.
func (d *Device) String() string { return d.card.Name() }

// Name gives all that decides the card's rounding.
func (d *Device) Name() string {
	name := fmt.Sprintf("%s, with NVRTC %s, cuBLASLt %d and cuDNN %d", d, d.nvrtc.Version, d.cublas.Version, d.cudnn.Version)
	if !d.tf32 {
		name += ", without TF32"
	}
	return name
}

// Describe says what was found, and where.
func (d *Device) Describe() (string, error) {
	var free, total int64
	err := d.bound(func() (err error) {
		free, total, err = d.card.Memory()
		return err
	})
	l := d.libraries
	return fmt.Sprintf("%s\n%.1f GB of %.1f GB are free, and the driver runs CUDA %d.%d\n%s\n%s\n%s",
		d.Name(), float64(free)/1e9, float64(total)/1e9, d.driver/1000, d.driver%1000/10, l.NVRTC, l.CuBLASLt, l.CuDNN), err
}

// bound calls do with the card's context current, which is a property of the thread.
func (d *Device) bound(do func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := d.card.Bind(); err != nil {
		return err
	}
	return do()
}

// exclusively is bound, and holds the lock for setting up.
func (d *Device) exclusively(do func() error) error {
	d.setup.Lock()
	defer d.setup.Unlock()
	return d.bound(do)
}

// broken explains an error of work that was valid, after which CUDA refuses all more.
func broken(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the GPU has failed, and needs the kernel or program to be restarted: %w", err)
}
