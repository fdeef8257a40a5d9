package web

import (
	"cmp"
	"context"
	"encoding/base64"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/crib"
)

// The purposes of the cookies.
const (
	sessionCookie = "session"
	noticeCookie  = "notice"
	nextCookie    = "next"
)

type request struct {
	*http.Request
	*site
	w   http.ResponseWriter
	ctx context.Context

	session crib.Session
	// failure and outcome are of the action that was posted.
	failure error
	outcome any
}

func (r *request) who() string { return r.session.Who() }

// caller has no Client, which keeps a person's keystrokes out of the search log.
func caller() catalog.Caller { return catalog.Caller{ID: catalog.LocalID, Person: true} }

func (r *request) query(name string) string { return strings.TrimSpace(r.URL.Query().Get(name)) }

// queryNumber gives 0 for what is not a positive number.
func (r *request) queryNumber(name string) int {
	number, _ := strconv.Atoi(r.query(name))
	return max(number, 0)
}

// posted gives a field as it was typed: browsers send every line end as CRLF.
func (r *request) posted(name string) string {
	return strings.ReplaceAll(r.PostFormValue(name), "\r\n", "\n")
}

func (r *request) postedWord(name string) string { return strings.TrimSpace(r.PostFormValue(name)) }

// with gives this page's address with one parameter changed.
func (r *request) with(name, value string) string {
	query := r.URL.Query()
	query.Set(name, value)
	return r.URL.EscapedPath() + "?" + query.Encode()
}

func (r *request) address() string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// origin is where the browser believes that it is.
func (r *request) origin() string {
	if public, err := url.Parse(r.crib.Config().HTTP.PublicURL); err == nil && strings.EqualFold(public.Host, r.Host) {
		return public.Scheme + "://" + public.Host
	}
	return "http://" + r.Host
}

// cookieName holds the instance, because two homes on one host share the browser's cookies.
func (r *request) cookieName(purpose string) string {
	return "toolcrib_" + *r.instance.Load() + "_" + purpose
}

func (r *request) cookie(purpose string) string {
	cookie, err := r.Cookie(r.cookieName(purpose))
	if err != nil {
		return ""
	}
	value, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
	return string(value)
}

// setCookie uses SameSite=Lax, since people arrive by agents' links and from OAuth logins.
func (r *request) setCookie(purpose, value string, life time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name: r.cookieName(purpose), Value: base64.RawURLEncoding.EncodeToString([]byte(value)), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(r.origin(), "https:") || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (r *request) takeCookie(purpose string) string {
	value := r.cookie(purpose)
	if value != "" {
		r.setCookie(purpose, "", -time.Second)
	}
	return value
}

// fromScript tells the script's own requests from the person's.
func (r *request) fromScript() bool { return r.Header.Get("X-Requested-With") != "" }

func (r *request) redirect(done reply) {
	if done.notice != "" {
		r.setCookie(noticeCookie, catalog.Clip(r.crib.Redact(done.notice), 1500), time.Minute)
	}
	http.Redirect(r.w, r.Request, cmp.Or(done.to, r.URL.RequestURI()), http.StatusSeeOther)
}

// audited notes a change that the part which made it does not note itself.
func (r *request) audited(err error, action, subject string) error {
	if err != nil {
		return err
	}
	return r.crib.Audit(r.ctx, r.who(), action, subject, "")
}

// pager links a list's neighbouring pages. Its zero value shows nothing.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

const pageLength = 50

func pageOf[T any](r *request, items []T) ([]T, pager) {
	number := min(max(r.queryNumber("page"), 1), max(1, (len(items)+pageLength-1)/pageLength))
	p := pager{First: (number-1)*pageLength + 1, Last: min(number*pageLength, len(items)), Total: len(items)}
	if number > 1 {
		p.Previous = r.with("page", strconv.Itoa(number-1))
	}
	if p.Last < p.Total {
		p.Next = r.with("page", strconv.Itoa(number+1))
	}
	return items[p.First-1 : p.Last], p
}
