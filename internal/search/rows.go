package search

import (
	"encoding/binary"
	"math"
	"slices"

	"toolcrib/internal/embed"
)

// rows is a matrix of vectors at one byte a number. A row whose scale is 0 is
// not there yet.
type rows struct {
	count, width int
	numbers      []int8
	scales       []float32
}

// newRows makes empty rows. With a width of 0, the first vector sets it.
func newRows(count, width int) *rows {
	return &rows{count, width, make([]int8, count*width), make([]float32, count)}
}

func (r *rows) has(i int) bool { return r.scales[i] != 0 }

func (r *rows) row(i int) []int8 { return r.numbers[i*r.width : (i+1)*r.width] }

// fits reports whether a vector has the rows' width.
func (r *rows) fits(width int) bool {
	if r.width == 0 && width > 0 {
		r.width, r.numbers = width, make([]int8, r.count*width)
	}
	return width > 0 && width == r.width
}

func (r *rows) set(i int, vector []float32) {
	// A vector of zeros is still a vector.
	r.scales[i] = max(embed.Quantize(r.row(i), vector), math.SmallestNonzeroFloat32)
}

func (r *rows) copyFrom(i int, other *rows, j int) {
	if r.fits(other.width) {
		copy(r.row(i), other.row(j))
		r.scales[i] = other.scales[j]
	}
}

func (r *rows) clone() *rows {
	return &rows{r.count, r.width, slices.Clone(r.numbers), slices.Clone(r.scales)}
}

// dots gives the products of a vector with every row.
func (r *rows) dots(out, vector []float32) { embed.Scores(out, vector, r.numbers, r.scales) }

// dot is for one row, which is not worth preparing the vector for dots' kernel.
func (r *rows) dot(i int, vector []float32) float32 {
	var a, b, c, d float32
	row := r.row(i)
	for ; len(row) >= 4 && len(vector) >= 4; row, vector = row[4:], vector[4:] {
		a += float32(row[0]) * vector[0]
		b += float32(row[1]) * vector[1]
		c += float32(row[2]) * vector[2]
		d += float32(row[3]) * vector[3]
	}
	for j, number := range row {
		a += float32(number) * vector[j]
	}
	return (a + b + c + d) * r.scales[i]
}

// A row is stored as its scale, a little-endian float32, and then its numbers.
const scaleBytes = 4

func (r *rows) encode(i int) []byte {
	stored := binary.LittleEndian.AppendUint32(make([]byte, 0, scaleBytes+r.width), math.Float32bits(r.scales[i]))
	for _, number := range r.row(i) {
		stored = append(stored, byte(number))
	}
	return stored
}

// decode ignores what is not a row, which is then embedded again.
func (r *rows) decode(i int, stored []byte) {
	if !r.fits(len(stored) - scaleBytes) {
		return
	}
	row := r.row(i)
	for j, number := range stored[scaleBytes:] {
		row[j] = int8(number)
	}
	if scale := math.Float32frombits(binary.LittleEndian.Uint32(stored)); scale > 0 && scale <= 1 {
		r.scales[i] = scale
	}
}
