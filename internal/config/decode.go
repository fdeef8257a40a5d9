package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"toolcrib/internal/config/jsonc"
)

// mistake is something wrong at one place in a file.
type mistake struct {
	at          *jsonc.Node
	cause, hint string
}

func (m *mistake) Error() string { return m.cause }

func mistakeAt(n *jsonc.Node, format string, args ...any) *mistake {
	return &mistake{at: n, cause: pathOf(n) + ": " + fmt.Sprintf(format, args...)}
}

func pathOf(n *jsonc.Node) string {
	var keys []string
	for ; n != nil; n = n.Parent {
		if n.Key != "" {
			keys = append(keys, n.Key)
		}
	}
	if len(keys) == 0 {
		return "the top level"
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}

// decoder fills structs by their json tags. Unlike encoding/json it knows the
// place of each mistake, and takes a value that is plain in another type:
// 8080 for "8080", "true" for true, one string for a list of one.
type decoder struct {
	// ignored are the unknown keys that do no harm.
	ignored []*mistake
}

func (d *decoder) decode(n *jsonc.Node, target any) error {
	return d.value(n, reflect.ValueOf(target).Elem())
}

func (d *decoder) value(n *jsonc.Node, v reflect.Value) error {
	if n.Kind == jsonc.Null {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return d.value(n, v.Elem())
	case reflect.Slice:
		return d.list(n, v)
	case reflect.Map, reflect.Struct:
		if n.Kind == jsonc.Array && len(n.Children) == 0 {
			return nil
		}
		if n.Kind != jsonc.Object {
			return mistakeAt(n, "expected an object, not %s", n.Kind)
		}
		if v.Kind() == reflect.Map {
			return d.table(n, v)
		}
		return d.fields(n, v)
	}
	if err := setScalar(n, v); err != nil {
		return mistakeAt(n, "%v", err)
	}
	return nil
}

func setScalar(n *jsonc.Node, v reflect.Value) error {
	switch {
	case v.Type() == reflect.TypeFor[Duration]():
		duration, err := ParseDuration(n.Text)
		v.SetInt(int64(duration))
		return err
	case v.Kind() == reflect.Bool:
		flag, err := strconv.ParseBool(n.Text)
		if err != nil {
			return errors.New("expected true or false")
		}
		v.SetBool(flag)
	case v.CanInt():
		number, err := strconv.ParseFloat(n.Text, 64)
		if err != nil || number < 0 || number > 1<<53 || number != float64(int64(number)) {
			return errors.New("expected a whole number, 0 or more")
		}
		v.SetInt(int64(number))
	case n.Kind == jsonc.Array || n.Kind == jsonc.Object:
		return fmt.Errorf("expected a string, not %s", n.Kind)
	default:
		v.SetString(n.Text)
	}
	return nil
}

func (d *decoder) list(n *jsonc.Node, v reflect.Value) error {
	items := n.Children
	if n.Kind == jsonc.String {
		items = []*jsonc.Node{n}
	} else if n.Kind != jsonc.Array {
		return mistakeAt(n, "expected a list, not %s", n.Kind)
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if item.Kind == jsonc.Null {
			return mistakeAt(item, "expected a string, not null")
		}
		if err := d.value(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) table(n *jsonc.Node, v reflect.Value) error {
	for _, member := range n.Children {
		if member.Kind == jsonc.Null {
			continue
		}
		item := reflect.New(v.Type().Elem()).Elem()
		if err := d.value(member, item); err != nil {
			return err
		}
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		v.SetMapIndex(reflect.ValueOf(member.Key), item)
	}
	return nil
}

func (d *decoder) fields(n *jsonc.Node, v reflect.Value) error {
	keys := keysOf(v.Type())
	seen := map[int]bool{}
	for _, member := range n.Children {
		i := indexOfKey(keys, member.Key)
		if i < 0 {
			if err := d.unknown(member, keys, v.Type()); err != nil {
				return err
			}
			continue
		}
		if seen[i] && (guards(keys[i]) || v.Type() == reflect.TypeFor[Policy]()) {
			twice := mistakeAt(member, "this key is given twice")
			twice.hint = "Join the two into one."
			return twice
		}
		seen[i] = true
		if err := d.value(member, v.Field(i)); err != nil {
			return err
		}
	}
	return nil
}

// unknown passes over a key, unless that could leave something unguarded.
func (d *decoder) unknown(member *jsonc.Node, keys []string, in reflect.Type) error {
	if isRemark(member.Key) || in == reflect.TypeFor[OAuth]() && member.Key == "enabled" { // Gemini CLI's switch
		return nil
	}
	problem := mistakeAt(member, "unknown key")
	problem.hint = "Remove it, or see docs/configuration.md for the keys."
	meant, home := nearestKey(keys, member.Key), guardHome(member.Key)
	switch {
	case meant != "":
		problem.hint = fmt.Sprintf("Did you mean %q?", meant)
	case home != "":
		problem.hint = fmt.Sprintf("It belongs %s.", home)
	}
	if in == reflect.TypeFor[Policy]() || in != reflect.TypeFor[OAuth]() && (guards(meant) || meant == "" && home != "") {
		return problem
	}
	problem.cause += ", ignored"
	d.ignored = append(d.ignored, problem)
	return nil
}
