package learn

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"
	"unsafe"

	"toolcrib/internal/embed"
	"toolcrib/internal/search/words"
	"toolcrib/internal/store"
)

// digest is an entry's lessons in the form that a search reads.
type digest struct {
	lessons []digestedLesson
	// vectors and scales are as embed.Scores takes them, a row for each lesson.
	vectors []int8
	scales  []float32
	// terms has a hash of each term of each task that went well, sorted.
	terms []uint32
}

type digestedLesson struct {
	key      uint64
	at       int64
	standing float32
}

// centre is the direction of the tasks that went well.
type centre struct {
	vector []int8
	scale  float32
	// breadth is 0 when those tasks are all alike, and grows as they differ.
	breadth float32
	served  int
}

// digestOf embeds the lessons that the old digest has no vector for.
func digestOf(ctx context.Context, model Model, lessons []store.Lesson, old *digest) (*digest, error) {
	d := &digest{}
	var fresh []string
	places := make([]int, len(lessons))
	for i, lesson := range lessons {
		key := taskKey(lesson.Task)
		d.lessons = append(d.lessons, digestedLesson{key, lesson.At, lesson.Standing})
		if places[i] = slices.IndexFunc(old.lessons, func(l digestedLesson) bool { return l.key == key }); places[i] < 0 {
			fresh = append(fresh, lesson.Task)
		}
		if lesson.Standing > 0 {
			d.terms = append(d.terms, termHashes(words.Terms(lesson.Task))...)
		}
	}
	slices.Sort(d.terms)
	var vectors [][]float32
	if len(fresh) > 0 {
		var err error
		if vectors, err = model.Embed(ctx, fresh); err != nil {
			return nil, err
		}
		if len(old.lessons) > 0 && len(vectors[0]) != old.width() { // an endpoint changed its model under the same name
			return digestOf(ctx, model, lessons, &digest{})
		}
	}
	for _, place := range places {
		if place >= 0 {
			d.vectors, d.scales = append(d.vectors, old.row(place)...), append(d.scales, old.scales[place])
			continue
		}
		row := make([]int8, len(vectors[0]))
		d.scales = append(d.scales, embed.Quantize(row, vectors[0]))
		d.vectors, vectors = append(d.vectors, row...), vectors[1:]
	}
	return d, nil
}

// termHashes gives each different term's hash once.
func termHashes(terms []string) []uint32 {
	hashes := make([]uint32, len(terms))
	for i, term := range terms {
		hashes[i] = crc32.ChecksumIEEE([]byte(term))
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

func (d *digest) width() int { return len(d.vectors) / max(1, len(d.lessons)) }

func (d *digest) row(i int) []int8 { return d.vectors[i*d.width():][:d.width()] }

// tasksWith counts the tasks that went well and have a term.
func (d *digest) tasksWith(term uint32) int {
	first, _ := slices.BinarySearch(d.terms, term)
	end := first
	for end < len(d.terms) && d.terms[end] == term {
		end++
	}
	return end - first
}

func (d *digest) centre() centre {
	var c centre
	sum := make([]float32, d.width())
	for i, lesson := range d.lessons {
		if lesson.standing > 0 {
			c.served++
			for j, value := range d.row(i) {
				sum[j] += float32(value) * d.scales[i]
			}
		}
	}
	if length := normalize(sum); length > 0 {
		c.vector, c.breadth = make([]int8, len(sum)), max(0, 1-length/float32(c.served))
		c.scale = embed.Quantize(c.vector, sum)
	}
	return c
}

// normalize scales a vector to length 1, and gives the length that it had.
func normalize(vector []float32) float32 {
	var squares float32
	for _, value := range vector {
		squares += value * value
	}
	length := float32(math.Sqrt(float64(squares)))
	for i := range vector {
		vector[i] /= max(length, 1e-9)
	}
	return length
}

// The encodings below are a cache, stored under the model's name and this
// version. Change it with them, or with words.Terms, and digests are made anew.
const digestVersion = "/1"

var order = binary.LittleEndian

const lessonBytes, centreHeadBytes = 24, 12

func (d *digest) encode() []byte {
	out := order.AppendUint32(order.AppendUint32(nil, uint32(len(d.lessons))), uint32(len(d.terms)))
	for i, l := range d.lessons {
		out = order.AppendUint64(order.AppendUint64(out, l.key), uint64(l.at))
		out = appendFloat(appendFloat(out, l.standing), d.scales[i])
	}
	for _, term := range d.terms {
		out = order.AppendUint32(out, term)
	}
	return append(out, recast[byte](d.vectors)...)
}

// decodeDigest gives an empty digest for bytes that are not one.
func decodeDigest(data []byte) *digest {
	if len(data) < 8 {
		return &digest{}
	}
	lessons, terms := int(order.Uint32(data)), int(order.Uint32(data[4:]))
	data = data[8:]
	if rest := len(data) - lessons*lessonBytes - terms*4; lessons == 0 || rest < 0 || rest%lessons != 0 {
		return &digest{}
	}
	d := &digest{lessons: make([]digestedLesson, lessons), scales: make([]float32, lessons), terms: make([]uint32, terms)}
	for i := range d.lessons {
		d.lessons[i] = digestedLesson{order.Uint64(data), int64(order.Uint64(data[8:])), readFloat(data[16:])}
		d.scales[i], data = readFloat(data[20:]), data[lessonBytes:]
	}
	for i := range d.terms {
		d.terms[i], data = order.Uint32(data), data[4:]
	}
	d.vectors = recast[int8](data)
	return d
}

func (c centre) encode() []byte {
	return append(order.AppendUint32(appendFloat(appendFloat(nil, c.scale), c.breadth), uint32(c.served)), recast[byte](c.vector)...)
}

func decodeCentre(data []byte) centre {
	if len(data) < centreHeadBytes {
		return centre{}
	}
	return centre{recast[int8](data[centreHeadBytes:]), readFloat(data), readFloat(data[4:]), int(order.Uint32(data[8:]))}
}

func appendFloat(out []byte, value float32) []byte {
	return order.AppendUint32(out, math.Float32bits(value))
}

func readFloat(data []byte) float32 { return math.Float32frombits(order.Uint32(data)) }

// recast reads bytes as signed or unsigned, without a copy.
func recast[To, From int8 | byte](from []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), len(from))
}
