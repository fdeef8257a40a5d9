// Package web is the admin UI: pages that the server renders, with a little
// script on top. Each page loads its data and has some actions, which its forms
// post back to its own address, so that a mistake can be shown beside its input.
package web

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

// contentPolicy allows nothing inline and nothing from another host. Tools' images come as data.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// mostPosted is the largest form, which is an import.
const mostPosted = 64 << 20

type site struct {
	crib      *crib.Crib
	templates sync.Map // of *template.Template, by name
	instance  atomic.Pointer[string]
}

// page is one address. It has either a template, which shows what load gives, or serve.
type page struct {
	path     string
	template string
	load     func(*request) (any, error)
	serve    func(*request) error
	// actions are by the value of the form's "do".
	actions map[string]action
	// public pages need no login.
	public bool
}

type action func(*request) (reply, error)

// reply is how an action ended. With an outcome the page is shown again, with it.
// Otherwise the browser is sent to a page, the same one by default, that shows the notice.
type reply struct {
	to, notice string
	outcome    any
}

// New makes the UI. Whoever serves it must check each request's Host and Origin.
func New(c *crib.Crib) http.Handler {
	s := &site{crib: c}
	mux := http.NewServeMux()
	for _, p := range slices.Concat(loginPages(), dashboardPages(), approvalPages(), catalogPages(), graphPages(),
		serverPages(), authoredPages(), chainPages(), activityPages(), settingsPages()) {
		mux.Handle(p.path, s.handle(p))
	}
	mux.HandleFunc("GET /static/{name}", serveStatic)
	mux.Handle("/", s.handle(page{serve: func(*request) error { return catalog.Errorf(catalog.NotFound, "there is no such page") }}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func (s *site) handle(p page) http.HandlerFunc {
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		r := &request{Request: httpRequest, site: s, w: w, ctx: httpRequest.Context()}
		if err := r.answer(p); err != nil && r.ctx.Err() == nil {
			r.failure = err
			if err := r.render("failure", nil); err != nil {
				s.crib.Log.Error("cannot render a page", "error", err)
				http.Error(w, "The page cannot be shown; toolcrib's log says why.", http.StatusInternalServerError)
			}
		}
	}
}

func (r *request) answer(p page) error {
	if err := r.identify(); err != nil {
		return err
	}
	if !r.loggedIn() && !p.public {
		r.sendToLogin()
		return nil
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		act, err := r.chooseAction(p)
		if err != nil {
			return err
		}
		done, err := act(r)
		if r.failure, r.outcome = err, done.outcome; err == nil && done.outcome == nil {
			r.redirect(done)
			return nil
		}
	}
	if p.serve != nil {
		return p.serve(r)
	}
	data, err := p.load(r)
	if err != nil {
		return err
	}
	return r.render(p.template, data)
}

func (r *request) chooseAction(p page) (action, error) {
	limit := int64(mostPosted)
	if p.public {
		limit = 16 << 10
	}
	r.Body = http.MaxBytesReader(r.w, r.Body, limit)
	if err := cmp.Or(r.ParseForm(), r.ParseMultipartForm(limit)); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, catalog.Errorf(catalog.Invalid, "the form cannot be read: %w", err).WithHint(`For a large file, use "toolcrib import".`)
	}
	if !p.public {
		if err := r.checkFormToken(); err != nil {
			return nil, err
		}
	}
	verb := r.PostFormValue("do")
	act := p.actions[verb]
	if act == nil || r.Method != http.MethodPost {
		return nil, catalog.Errorf(catalog.Invalid, "this page cannot do %q", catalog.Clip(verb, 40))
	}
	if r.limited() && !p.public && !slices.Contains([]string{"reject", "revoke", "try", "log-out"}, verb) {
		return func(*request) (reply, error) { return reply{}, errNeedsPassword() }, nil
	}
	return act, nil
}

// pathTo joins the parts of an address, whatever characters they hold.
func pathTo(section string, parts ...string) string {
	path := "/" + section
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return path
}
