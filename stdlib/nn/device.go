package nn

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/sheen-lab/sheen/stdlib/cuda"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/cpu"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/gpu"
)

const (
	deviceVariable = "SHEEN_DEVICE"
	onCPU, onGPU   = "cpu", "gpu"
)

// CPU computes on the processor, also where there is a GPU. So does SHEEN_DEVICE=cpu, for calls that do not say.
func CPU() Option { return option(func(s *settings) { s.device = onCPU }) }

// GPU computes on the graphics card, and is an error that gives the cause if that cannot be done. So is
// SHEEN_DEVICE=gpu, for calls that do not say. Without either, a card is used if there is one that works.
func GPU() Option { return option(func(s *settings) { s.device = onGPU }) }

// DescribeGPU names the card that networks run on, its memory and its libraries, or says why there is none.
func DescribeGPU() (string, error) {
	card, err := gpu.Open()
	if err != nil {
		return "", err
	}
	return card.Describe()
}

// anyGPU looks once for a card, and says so if there is one that cannot be used.
var anyGPU = sync.OnceValue(func() bool {
	_, err := gpu.Open()
	if err != nil && !errors.Is(err, cuda.ErrNoCard) {
		fmt.Fprintf(os.Stderr, "Networks will run on the CPU, because this machine's GPU cannot be used: %v.\n", err)
	}
	return err == nil
})

// askedDevice returns "" if any will do.
func (s *settings) askedDevice() (string, error) {
	if s.device != "" {
		return s.device, nil
	}
	asked := strings.ToLower(os.Getenv(deviceVariable))
	if asked != "" && asked != onCPU && asked != onGPU {
		return "", fmt.Errorf("%s is %q, and must be %s, %s or empty", deviceVariable, os.Getenv(deviceVariable), onCPU, onGPU)
	}
	return asked, nil
}

// Device says where the model last computed: "CPU", or the name of a card.
func (m *Model) Device() string {
	if m.card == nil {
		return "CPU"
	}
	return m.card.String()
}

// settle moves the model to the device that a call is to use.
func (m *Model) settle(s *settings) error {
	asked, err := s.askedDevice()
	if err != nil {
		return err
	}
	wantsCard := asked == onGPU || asked == "" && anyGPU()
	if wantsCard == (m.card != nil) {
		return nil
	}
	if !wantsCard {
		return m.move(cpu.New(), nil)
	}
	card, err := gpu.Open()
	if err != nil {
		return fmt.Errorf("a GPU was asked for and cannot be had: %w", err)
	}
	return m.move(card, card)
}

// move copies the weights and the run's arrays. After an error the model is where it was.
func (m *Model) move(device ir.Device, card *gpu.Device) error {
	weights, ofRun := arrays{}, arrays{}
	for _, p := range m.parameters {
		if err := weights.keep(device, p.name, contents(p.buffer)); err != nil {
			return err
		}
	}
	if m.run != nil {
		for name, buffer := range m.run.arrays {
			if err := ofRun.keep(device, name, contents(buffer)); err != nil {
				return err
			}
		}
		maps.Copy(m.run.arrays, ofRun)
	}
	for _, p := range m.parameters {
		p.buffer = weights[p.name]
	}
	m.device, m.card = device, card
	m.moves++
	return nil
}
