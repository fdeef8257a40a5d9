package search

import (
	"math"
	"math/bits"

	"toolcrib/internal/catalog"
)

// mostScanned is the largest catalog whose every vector is read for a query.
// Past it, one bit of each number picks the entries that are worth reading.
const mostScanned = 8192

// space is the entries' vectors as queries meet them. Each is moved away from
// the catalog's mean, because what all tools share tells none apart, and toward
// its server's, because a tool is about what its neighbours are about.
type space struct {
	*rows
	// Entry i stands at (row i + shifts' row groups[i]) × gains[i].
	groups []int32
	shifts *rows
	gains  []float32
	// signs has a bit for each number of each entry, in a large catalog.
	signs []uint64
}

func newSpace(entries []*catalog.Entry, vectors *rows) *space {
	s := &space{rows: vectors, groups: make([]int32, len(entries)), gains: make([]float32, len(entries))}
	servers := map[string]int32{"": 0}
	for i, e := range entries {
		group, known := servers[serverName(e)]
		if !known {
			group = int32(len(servers))
			servers[serverName(e)] = group
		}
		s.groups[i] = group
	}
	shifts := s.shiftsOf(len(servers))
	s.shifts = newRows(len(shifts), s.width)
	lengths := make([]float32, len(shifts))
	for group, shift := range shifts {
		s.shifts.set(group, shift)
		lengths[group] = squaredLength(shift)
	}
	for i, group := range s.groups {
		s.gains[i] = float32(1 / math.Sqrt(float64(max(0.25, 1+2*s.dot(i, shifts[group])+lengths[group]))))
	}
	if len(entries) > mostScanned {
		s.takeSigns(shifts)
	}
	return s
}

// shiftsOf gives each group's shift. Group 0 is the entries without a server.
func (s *space) shiftsOf(groups int) [][]float32 {
	// The mean of a few tools is mostly those tools, so it counts for little.
	const imaginedEntries = 30
	sums, counts := make([][]float32, groups), make([]float32, groups)
	for group := range sums {
		sums[group] = make([]float32, s.width)
	}
	total := float32(imaginedEntries)
	for i, group := range s.groups {
		if s.has(i) {
			sum, scale := sums[group], s.scales[i]
			for j, number := range s.row(i) {
				sum[j] += scale * float32(number)
			}
			counts[group]++
			total++
		}
	}
	mean := make([]float32, s.width)
	for _, sum := range sums {
		for j, x := range sum {
			mean[j] += x / total
		}
	}
	for group, sum := range sums {
		for j := range sum {
			shift := -centring * mean[j]
			if group > 0 && counts[group] > 0 {
				shift += serverVector * (sum[j]/counts[group] - mean[j])
			}
			sum[j] = shift
		}
	}
	return sums
}

func (s *space) signWords() int { return (s.width + 63) / 64 }

func (s *space) takeSigns(shifts [][]float32) {
	s.signs = make([]uint64, s.count*s.signWords())
	for i, group := range s.groups {
		signs, shift, scale := s.signs[i*s.signWords():], shifts[group], s.scales[i]
		for j, number := range s.row(i) {
			signs[j/64] |= signBit(scale*float32(number)+shift[j]) << (j % 64)
		}
	}
}

func signBit(x float32) uint64 { return uint64(math.Float32bits(x) >> 31) }

// bearing is a query's vector with its products with the shifts.
type bearing struct {
	vector, shifted []float32
}

func (s *space) bearingOf(vector []float32) bearing {
	b := bearing{vector, make([]float32, s.shifts.count)}
	s.shifts.dots(b.shifted, vector)
	return b
}

// cosine gives an entry's exact cosine, given the estimate.
func (s *space) cosine(b bearing, i int32, estimate float32) float32 {
	if s.signs == nil {
		return estimate
	}
	return (s.dot(int(i), b.vector) + b.shifted[s.groups[i]]) * s.gains[i]
}

// estimate gives every entry's cosine: exactly, or in a large catalog to about 0.07.
func (s *space) estimate(b bearing, out []float32) {
	if s.signs == nil {
		s.dots(out, b.vector)
		for i, group := range s.groups {
			out[i] = (out[i] + b.shifted[group]) * s.gains[i]
		}
		return
	}
	query := make([]uint64, s.signWords())
	for j, x := range b.vector {
		query[j/64] |= signBit(x) << (j % 64)
	}
	// The share of signs that differ is the angle's share of π, and near a
	// right angle the cosine is a straight line.
	slope, signs := math.Pi/float32(s.width), s.signs
	for i := range out {
		differ := 0
		for j, word := range signs[:len(query)] {
			differ += bits.OnesCount64(word ^ query[j])
		}
		out[i], signs = math.Pi/2-slope*float32(differ), signs[len(query):]
	}
}
