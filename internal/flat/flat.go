// Package flat lays arrays out in one block of bytes, so that a file can be
// mapped into memory and used with no parsing and no copy.
//
// Elements must hold no pointers. They keep this machine's byte order.
package flat

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// align is a cache line. Each array follows one such line that holds its size.
const align = 64

// ErrShort says that the bytes end before the arrays do.
var ErrShort = errors.New("packed data is cut short")

// Append adds an array to data.
func Append[T any](data []byte, values []T) []byte {
	size := len(values) * int(unsafe.Sizeof(*new(T)))
	var line [align]byte
	binary.NativeEndian.PutUint64(line[:], uint64(size))
	data = append(data, line[:]...)
	data = append(data, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size)...)
	return append(data, make([]byte, padding(size))...)
}

// AppendValue adds a single value to data.
func AppendValue[T any](data []byte, value T) []byte { return Append(data, []T{value}) }

func padding(size int) int { return -size & (align - 1) }

// Reader gives arrays back in the order in which they were appended.
type Reader struct {
	rest []byte
	err  error
}

// NewReader reads from data, which must outlive every array taken from it.
func NewReader(data []byte) *Reader { return &Reader{rest: data} }

// Err is ErrShort once an array was missing.
func (r *Reader) Err() error { return r.err }

// Take gives the next array, or nil if there is none.
func Take[T any](r *Reader) []T {
	if len(r.rest) < align || binary.NativeEndian.Uint64(r.rest) > uint64(len(r.rest)-align) {
		r.rest, r.err = nil, ErrShort
		return nil
	}
	size, body := int(binary.NativeEndian.Uint64(r.rest)), r.rest[align:]
	r.rest = body[min(size+padding(size), len(body)):]
	if size == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&body[0])), size/int(unsafe.Sizeof(*new(T))))
}

// TakeValue gives the next single value, or the zero value if there is none.
func TakeValue[T any](r *Reader) (value T) {
	if values := Take[T](r); len(values) == 1 {
		return values[0]
	}
	r.err = ErrShort
	return value
}

// AppendStrings adds a list of strings to data.
func AppendStrings(data []byte, values []string) []byte {
	var text []byte
	ends := make([]int, len(values))
	for i, value := range values {
		text = append(text, value...)
		ends[i] = len(text)
	}
	return Append(Append(data, ends), text)
}

// TakeStrings gives the next list of strings. They are copies.
func TakeStrings(r *Reader) []string {
	ends, text := Take[int](r), string(Take[byte](r))
	if r.err != nil {
		return nil
	}
	values, start := make([]string, len(ends)), 0
	for i, end := range ends {
		values[i], start = text[start:end], end
	}
	return values
}
