package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

func loginPages() []page {
	return []page{
		{path: "/login", public: true, serve: serveLogin, actions: map[string]action{"log-in": logIn}},
		{path: "/logout", serve: func(r *request) error { r.redirect(reply{to: "/"}); return nil }, actions: map[string]action{"log-out": logOut}},
	}
}

// LoginPath is the path of a one-time link with this token.
func LoginPath(token string) string { return "/login?token=" + url.QueryEscape(token) }

// identify reads the session from its cookie, and from nowhere else: an MCP token is no login.
func (r *request) identify() error {
	if r.instance.Load() == nil {
		instance, err := r.crib.Instance(r.ctx)
		if err != nil {
			return err
		}
		r.instance.Store(&instance)
	}
	session, err := r.crib.SessionOf(r.ctx, r.cookie(sessionCookie), r.address())
	if r.session = session; catalog.CodeOf(err) == catalog.Denied {
		return nil
	}
	return err
}

func (r *request) loggedIn() bool { return r.session.Token != "" }

// limited reports whether this login may only look, try tools, reject and revoke.
// Nearly any other change could be used to get round an approval.
func (r *request) limited() bool {
	return r.crib.Config().UI.ApprovalsOnlyHere && !r.session.WithPassword
}

func errNeedsPassword() error {
	return catalog.Errorf(catalog.Denied, "approvals and changes need a login with the password").
		WithHint("ui.approvalsOnlyHere is set, and you came in by a one-time link.")
}

func (r *request) sendToLogin() {
	switch {
	case r.fromScript():
		http.Error(r.w, "You are not logged in.", http.StatusUnauthorized)
	case r.URL.Path == "/favicon.ico": // a browser's own request must not become the page to land on
		http.NotFound(r.w, r.Request)
	default:
		r.redirect(reply{to: "/login?next=" + url.QueryEscape(r.URL.RequestURI())})
	}
}

// formToken is in every form. Another site can make the browser send the cookie, but cannot read this.
func (r *request) formToken() string {
	mac := hmac.New(sha256.New, []byte(r.session.Token))
	mac.Write([]byte("form"))
	return hex.EncodeToString(mac.Sum(nil))
}

func (r *request) checkFormToken() error {
	if hmac.Equal([]byte(r.PostFormValue("csrf")), []byte(r.formToken())) {
		return nil
	}
	return catalog.Errorf(catalog.Denied, "this form does not belong to your login, so nothing was changed").WithHint("Go back, reload the page, and try again.")
}

func serveLogin(r *request) error {
	// A HEAD request, as a link preview sends, does not spend the link.
	if token := r.query("token"); token != "" && r.Method == http.MethodGet {
		session, err := r.crib.LogInWithLink(r.ctx, token, r.address())
		if err == nil {
			r.redirect(r.enter(session))
			return nil
		}
		r.failure = err
	}
	if r.loggedIn() && !r.limited() && r.Method == http.MethodGet {
		r.redirect(reply{to: localPath(r.query("next"))})
		return nil
	}
	// The one-time link opens in another tab, which knows of this page only by the cookie.
	if next := r.query("next"); next != "" {
		r.setCookie(nextCookie, catalog.Clip(next, 1500), crib.LoginLinkLife+5*time.Minute)
	}
	hasPassword, err := r.crib.HasPassword(r.ctx)
	if err != nil {
		return err
	}
	r.session = crib.Session{}
	return r.render("login", hasPassword)
}

func logIn(r *request) (reply, error) {
	session, err := r.crib.LogInWithPassword(r.ctx, r.PostFormValue("password"), r.address())
	if err != nil {
		return reply{}, err
	}
	return r.enter(session), nil
}

func (r *request) enter(session crib.Session) reply {
	r.setCookie(sessionCookie, session.Token, crib.SessionLife)
	next := r.takeCookie(nextCookie)
	if asked := r.query("next"); asked != "" {
		next = asked
	}
	return reply{to: localPath(next)}
}

// localPath keeps a login from ending on another site.
func localPath(next string) string {
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") ||
		strings.HasPrefix(next, "/login") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

func logOut(r *request) (reply, error) {
	r.takeCookie(sessionCookie)
	return reply{to: "/login", notice: "You are logged out."}, r.crib.EndSession(r.ctx, r.session)
}

// setPassword asks for the old one only of a login that used it. A link proves access to the home itself.
func setPassword(r *request) (reply, error) {
	password := r.PostFormValue("password")
	if password != r.PostFormValue("again") {
		return reply{}, catalog.Errorf(catalog.Invalid, "the two new passwords differ")
	}
	if r.session.WithPassword {
		if err := r.crib.CheckPassword(r.ctx, r.PostFormValue("old"), r.address()); err != nil {
			return reply{}, err
		}
	}
	if err := r.crib.SetPassword(r.ctx, r.who(), password); err != nil {
		return reply{}, err
	}
	session, err := r.crib.LogInWithPassword(r.ctx, password, r.address())
	if err == nil {
		r.enter(session)
	}
	return reply{notice: "The password is set. Every other login has ended."}, err
}
