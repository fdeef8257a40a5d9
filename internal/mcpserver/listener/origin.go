package listener

import (
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/mcpserver/protocol"
	"toolcrib/internal/wire"
)

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.Unmap().IsLoopback()
}

// checkHost stops DNS rebinding, by which a web page gives its own name our address.
func (l *Listener) checkHost(next http.Handler) http.Handler {
	machine, _ := os.Hostname() // without one, no name matches
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !l.knownHost(r.Host, machine) {
			protocol.Refuse(w, http.StatusForbidden, catalog.Errorf(catalog.Denied, "this server does not go by the name %q", catalog.Clip(r.Host, 100)).
				WithHint("If it should, set http.publicUrl or add the name to http.allowedHosts in toolcrib's config."))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (l *Listener) knownHost(hostAndPort, machine string) bool {
	hostAndPort = strings.ToLower(hostAndPort)
	host := strings.TrimSuffix((&url.URL{Host: hostAndPort}).Hostname(), ".")
	if isLoopback(host) {
		return true
	}
	if host == "" {
		return false
	}
	// An address cannot be rebound; only a name can.
	if _, err := netip.ParseAddr(host); !l.loopback && (err == nil || strings.EqualFold(host, machine)) {
		return true
	}
	settings := l.gateway.Config().HTTP
	if public, err := url.Parse(settings.PublicURL); err == nil && strings.EqualFold(public.Hostname(), host) {
		return true
	}
	return strings.EqualFold(host, l.host) || matchesAny(settings.AllowedHosts, host) || matchesAny(settings.AllowedHosts, hostAndPort)
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return catalog.Glob(strings.ToLower(strings.TrimSuffix(pattern, "/")), text)
	})
}

// checkOrigin keeps web pages away from /mcp, and lets in the listed ones with CORS.
func (l *Listener) checkOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" {
			if !l.knownOrigin(strings.ToLower(origin), r) {
				protocol.Refuse(w, http.StatusForbidden, catalog.Errorf(catalog.Denied, "pages from %q may not use this server", catalog.Clip(origin, 100)).
					WithHint("If they should, add the origin to http.allowedOrigins in toolcrib's config."))
				return
			}
			header := w.Header()
			header.Set("Vary", "Origin")
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", wire.HeaderSession+", WWW-Authenticate, Retry-After")
			if r.Method == http.MethodOptions {
				header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
				header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
				w.WriteHeader(http.StatusNoContent)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func (l *Listener) knownOrigin(origin string, r *http.Request) bool {
	settings := l.gateway.Config().HTTP
	if public, err := url.Parse(settings.PublicURL); err == nil && public.Host != "" && strings.EqualFold(origin, public.Scheme+"://"+public.Host) {
		return true
	}
	host := strings.ToLower(r.Host)
	return origin == "http://"+host || origin == "https://"+host || matchesAny(settings.AllowedOrigins, origin)
}
