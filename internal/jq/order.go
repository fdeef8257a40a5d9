package jq

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/itchyny/gojq"
	"github.com/tidwall/gjson"
)

// keyOrder remembers how keys were ordered in one text. gojq's objects are Go
// maps, so the order has to be put back when they are written out.
type keyOrder struct {
	// bySet is the first order seen of each set of keys.
	bySet map[uint64][]string
	rank  map[string]int
}

func newKeyOrder() keyOrder { return keyOrder{map[uint64][]string{}, map[string]int{}} }

// keyHash is FNV-1a with a final mix. A set's hash is the sum of its keys'.
func keyHash(key string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(key) {
		hash = (hash ^ uint64(key[i])) * 1099511628211
	}
	return (hash ^ hash>>29) * 0xbf58476d1ce4e5b9
}

func (o keyOrder) note(keys []string) {
	var set uint64
	for _, key := range keys {
		set += keyHash(key)
	}
	if o.bySet[set] != nil {
		return
	}
	o.bySet[set] = slices.Clone(keys)
	for _, key := range keys {
		if _, seen := o.rank[key]; !seen {
			o.rank[key] = len(o.rank)
		}
	}
}

// decode turns JSON into gojq's values and notes the order of its keys.
func (o keyOrder) decode(value gjson.Result) any {
	switch {
	case value.IsArray():
		items := []any{}
		for _, item := range value.ForEach {
			items = append(items, o.decode(item))
		}
		return items
	case value.IsObject():
		object, keys := map[string]any{}, make([]string, 0, 16)
		for key, item := range value.ForEach {
			if object[key.Str] = o.decode(item); len(object) > len(keys) {
				keys = append(keys, key.Str)
			}
		}
		o.note(keys)
		return object
	case value.Type == gjson.Number:
		return json.Number(value.Raw)
	}
	return value.Value()
}

// noteConstructors notes the keys of every {…} in an expression.
func (o keyOrder) noteConstructors(query *gojq.Query) {
	inspect(query, func(node any) bool {
		if object, ok := node.(*gojq.Object); ok {
			keys := make([]string, len(object.KeyVals))
			for i, pair := range object.KeyVals {
				if keys[i] = pair.Key; pair.KeyString != nil {
					keys[i] = pair.KeyString.Str
				}
			}
			o.note(keys)
		}
		return true
	})
}

// encoder writes outputs within the limits on size and depth. Shared structure
// makes a value that is small in memory as large as one likes in writing.
type encoder struct {
	out []byte
	// orders holds the operands' and, last, the expression's.
	orders []keyOrder
}

// keys orders an object as the expression or an operand did one with the same
// keys. Failing that, old keys keep their order and new ones follow.
func (e *encoder) keys(object map[string]any) []string {
	var set uint64
	for key := range object {
		set += keyHash(key)
	}
	foreign := func(key string) bool { _, held := object[key]; return !held }
	for _, order := range slices.Backward(e.orders) {
		if keys := order.bySet[set]; len(keys) == len(object) && !slices.ContainsFunc(keys, foreign) {
			return keys
		}
	}
	return slices.SortedFunc(maps.Keys(object), func(a, b string) int {
		return cmp.Or(cmp.Compare(e.rank(a), e.rank(b)), cmp.Compare(a, b))
	})
}

func (e *encoder) rank(key string) int {
	before := 0
	for _, order := range e.orders {
		if rank, seen := order.rank[key]; seen {
			return before + rank
		}
		before += len(order.rank)
	}
	return math.MaxInt
}

func (e *encoder) encode(value any, depth int) error {
	if depth > maxOutputDepth {
		return fmt.Errorf("its output is nested deeper than the limit of %d levels", maxOutputDepth)
	}
	switch value := value.(type) {
	case []any:
		e.out = append(e.out, '[')
		for i, item := range value {
			e.separate(i)
			if err := e.encode(item, depth+1); err != nil {
				return err
			}
		}
		e.out = append(e.out, ']')
	case map[string]any:
		e.out = append(e.out, '{')
		for i, key := range e.keys(value) {
			e.separate(i)
			e.scalar(key)
			e.out = append(e.out, ':')
			if err := e.encode(value[key], depth+1); err != nil {
				return err
			}
		}
		e.out = append(e.out, '}')
	case json.Number:
		e.out = append(e.out, value...)
	default:
		e.scalar(value)
	}
	if len(e.out) > MaxOutputBytes {
		return fmt.Errorf("its output is over the limit of %d MiB", MaxOutputBytes>>20)
	}
	return nil
}

func (e *encoder) separate(position int) {
	if position > 0 {
		e.out = append(e.out, ',')
	}
}

func (e *encoder) scalar(value any) {
	text, _ := gojq.Marshal(value) // never fails
	e.out = append(e.out, text...)
}
