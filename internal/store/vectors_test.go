package store_test

import (
	"fmt"
	"maps"
	"testing"

	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestVectorsAreKeptByModelAndHash(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var vectors []store.Vector
		var hashes [][]byte
		for i := range 600 {
			hashes = append(hashes, fmt.Appendf(nil, "\x00\xff%d", i))
			vectors = append(vectors, store.Vector{Hash: hashes[i], Data: fmt.Append(nil, i)})
		}
		read := func(model string, hashes [][]byte) map[string]string {
			found := map[string]string{}
			if err := s.Vectors(t.Context(), model, hashes, func(v store.Vector) { found[string(v.Hash[2:])] = string(v.Data) }); err != nil {
				t.Fatal(err)
			}
			return found
		}
		for _, err := range []error{
			s.SaveVectors(t.Context(), "old", vectors[:2]),
			s.SaveVectors(t.Context(), "new", vectors),
			s.SaveVectors(t.Context(), "new", []store.Vector{{Hash: hashes[1], Data: []byte("again")}}),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if got := read("new", hashes[1:3]); !maps.Equal(got, map[string]string{"1": "again", "2": "2"}) {
			t.Errorf("two vectors = %v", got)
		}
		if all, old, none := read("new", hashes), read("old", hashes), read("new", nil); len(all) != 600 || len(old) != 2 || len(none) != 0 {
			t.Errorf("read %d, %d and %d vectors, want 600, 2 and 0", len(all), len(old), len(none))
		}
		if err := s.KeepVectors(t.Context(), "new", hashes[:1]); err != nil {
			t.Fatal(err)
		}
		if count, err := s.CountVectors(t.Context()); err != nil || count != 1 || read("new", hashes)["0"] != "0" {
			t.Errorf("%d vectors are left (%v), want only the first", count, err)
		}
	})
}
