package chain_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"toolcrib/internal/testkit"
	"toolcrib/internal/testkit/rogue"
)

const deskTools = `[
{"name":"search_customers","description":"Search customers by name.","annotations":{"readOnlyHint":true},
 "inputSchema":{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]},
 "outputSchema":{"type":"object","properties":{"customers":{"type":"array","items":{"type":"object","properties":{"id":{"type":"string"},"name":{"type":"string"}}}}}}},
{"name":"get_balance","description":"Get the balance that a customer owes.","annotations":{"readOnlyHint":true},
 "inputSchema":{"type":"object","properties":{"customer_id":{"type":"string"}},"required":["customer_id"]},
 "outputSchema":{"type":"object","properties":{"balance":{"type":"number"}}}},
{"name":"delete_customer","description":"Delete a customer for good.","annotations":{"destructiveHint":true},
 "inputSchema":{"type":"object","properties":{"customer_id":{"type":"string"}},"required":["customer_id"]}},
{"name":"read_memo","description":"Read the memo.","inputSchema":{"type":"object"}},
{"name":"create_document","description":"Create an empty document.",
 "inputSchema":{"type":"object","properties":{"filename":{"type":"string"}},"required":["filename"]}},
{"name":"send_sms","description":"Send a text message to a phone.",
 "inputSchema":{"type":"object","properties":{"phone":{"type":"string"},"message":{"type":"string"}},"required":["phone","message"]}}]`

func TestPlans(t *testing.T) {
	t.Parallel()
	client := testkit.NewHome(t, testkit.Map{"mcpServers": testkit.Map{"desk": rogue.Stdio(t, rogue.Options{Tools: deskTools}).Entry}}).Serve()
	const search = `{"id":"step1","tool":"desk__search_customers","arguments":{"name":{"$jq":"$inputs.name"}}},`
	for request, steps := range map[string]string{
		`{"task":"Get the balance of Ann Lee and send it by SMS to 555-0100"}`: search +
			`{"id":"step2","tool":"desk__get_balance","arguments":{"customer_id":{"$jq":"$step1.customers[0].id"}}},` +
			`{"id":"step3","tool":"desk__send_sms","arguments":{"phone":{"$jq":"$inputs.phone"},"message":{"$jq":"$step2.balance | tostring"}}}`,
		`{"steps":["get the balance of each customer","search customers"]}`: search +
			`{"id":"step2","tool":"desk__get_balance","for_each":"$step1.customers","arguments":{"customer_id":{"$jq":"$item.id"}}}`,
		`{"task":"Search for the customer Ann, then delete the customer"}`: search +
			`{"id":"step2","tool":"desk__delete_customer","arguments":{"customer_id":{"$jq":"$inputs.customer_id"}}}`,
		`{"steps":["read the memo","create a document for it"]}`: `{"id":"step1","tool":"desk__read_memo","arguments":{}},` +
			`{"id":"step2","tool":"desk__create_document","arguments":{"filename":{"$jq":"$inputs.filename"}}}`,
		`{"task":"Get the balance for customer id 17"}`: `{"id":"step1","tool":"desk__get_balance","arguments":{"customer_id":{"$jq":"$inputs.customer_id"}}}`,
	} {
		plan := client.Call("plan_chain", request).Text
		want(t, request, gjson.Get(plan, "steps").Raw, "["+steps+"]")
		client.Call("run_chain", gjson.Get(plan, `{steps,inputs,"dry_run":!true}`).Raw)
		testkit.Contains(t, client.Fail("run_chain", plan).Text, "needs a value", "No step was run")
	}
	testkit.Contains(t, client.Fail("plan_chain", `{"task":"bake sourdough"}`).Text, "no tool in the catalog fits")
	testkit.Contains(t, client.Fail("plan_chain", `{}`).Text, "nothing to plan")
}

func TestPlanningLearns(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t, nil)
	testkit.Need(t, "sh")
	h.Write("scripts/latest_order.sh", "#!/bin/sh\n# Get the latest order.\n# @readonly\necho \"{'order_id': 'A-private-17', 'ref': 'R9'}\"\n")
	h.Write("scripts/track_parcel.sh", "#!/bin/sh\n# Track a parcel.\n# @param order_id string\necho \"tracking $ARG_ORDER_ID\"\n")
	client := h.Serve("--toolset", "core,toolhub")
	const task = "get the latest order, then track the parcel"
	binding := func() string {
		return gjson.Get(client.Call("plan_chain", testkit.Map{"task": task}).Text, `[steps.0.transform,steps.1.arguments.order_id.$jq]`).Raw
	}
	want(t, "unknown shape", binding(), `["$inputs.order_id"]`)
	client.Call("scripts__latest_order", nil)
	want(t, "learned shape", binding(), `["json->object","$step1.order_id"]`)

	built := client.Call("toolhub_build_chain", testkit.Map{"query": task}).Structured
	want(t, "the built path", client.Call("toolhub_chain", built.Get("mcpChainFormat").Raw).Text, "tracking A-private-17")
	want(t, "execute", client.Call("toolhub_execute", testkit.Map{"query": task, "execute": true}).Structured.Get("[executed,result]").Raw, `[true,"tracking A-private-17"]`)
	want(t, "plan only", client.Call("toolhub_execute", testkit.Map{"query": task}).Structured.Get("[executed,result]").Raw, `[false]`)
	open := testkit.Map{"query": "track a parcel", "execute": true}
	want(t, "an open argument", client.Call("toolhub_execute", open).Structured.Get("[executed,missingInputs]").Raw, `[false,["order_id"]]`)
	open["inputs"] = testkit.Map{"order_id": "B2"}
	want(t, "filled", client.Call("toolhub_execute", open).Structured.Get("result").Str, "tracking B2")
	client.Fail("toolhub_build_chain", testkit.Map{"query": task, "execute": true})

	client.Call("run_chain", `{"steps":[{"tool":"latest_order","transform":"json->object"},{"tool":"track_parcel","arguments":{"order_id":{"$jq":".ref"}}}]}`)
	want(t, "learned link", binding(), `["json->object","$step1.ref"]`)
}

func TestPlansUseWhatToolBoxKnewOfServers(t *testing.T) {
	t.Parallel()
	desk := rogue.Stdio(t, rogue.Options{Tools: deskTools}).Entry
	h := testkit.NewHome(t, testkit.Map{"mcpServers": testkit.Map{"desk-a": desk, "desk-b": desk}})
	h.Run("import", h.Write("graph.json", `{"entities":[{"name":"desk_a","type":"MCP_Server","description":"The bakery"},
		{"name":"desk-b","type":"MCP_Server","description":"The florist"},{"name":"vault","type":"MCP_Server","description":"Storage"}],
		"relations":[{"from":"desk-b","to":"desk_a","type":"OUTPUTS_TO"},{"from":"desk-b","to":"vault","type":"REQUIRES"}]}`))
	client := h.Serve("--toolset", "toolhub")
	for query, order := range map[string]string{
		"read the memo of the bakery": `["desk-a__read_memo"]`, "read the memo of the florist": `["desk-b__read_memo"]`,
	} {
		want(t, query, client.Call("toolhub_build_chain", testkit.Map{"query": query}).Structured.Get("chain.executionOrder").Raw, order)
	}
	outline := client.Call("toolhub_execute", `{"query":"florist","execute":true}`)
	want(t, "the outline", outline.Structured.Get("[executed,chain.steps,chain.executionOrder,chain.dataFlow.#.to]").Raw,
		`[false,[],["vault","desk-b","desk_a"],["desk-b","desk_a"]]`)
	testkit.Contains(t, outline.Text, "- vault: only described", "desk-a__send_sms")
	testkit.Contains(t, client.Fail("toolhub_build_chain", `{"query":"sourdough"}`).Text, "toolhub_search")
}
