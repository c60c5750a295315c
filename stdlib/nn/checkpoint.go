package nn

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/sheen-lab/sheen/stdlib/img"
	"github.com/sheen-lab/sheen/stdlib/internal/ir"
	"github.com/sheen-lab/sheen/stdlib/nn/internal/graph"
	"github.com/sheen-lab/sheen/stdlib/wholefile"
)

// A checkpoint is a safetensors file. Weights have their own names, and the run's arrays begin with
// runPrefix. The metadata hold the format's version, the record, and a CRC-32 of record and arrays.
const (
	formatVersion                      = 1
	versionKey, recordKey, checksumKey = "sheen_format", "sheen_model", "sheen_crc32"
	runPrefix                          = "/run/"
	measuredName, validatedName        = "/history/training", "/history/validation"
)

type record struct {
	Name       string           `json:"name"`
	Input      []int            `json:"input"`
	Settings   json.RawMessage  `json:"settings"`
	Classes    []string         `json:"classes,omitempty"`
	Space      img.Space        `json:"space"`
	InputSpace *img.Space       `json:"input_space,omitempty"`
	Origin     string           `json:"origin,omitempty"`
	Outputs    map[string][]int `json:"outputs,omitempty"` // the shape of each layer's
	Added      []string         `json:"added,omitempty"`   // weights that a loss brought with it
	Statistics []string         `json:"statistics,omitempty"`
	Run        *run             `json:"run,omitempty"`
}

// A stored array is read only as it is written, so that saving needs little memory.
type stored struct {
	shape []int
	read  func() []float32
}

func (s stored) DType() safetensors.DType { return safetensors.F32 }

func (s stored) Shape() []uint64 {
	shape := make([]uint64, len(s.shape))
	for i, length := range s.shape {
		shape[i] = uint64(length)
	}
	return shape
}

func (s stored) DataLen() uint64 { return 4 * uint64(ir.Shape(s.shape).Len()) }

func (s stored) Data() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, s.read()) // float32 has a fixed size
	return data
}

func checksum[V safetensors.View](record string, arrays map[string]V) string {
	hash := crc32.NewIEEE()
	fmt.Fprintln(hash, record)
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		fmt.Fprintln(hash, name, arrays[name].Shape())
		hash.Write(arrays[name].Data())
	}
	return fmt.Sprintf("%08x", hash.Sum32())
}

// Save writes the weights, the [Settings], and the run with its optimisers' state and history, to a
// safetensors file. The file is replaced whole or not at all.
func (m *Model) Save(path string) error {
	if err := m.check(); err != nil {
		return err
	}
	recorded, err := json.Marshal(m.defaults.recorded)
	if err != nil {
		return fmt.Errorf("the model's settings cannot be saved: %w", err)
	}
	r := record{
		Name: m.defaults.name, Input: m.input, Settings: recorded, Classes: m.classes, Space: m.space, InputSpace: m.inputSpace,
		Origin: m.origin, Outputs: map[string][]int{}, Added: namesOf(m.parameters[m.declared:]), Run: m.run,
	}
	for _, l := range m.layers {
		r.Outputs[l.name] = l.shape
	}
	all := map[string]stored{}
	for _, p := range m.parameters {
		all[p.name] = stored{p.shape, func() []float32 { return contents(p.buffer) }}
		if p.statistic {
			r.Statistics = append(r.Statistics, p.name)
		}
	}
	if m.run != nil {
		for name, buffer := range m.run.arrays {
			all[runPrefix+name] = stored{[]int{buffer.Len()}, func() []float32 { return contents(buffer) }}
		}
		for name, values := range map[string][]float32{measuredName: m.run.measured, validatedName: m.run.validated} {
			if len(values) > 0 {
				all[name] = stored{[]int{len(values)}, func() []float32 { return values }}
			}
		}
	}
	text, _ := json.Marshal(r) // it holds nothing that JSON cannot
	metadata := map[string]string{versionKey: strconv.Itoa(formatVersion), recordKey: string(text), checksumKey: checksum(string(text), all)}
	if err := wholefile.Stream(path, func(w io.Writer) error { return safetensors.SerializeToWriter(all, metadata, w) }); err != nil {
		return fmt.Errorf("cannot save the model to %s: %w", path, err)
	}
	return nil
}

type checkpoint struct {
	record
	path   string
	arrays map[string]safetensors.TensorView
}

func readCheckpoint(path string) (*checkpoint, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	_, header, err := safetensors.ReadMetadata(data)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged, or not a safetensors file: %w", path, err)
	}
	metadata := header.Metadata()
	switch format, err := strconv.Atoi(metadata[versionKey]); {
	case err != nil:
		return nil, fmt.Errorf("%s is a safetensors file, but not a model that sheen saved", path)
	case format > formatVersion:
		return nil, fmt.Errorf("%s has format %d, from a later sheen; this one reads up to %d", path, format, formatVersion)
	}
	file, _ := safetensors.Deserialize(data) // it fails only as ReadMetadata does
	c := &checkpoint{path: path, arrays: map[string]safetensors.TensorView{}}
	for _, array := range file.Tensors() {
		c.arrays[array.Name] = array.TensorView
		if array.TensorView.DType() != safetensors.F32 {
			err = fmt.Errorf("%q is not float32", array.Name)
		}
	}
	if err == nil && checksum(metadata[recordKey], c.arrays) != metadata[checksumKey] {
		err = errors.New("its checksum is wrong")
	}
	if err == nil {
		err = json.Unmarshal([]byte(metadata[recordKey]), &c.record)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return c, nil
}

func (c *checkpoint) shape(name string) []int {
	var shape []int
	for _, length := range c.arrays[name].Shape() {
		shape = append(shape, int(length))
	}
	return shape
}

func (c *checkpoint) values(name string) []float32 {
	data := c.arrays[name].Data()
	values := make([]float32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, values) // the lengths agree
	return values
}

// ReadSettings decodes the [Settings] of a saved model, so that one like it can be made to [Model.Load] into.
func ReadSettings(path string, into any) error {
	c, err := readCheckpoint(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(c.Settings, into); err != nil {
		return fmt.Errorf("the settings in %s: %w", path, err)
	}
	return nil
}

// Load replaces the model's weights and run with those that [Model.Save] wrote from a model with the
// same layers and [Settings]. After an error the model is as it was.
func (m *Model) Load(path string) error {
	if err := m.check(); err != nil {
		return err
	}
	c, err := readCheckpoint(path)
	if err != nil {
		return err
	}
	if err := m.checkSettings(c); err != nil {
		return c.misfit(err)
	}
	return m.restore(c)
}

func (c *checkpoint) misfit(cause error) error {
	return fmt.Errorf("%s (%s) does not fit this model: %w", c.path, c.Name, cause)
}

// checkSettings compares the fields that both have, so that files outlive the adding of one.
func (m *Model) checkSettings(c *checkpoint) error {
	var theirs, ours map[string]json.RawMessage
	text, _ := json.Marshal(m.defaults.recorded)
	_, _ = json.Unmarshal(text, &ours), json.Unmarshal(c.Settings, &theirs) // any other value has no fields
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		if theirs[name] != nil && !bytes.Equal(theirs[name], ours[name]) {
			return fmt.Errorf("its setting %q is %s, not %s", name, theirs[name], ours[name])
		}
	}
	return nil
}

func (m *Model) restore(c *checkpoint) error {
	if err := m.checkFit(c); err != nil {
		return c.misfit(err)
	}
	if r := c.Run; r != nil {
		r.measured, r.validated, r.arrays = c.values(measuredName), c.values(validatedName), arrays{}
		for name := range c.arrays {
			if short, ok := strings.CutPrefix(name, runPrefix); ok {
				if err := r.arrays.keep(m.device, short, c.values(name)); err != nil {
					return err
				}
			}
		}
	}
	for _, name := range c.Added {
		if m.byName[name] == nil {
			if err := m.adopt(&parameter{name: name, shape: c.shape(name), statistic: slices.Contains(c.Statistics, name)}); err != nil {
				return err
			}
		}
	}
	for _, p := range m.parameters {
		if _, ok := c.arrays[p.name]; ok {
			p.buffer.Write(c.values(p.name))
		}
	}
	m.run, m.classes, m.space, m.inputSpace, m.origin = c.Run, c.Classes, c.Space, c.InputSpace, c.Origin
	return nil
}

func (m *Model) checkFit(c *checkpoint) error {
	if !slices.Equal(c.Input, m.input) {
		return fmt.Errorf("its input is %s, not %s", graph.Describe(c.Input), graph.Describe(m.input))
	}
	for i, p := range m.parameters {
		_, ok := c.arrays[p.name]
		if !ok && i < m.declared {
			return fmt.Errorf("it has no weights %q", p.name)
		}
		if ok && !slices.Equal(c.shape(p.name), p.shape) {
			return fmt.Errorf("its %q is %s, not %s", p.name, graph.Describe(c.shape(p.name)), graph.Describe(p.shape))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.arrays)) {
		if !strings.HasPrefix(name, "/") && m.byName[name] == nil && !slices.Contains(c.Added, name) {
			return fmt.Errorf("it also has the weights %q", name)
		}
	}
	for _, l := range m.layers {
		if shape, ok := c.Outputs[l.name]; ok && !slices.Equal(shape, l.shape) {
			return fmt.Errorf("its layer %q gives %s, not %s", l.name, graph.Describe(shape), graph.Describe(l.shape))
		}
	}
	return nil
}
