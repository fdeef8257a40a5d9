package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"path"
	"reflect"
	"text/template/parse"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

//go:embed templates static
var files embed.FS

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// Said here, because Windows takes these from the registry, where they can be wrong.
	types := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)])
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

func (r *request) render(name string, data any) error {
	t, err := r.template(name)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := t.Execute(&page, r.view(data)); err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(statusOf(r.failure))
	_, _ = page.WriteTo(r.w) // the browser has gone
	return nil
}

func statusOf(err error) int {
	switch code := catalog.CodeOf(err); {
	case err == nil:
		return http.StatusOK
	case errors.Is(err, crib.ErrThrottled):
		return http.StatusTooManyRequests
	case code == catalog.Denied:
		return http.StatusForbidden
	case code == catalog.NotFound:
		return http.StatusNotFound
	case code == catalog.Unavailable, code == catalog.TimedOut:
		return http.StatusServiceUnavailable
	}
	return http.StatusUnprocessableEntity
}

// template parses a page when it is first shown.
func (s *site) template(name string) (*template.Template, error) {
	if parsed, ok := s.templates.Load(name); ok {
		return parsed.(*template.Template), nil
	}
	parsed, err := template.New("layout.html").Funcs(s.functions()).
		ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/"+name+".html")
	if err != nil {
		return nil, err
	}
	for _, part := range parsed.Templates() {
		showAll(part.Tree.Root)
	}
	s.templates.Store(name, parsed)
	return parsed, nil
}

// showAll pipes everything that a template prints through "shown", so that no page can forget to.
func showAll(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		branch := &parse.BranchNode{}
		switch node := node.(type) {
		case *parse.ActionNode:
			if len(node.Pipe.Decl) == 0 {
				node.Pipe.Cmds = append(node.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier("shown")}})
			}
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		}
		showAll(branch.List)
		showAll(branch.ElseList)
	}
}

// verbatim is text that must come back from the browser unchanged, such as an
// address or a field's value. It is escaped like any other, but not cleaned.
type verbatim string

func (s *site) shown(value any) any {
	if text, ok := value.(verbatim); ok {
		return string(text)
	}
	switch reflect.ValueOf(value).Kind() {
	case reflect.Invalid:
		return ""
	case reflect.Int, reflect.Int64, reflect.Float64, reflect.Bool:
		return value
	}
	return s.clean(fmt.Sprint(value))
}

// clean takes secrets out of a text, and writes out its hidden characters.
func (s *site) clean(text string) string { return catalog.Visible(s.crib.Redact(text)) }
