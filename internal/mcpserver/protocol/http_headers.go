package protocol

import (
	"net/http"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// checkHeaders holds a modern request's headers against its body, since a proxy
// may have routed or allowed it by the headers alone.
func (s *Server) checkHeaders(r *http.Request, caller catalog.Caller, m *wire.Message) error {
	inHeader, inBody := r.Header.Get(wire.HeaderVersion), m.Fields.Object("_meta").Text(wire.MetaVersion)
	switch {
	case (inBody == "" || wire.IsLegacy(inBody)) && (inHeader == "" || wire.IsLegacy(inHeader)):
		return nil
	case inBody == "" && m.Method == wire.MethodInitialize:
		return nil // some clients name their own newest version before one is agreed
	case inBody == "" && inHeader != wire.Modern:
		return unsupportedVersion(inHeader)
	case inBody == "":
		return missingMeta(wire.MetaVersion)
	}
	if err := matchHeader(r, wire.HeaderVersion, inBody, true); err != nil {
		return err
	}
	if inBody != wire.Modern {
		return unsupportedVersion(inBody)
	}
	if err := matchHeader(r, wire.HeaderMethod, m.Method, true); err != nil {
		return err
	}
	name, named := wire.NameOf(m.Method, m.Fields)
	if !named {
		return nil
	}
	if err := matchHeader(r, wire.HeaderName, name, true); err != nil || m.Method != wire.MethodCallTool {
		return err
	}
	params, _ := wire.ParamHeaders(s.service.InputSchema(r.Context(), caller, name)) // broken marks bind nobody
	for _, param := range params {
		value, present := param.Value(m.Fields.Get("arguments"))
		if err := matchHeader(r, param.Header, value, present); err != nil {
			return err
		}
	}
	return nil
}

func matchHeader(r *http.Request, name, want string, wanted bool) error {
	values := r.Header.Values(name)
	if len(values) == 0 && wanted {
		return Errorf(wire.CodeHeaderMismatch, "the %s header is missing", name)
	}
	differs := func(value string) bool {
		text, ok := wire.DecodeHeader(value)
		return !ok || !wanted || text != want
	}
	if len(values) > 1 || slices.ContainsFunc(values, differs) {
		return Errorf(wire.CodeHeaderMismatch, "the %s header does not match the request's body", name)
	}
	return nil
}

// adoptTrace copies W3C trace headers into a request's _meta, unless it has its own.
func adoptTrace(header http.Header, m *wire.Message) {
	parent := header.Get(wire.MetaTraceParent)
	if !validTraceParent(parent) {
		return
	}
	meta := m.Fields.Object("_meta")
	if meta.Get(wire.MetaTraceParent) != nil {
		return
	}
	meta = meta.With(wire.MetaTraceParent, wire.Quote(parent))
	if state := header.Get(wire.MetaTraceState); state != "" {
		meta = meta.With(wire.MetaTraceState, wire.Quote(state))
	}
	m.Fields = m.Fields.With("_meta", meta.JSON())
}

func validTraceParent(value string) bool {
	if value == "" {
		return false
	}
	return slices.EqualFunc(strings.Split(value, "-"), []int{2, 32, 16, 2}, func(part string, length int) bool {
		return len(part) == length && strings.Trim(part, "0123456789abcdef") == ""
	})
}
