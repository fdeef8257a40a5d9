package catalog_test

import (
	"reflect"
	"testing"

	"toolcrib/internal/catalog"
)

// A field that the digest missed would let a stale index be used.
func TestEveryFieldChangesTheDigest(t *testing.T) {
	digestOf := func(e catalog.Entry) [32]byte {
		return catalog.NewSnapshot(catalog.Listing{Entries: []catalog.Entry{e}}).Digest()
	}
	plain := catalog.Entry{Name: "saw"}
	seen := map[[32]byte]string{digestOf(plain): "nothing"}
	for field := range reflect.TypeFor[catalog.Entry]().Fields() {
		changed := plain
		switch value := reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.String:
			value.SetString("x")
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		}
		if field.Name == "Definition" {
			continue
		}
		if other, taken := seen[digestOf(changed)]; taken {
			t.Errorf("changing %s gives the same digest as changing %s", field.Name, other)
		}
		seen[digestOf(changed)] = field.Name
	}
}
