package store_test

import (
	"encoding/json"
	"errors"
	"strconv"
	"testing"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
	"toolcrib/internal/store/storetest"
)

func TestAuthored(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, view := t.Context(), s.Authored()
		edit := func(change func(store.AuthoredEdit) error) {
			t.Helper()
			if err := s.EditAuthored(ctx, change); err != nil {
				t.Fatal(err)
			}
		}
		server := store.AuthoredServer{ID: "s", Name: "shop", Description: "a\x00b", Status: "imported", TimeoutMS: 1000}
		first := store.Definition{Name: "n", Code: "a\x00<b", Schema: json.RawMessage(`{"default":9007199254740993}`), Declared: []string{"x"}}
		tool := store.AuthoredTool{ID: "t", Server: server, Current: store.AuthoredVersion{Number: 1, Definition: first, Enabled: true}}
		source := store.AuthoredSource{ID: "x", ServerID: "s", Name: "remote"}
		request := func(id string, kind catalog.ApprovalKind, status catalog.ApprovalStatus) store.AuthoredRequest {
			return store.AuthoredRequest{ID: id, Kind: kind, ServerID: "s", ToolID: "t", Review: store.Review{Status: status}}
		}
		edit(func(e store.AuthoredEdit) error {
			return errors.Join(e.PutServer(ctx, server), e.PutTool(ctx, tool), e.PutSource(ctx, source),
				e.PutRequest(ctx, request("module", catalog.ApproveModule, catalog.Pending)),
				e.PutRequest(ctx, request("host", catalog.ApproveHost, catalog.Approved)),
				e.PutRequest(ctx, request("undecided", catalog.ApproveHost, catalog.Pending)))
		})
		if got, err := view.Tool(ctx, "t"); err != nil || got.Approved != nil || got.Current.Digest() != first.Digest() {
			t.Errorf("a new tool = %+v, %v", got, err)
		}

		server.Status, source.Tools = "running", []json.RawMessage{json.RawMessage(`{"name":"r"}`)}
		tool.ApprovedVersion, tool.RevokedDigests, tool.Current.Number, tool.Current.Code = 1, []string{"d"}, 2, "second"
		edit(func(e store.AuthoredEdit) error {
			return errors.Join(e.PutServer(ctx, server), e.PutTool(ctx, tool), e.PutSource(ctx, source),
				e.PutRequest(ctx, request("module", catalog.ApproveModule, catalog.Approved)))
		})
		for _, serverID := range []string{"", "s"} {
			tools, err := view.Tools(ctx, serverID)
			if err != nil || len(tools) != 1 || tools[0].Approved.Digest() != first.Digest() || tools[0].Current.Code != "second" ||
				tools[0].Server.Status != "running" || len(tools[0].RevokedDigests) != 1 {
				t.Errorf("Tools(%q) = %+v, %v", serverID, tools, err)
			}
		}
		if versions, err := view.Versions(ctx, "t"); err != nil || len(versions) != 2 || versions[0].Number != 2 {
			t.Errorf("Versions = %+v, %v", versions, err)
		}
		if sources, err := view.Sources(ctx); err != nil || len(sources) != 1 || len(sources[0].Tools) != 1 {
			t.Errorf("Sources = %+v, %v", sources, err)
		}
		if got, err := view.Server(ctx, "shop"); err != nil || got.ID != "s" {
			t.Errorf("Server = %+v, %v", got, err)
		}

		for batch := range 2 {
			runs := []store.AuthoredRun{{ToolID: "deleted"}}
			for i := batch * 60; i < (batch+1)*60; i++ {
				runs = append(runs, store.AuthoredRun{
					ID: strconv.Itoa(i), ToolID: "t", At: time.UnixMilli(int64(1 + i)), Arguments: []byte("{}"), Result: []byte("1"), Printed: "\x00\xff",
				})
			}
			if err := s.AddAuthoredRuns(ctx, runs); err != nil {
				t.Fatal(err)
			}
		}
		if runs, err := s.AuthoredRuns(ctx, "t"); err != nil || len(runs) != 100 || runs[0].ID != "119" {
			t.Errorf("%d runs are kept, %v", len(runs), err)
		}
		err := s.TrimAuthoredRuns(ctx, time.UnixMilli(111))
		if runs, _ := s.AuthoredRuns(ctx, "t"); err != nil || len(runs) != 10 {
			t.Errorf("%d runs are left, %v", len(runs), err)
		}

		edit(func(e store.AuthoredEdit) error { return e.DeleteTool(ctx, "t") })
		if requests, err := view.Requests(ctx); err != nil || len(requests) != 2 {
			t.Errorf("after deleting the tool, Requests = %+v, %v", requests, err)
		}
		edit(func(e store.AuthoredEdit) error { return e.DeleteServer(ctx, "s") })
		if requests, err := view.Requests(ctx); err != nil || len(requests) != 1 || requests[0].ID != "module" {
			t.Errorf("after deleting the server, Requests = %+v, %v", requests, err)
		}
		if servers, err := view.Servers(ctx); err != nil || len(servers) != 0 {
			t.Errorf("Servers = %+v, %v", servers, err)
		}
	})
}

// Stored approvals depend on this digest for ever.
func TestDefinitionDigestIsStable(t *testing.T) {
	d := store.Definition{Name: "n", Description: "d", Schema: json.RawMessage(`{}`), Code: "c"}
	if got := d.Digest(); got != "ef24e299218e2c246543241960df2391c22967d2ddd094923e981baef702487e" {
		t.Errorf("Digest = %s", got)
	}
}
