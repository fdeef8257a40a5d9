package jq

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"toolcrib/internal/catalog"
)

const sample = `{"z":9007199254740993,"p":1.10,"a.b":{"y":"it's \"<q>\"\n","x":[3,{"k":null}]},"rows":[{"n":"b","id":2},{"n":"a","id":1}]}`

func TestRun(t *testing.T) {
	t.Setenv("JQ_TEST_SECRET", "x")
	for source, want := range map[string]string{
		`.`:                                    sample,
		`.z`:                                   `9007199254740993`,
		`[.z, .p, .z + 1]`:                     `[9007199254740993,1.10,9007199254740994]`,
		`[1., .5, nan]`:                        `[1,0.5,null]`,
		`.["a.b"] | .y`:                        `"it's \"<q>\"\n"`,
		`.missing.deeper[0]`:                   `null`,
		`$v.b[-1]`:                             `2.0`,
		`$v | .b | length`:                     `2`,
		`.rows | sort_by(.id)`:                 `[{"n":"a","id":1},{"n":"b","id":2}]`,
		`.rows[0] | {id, n}`:                   `{"id":2,"n":"b"}`,
		`.rows[0] + {c: 1, b: 2}`:              `{"n":"b","id":2,"c":1,"b":2}`,
		`.rows[].id`:                           `[2,1]`,
		`empty`:                                `[]`,
		`1, halt, 2`:                           `1`,
		`[env, $ENV, $ENV.JQ_TEST_SECRET]`:     `[{},{},null]`,
		`.rows[0].id as $own | $own + $v.b[0]`: `3`,
	} {
		got, err := Run(t.Context(), source, json.RawMessage(sample), Variables{"v": json.RawMessage(`{"b":[1,2.0]}`)})
		if err != nil || string(got) != want {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestPlainPathsAgreeWithGojq(t *testing.T) {
	for _, source := range []string{
		`.rows[1]`, `.rows[-2].n`, `.rows[-3]`, `.rows[7]`, `."a.b".x[1].k.j`, `.["a.b"]["x"]`, `.rows | .[0] | .id`, `.["*"]`, `.[""]`,
		`.rows.n`, `.z[0]`, `.[0]`,
	} {
		plain, err := Compile(source)
		if err != nil || plain.Path() == nil {
			t.Fatalf("%s is not a plain path: %v", source, err)
		}
		got, applies := plain.Path().Select(json.RawMessage(sample))
		want, err := Run(t.Context(), "first("+plain.Path().String()+")", json.RawMessage(sample), nil)
		if applies != (err == nil) || string(got) != string(want) {
			t.Errorf("%s = %s, %v; gojq gives %s, %v", source, got, applies, want, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		``:                                   "empty",
		`.a |`:                               "at byte",
		`nope(1)`:                            "function not defined",
		`$other`:                             "$other is not defined",
		`.z.k`:                               "expected an object",
		`error("mine")`:                      "mine",
		`input`:                              "not allowed",
		`import "a" as a; .`:                 "cannot load module",
		`import "a" as $a; $a`:               "cannot load module",
		strings.Repeat(".a", MaxSourceBytes): "the limit is",
	} {
		_, err := Run(t.Context(), source, json.RawMessage(sample), nil)
		if catalog.CodeOf(err) != catalog.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: error %v, want one with %q", source, err, want)
		}
	}
}

func TestRunawaysAreStopped(t *testing.T) {
	for source, want := range map[string]string{
		`"x" | until(false; . + .)`: "limit",
		`"x" * 1e10`:                "too l",
		`"x" * 2e9`:                 "limit",
		`[] | .[1e9] = 1`:           "too large",
		`[] | .[5e8] = 1`:           "limit",
		`def f: 1 + f; f`:           "limit",
		`def f: f; f`:               "time limit",
		`reduce range(60) as $i ("x" * 9999; [., .])`:          "limit",
		`reduce range(60) as $i ("x" * 9999; [., .]) | tojson`: "limit",
		`reduce range(5000) as $i (0; [.])`:                    "1000 levels",
	} {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			if _, err := Run(t.Context(), source, nil, nil); catalog.CodeOf(err) != catalog.Invalid || !strings.Contains(err.Error(), want) {
				t.Errorf("error %v, want one with %q", err, want)
			}
			if got, err := Run(t.Context(), "1 + 1", nil, nil); string(got) != "2" {
				t.Errorf("afterwards 1 + 1 = %s, %v", got, err)
			}
		})
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Run(ctx, `def f: f; f`, nil, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error %v, want the context's", err)
	}
}

func TestHeldOperandsAreNotChanged(t *testing.T) {
	for range 3 {
		got, err := Run(t.Context(), `.a += [1] | .a[0] += 1 | del(.b)`, json.RawMessage(`{"a":[0],"b":1}`), nil)
		if string(got) != `{"a":[1,1]}` {
			t.Fatalf("got %s, %v", got, err)
		}
	}
}

func TestVariablesAndIterates(t *testing.T) {
	e, err := Compile(`$a[] as $b | "\($c) $d" + $b`)
	if err != nil || !slices.Equal(slices.Sorted(slices.Values(e.Variables())), []string{"a", "c"}) || !e.Iterates() {
		t.Errorf("got %+v, %v", e, err)
	}
	if e, err := Compile(`[$a[]]`); err != nil || e.Iterates() {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestUses(t *testing.T) {
	e, err := Compile(`{a: $in.a.b, b: ($in["b c"] // $in.c), d: "\($in.d?)", e: $other.e}`)
	if want := []Use{{"a", false}, {"b c", true}, {"c", false}, {"d", true}}; err != nil || !slices.Equal(e.Uses("in"), want) {
		t.Errorf("got %v, %v", e.Uses("in"), err)
	}
}

func TestKilledWorkerIsReplaced(t *testing.T) {
	for range 2 {
		if got, err := Run(t.Context(), "1 + 1", nil, nil); string(got) != "2" {
			t.Fatalf("got %s, %v", got, err)
		}
		workers.mu.Lock()
		for _, w := range workers.idle {
			w.kill()
		}
		workers.mu.Unlock()
	}
}
