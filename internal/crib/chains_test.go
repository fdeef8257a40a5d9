package crib_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestRunsAndChainsBelongToTheirCaller(t *testing.T) {
	t.Setenv("TOOLCRIB_KEY", strings.Repeat("ab", 32))
	storetest.EachLocation(t, func(t *testing.T, location string) {
		options := crib.Options{Home: config.Home{Dir: t.TempDir(), Isolated: true}}
		if store.IsURL(location) {
			options.Database = location
		}
		runChain := func(caller, arguments string) error {
			// Each call is made on a replica of its own.
			c, err := crib.Open(t.Context(), options)
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			_, err = c.Call(t.Context(), catalog.Call{Name: "run_chain", Caller: catalog.Caller{ID: caller}, Arguments: json.RawMessage(arguments)})
			return err
		}
		const steps = `"save_as":"about","steps":[{"tool":"describe_tool","arguments":{"name":{"$jq":"$inputs.name"}}}]`
		stopped, ok := errors.AsType[*catalog.Error](runChain("ann", `{"inputs":{"name":"nothing"},`+steps+`}`))
		if !ok {
			t.Fatal("the chain did not stop")
		}
		resume := `{"inputs":{"name":"run_chain"},"resume":` + string(catalog.JSON(stopped.Data["run_id"])) + `}`
		for _, c := range []struct {
			caller, arguments string
			want              catalog.Code
		}{
			{"bob", resume, catalog.NotFound},
			{"ann", resume, catalog.OK},
			{"bob", `{` + steps + `}`, catalog.Denied},
			{"ann", `{` + steps + `}`, catalog.OK},
		} {
			if err := runChain(c.caller, c.arguments); catalog.CodeOf(err) != c.want {
				t.Errorf("%s with %s: %v, want %s", c.caller, c.arguments, err, c.want)
			}
		}
	})
}
