package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// encoding is how a tensor's numbers are stored.
type encoding int

const (
	float32s encoding = iota
	float16s
	bfloat16s
)

func (e encoding) size() int {
	if e == float32s {
		return 4
	}
	return 2
}

func (e encoding) decode(dst []float32, src []byte) {
	for i := range dst {
		switch e {
		case float32s:
			dst[i] = math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:]))
		case bfloat16s:
			dst[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(src[2*i:])) << 16)
		case float16s:
			// Multiplying moves the exponent's bias, and gets subnormal numbers right too.
			half := uint32(binary.LittleEndian.Uint16(src[2*i:]))
			dst[i] = math.Float32frombits(half&0x8000<<16|half&0x7FFF<<13) * 0x1p112
		}
	}
}

// location is where a tensor starts in its file.
type location struct {
	offset   int64
	encoding encoding
}

// safetensors reads the bytes of a model.safetensors.
type safetensors struct {
	data    []byte
	body    int64
	tensors map[string]struct {
		Type    string   `json:"dtype"`
		Shape   []int    `json:"shape"`
		Offsets [2]int64 `json:"data_offsets"`
	}
}

func parseSafetensors(data []byte) (*safetensors, error) {
	const prefix = 8
	if len(data) < prefix || binary.LittleEndian.Uint64(data) > uint64(len(data)-prefix) {
		return nil, errors.New("it is not a safetensors file (a clone made without Git LFS has a pointer in its place)")
	}
	s := &safetensors{data: data, body: prefix + int64(binary.LittleEndian.Uint64(data))}
	if err := json.Unmarshal(data[prefix:s.body], &s.tensors); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	return s, nil
}

// locate finds a tensor, and checks that all of it is there.
func (s *safetensors) locate(name string, shape ...int) (location, error) {
	older := strings.NewReplacer("LayerNorm.weight", "LayerNorm.gamma", "LayerNorm.bias", "LayerNorm.beta").Replace(name)
	spellings := []string{name, older, "bert." + name, "bert." + older}
	found := slices.IndexFunc(spellings, func(name string) bool { return s.tensors[name].Type != "" })
	if found < 0 {
		return location{}, fmt.Errorf("it has no tensor %s", name)
	}
	tensor := s.tensors[spellings[found]]
	format, ok := map[string]encoding{"F32": float32s, "F16": float16s, "BF16": bfloat16s}[tensor.Type]
	if !ok {
		return location{}, fmt.Errorf("tensor %s holds %s, and only F32, F16 and BF16 are supported", name, tensor.Type)
	}
	if !slices.Equal(tensor.Shape, shape) {
		return location{}, fmt.Errorf("tensor %s has shape %v, and config.json asks for %v", name, tensor.Shape, shape)
	}
	size := float64(format.size()) // a float cannot overflow
	for _, side := range shape {
		size *= float64(side)
	}
	start, end := tensor.Offsets[0], tensor.Offsets[1]
	if start < 0 || float64(end)-float64(start) != size || end > int64(len(s.data))-s.body {
		return location{}, fmt.Errorf("it is cut short in tensor %s", name)
	}
	return location{offset: s.body + start, encoding: format}, nil
}

// read appends a tensor's numbers to dst.
func (s *safetensors) read(dst []float32, name string, shape ...int) ([]float32, error) {
	at, err := s.locate(name, shape...)
	if err != nil {
		return nil, err
	}
	count := 1
	for _, side := range shape {
		count *= side
	}
	dst = append(dst, make([]float32, count)...)
	values := dst[len(dst)-count:]
	at.encoding.decode(values, s.data[at.offset:])
	if slices.ContainsFunc(values, func(x float32) bool { return x-x != 0 }) {
		return nil, fmt.Errorf("tensor %s holds a value that is not finite", name)
	}
	return dst, nil
}
