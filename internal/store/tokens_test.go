package store_test

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
	"time"

	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestAccessTokens(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, now := t.Context(), time.UnixMilli(1_800_000_000_000).UTC()
		token := store.AccessToken{ID: "id", Name: "o'brien", Patterns: []string{"a__*", "@readonly"}, Created: now, Expires: now.Add(time.Hour)}
		if err := errors.Join(s.AddAccessToken(ctx, token, "hash"), s.TouchAccessToken(ctx, "id", now)); err != nil {
			t.Fatal(err)
		}
		if err := s.AddAccessToken(ctx, store.AccessToken{ID: "other", Name: token.Name}, "other"); !errors.Is(err, store.ErrTokenNameTaken) {
			t.Errorf("second token of one name: %v", err)
		}
		token.LastUsed = now
		if got, err := s.AccessTokenByHash(ctx, "hash"); err != nil || !reflect.DeepEqual(got, token) {
			t.Errorf("by hash = %+v, %v", got, err)
		}
		if got, err := s.AccessTokens(ctx); err != nil || len(got) != 1 {
			t.Errorf("list = %+v, %v", got, err)
		}
		if err := s.DeleteAccessToken(ctx, token.Name); err != nil {
			t.Fatal(err)
		}
		if _, err := s.AccessTokenByHash(ctx, "hash"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("after deletion: %v", err)
		}
	})
}

func TestSigningKeyIsMadeOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		key := func(purpose string) []byte {
			material, err := s.SigningKey(t.Context(), purpose)
			if err != nil || len(material) < 32 {
				t.Fatalf("key of %d bytes, %v", len(material), err)
			}
			return material
		}
		if first := key("a"); !bytes.Equal(first, key("a")) || bytes.Equal(first, key("b")) {
			t.Error("each purpose must keep a key of its own")
		}
	})
}
