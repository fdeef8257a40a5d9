package store_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestRegistryEdits(t *testing.T) {
	edge := func(to string) catalog.Edge {
		return catalog.Edge{From: "a", To: to, Relation: catalog.Requires, Origin: catalog.Declared, Param: "p"}
	}
	full := catalog.Registration{
		Server: "s", Name: "한글", Description: "d", InputSchema: json.RawMessage(`{"z": 1.10}`), OutputSchema: json.RawMessage(`{}`),
		Keywords: []string{"k\x00"}, Meta: json.RawMessage(`{"a":1}`), AgentWritten: true, NotesOnly: true,
	}
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		err := errors.Join(s.EditRegistry(t.Context(), catalog.Registry{}, catalog.Registry{
			Registrations: []catalog.Registration{{Server: "s", Name: "한글"}, {Name: "bare"}, {Name: "gone"}},
			Hidden:        []string{"x", "x", "y"},
			Edges:         []catalog.Edge{edge("z"), edge("gone"), edge("struck"), edge("b")},
		}), s.EditRegistry(t.Context(),
			catalog.Registry{Registrations: []catalog.Registration{{Name: "gone"}}, Hidden: []string{"y"}, Edges: []catalog.Edge{edge("gone")}},
			catalog.Registry{Registrations: []catalog.Registration{full}, Edges: []catalog.Edge{edge("z")}, Struck: []catalog.Edge{edge("struck")}},
		))
		got, readErr := s.ReadRegistry(t.Context())
		want := catalog.Registry{
			Registrations: []catalog.Registration{{Name: "bare"}, full}, Hidden: []string{"x"},
			Edges: []catalog.Edge{edge("z"), edge("b")}, Struck: []catalog.Edge{edge("struck")},
		}
		if err != nil || readErr != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v, %v\nwant %+v", got, err, readErr, want)
		}
	})
}

func TestFollowedDigests(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		if _, err := s.FollowedDigest(t.Context(), "a"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("got %v for a file that was never imported", err)
		}
		err := errors.Join(s.SetFollowedDigest(t.Context(), "a", "1"), s.SetFollowedDigest(t.Context(), "a", "2"))
		if digest, _ := s.FollowedDigest(t.Context(), "a"); err != nil || digest != "2" {
			t.Errorf("got %q, %v", digest, err)
		}
	})
}
