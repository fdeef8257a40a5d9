package embed_test

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolcrib/internal/embed"
)

// golden is a line of the files that testdata/golden.py writes.
type golden struct {
	Text   string
	Repeat int
	IDs    []int32
	Vector []byte
}

// readGolden takes the files from TOOLCRIB_TEST_GOLDEN, if set, for a larger comparison.
func readGolden(t testing.TB, model string) []golden {
	t.Helper()
	folder := cmp.Or(os.Getenv("TOOLCRIB_TEST_GOLDEN"), "testdata")
	file, err := os.Open(filepath.Join(folder, path.Base(embed.Options{Model: model}.Name())+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var cases []golden
	for decoder := json.NewDecoder(file); ; {
		var c golden
		if err := decoder.Decode(&c); errors.Is(err, io.EOF) && len(cases) > 0 {
			return cases
		} else if err != nil {
			t.Fatal(err)
		}
		c.Text = strings.Repeat(c.Text, max(1, c.Repeat))
		cases = append(cases, c)
	}
}

func (g golden) unitVector() []float32 {
	var vector []float32
	for pair := range slices.Chunk(g.Vector, 2) {
		vector = append(vector, float32(int16(binary.LittleEndian.Uint16(pair))))
	}
	embed.Normalize(vector)
	return vector
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func TestMatchesReference(t *testing.T) {
	for _, model := range []string{"", "multilingual"} {
		t.Run(path.Base(embed.Options{Model: model}.Name()), func(t *testing.T) {
			e := openReal(t, model)
			if got, want := e.ReadsCJK(), model == "multilingual"; got != want {
				t.Errorf("ReadsCJK = %v, want %v", got, want)
			}
			var cosines []float64
			for _, c := range readGolden(t, model) {
				if got := embed.Tokenize(e, c.Text); !slices.Equal(got, c.IDs) {
					t.Errorf("ids of %+q\n got %v\nwant %v", c.Text, got, c.IDs)
				}
				if c.Vector == nil {
					continue
				}
				cosine := dot(mustEmbed(t, e, c.Text)[0], c.unitVector())
				if cosines = append(cosines, cosine); !(cosine >= 0.999 && cosine < 1.00001) {
					t.Errorf("cosine %.5f for %q", cosine, c.Text)
				}
			}
			slices.Sort(cosines)
			t.Logf("%d vectors: lowest cosine %.5f, median %.5f", len(cosines), cosines[0], cosines[len(cosines)/2])
		})
	}
}
