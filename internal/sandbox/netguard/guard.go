// Package netguard makes HTTP requests for code that has no network of its own,
// and decides where they may go. The decision is made on the address that is
// dialled, so neither a redirect nor a name that resolves elsewhere gets round it.
package netguard

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"code.dny.dev/ssrf"

	"toolcrib/internal/catalog"
)

// Target is a host, by name or by address, and a port. As a grant, port 0 stands for any.
type Target struct {
	Host string
	Port int
}

// ParseTarget reads "host" or "host:port", and gives the host in its one spelling.
func ParseTarget(text string) (Target, error) {
	target := Target{Host: strings.TrimSpace(text)}
	if host, port, err := net.SplitHostPort(target.Host); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return Target{}, notAHost(text)
		}
		target = Target{host, int(number)}
	}
	if address, err := netip.ParseAddr(strings.Trim(target.Host, "[]")); err == nil && address.Zone() == "" {
		target.Host = address.Unmap().String()
		return target, nil
	}
	target.Host = strings.TrimSuffix(strings.ToLower(target.Host), ".")
	labels := strings.Split(target.Host, ".")
	malformed := func(label string) bool {
		return label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	}
	// A name that ends in a number is an address in disguise, such as 0x7f.1.
	if len(target.Host) > 253 || slices.ContainsFunc(labels, malformed) || isNumber(labels[len(labels)-1]) {
		return Target{}, notAHost(text)
	}
	return target, nil
}

func isNumber(label string) bool {
	return strings.Trim(label, "0123456789") == "" || strings.HasPrefix(label, "0x")
}

func notAHost(text string) error {
	return catalog.Errorf(catalog.Invalid, "%q is not a host name or an IP address", catalog.Clip(text, 300)).
		WithHint("Give one exact host, such as api.example.com, with no scheme, path or wildcard; write an international name in punycode.")
}

func (t Target) String() string {
	if t.Port == 0 {
		return t.Host
	}
	return net.JoinHostPort(t.Host, strconv.Itoa(t.Port))
}

// Covers reports whether t, as a grant, includes other.
func (t Target) Covers(other Target) bool {
	return t.Host == other.Host && (t.Port == 0 || t.Port == other.Port)
}

// Scope is the sort of place that an address leads to.
type Scope int

// The scopes, from the most open.
const (
	Public  Scope = iota
	Private       // needs a grant of the address itself
	Local         // needs an entry in sandbox.allowLocal
	Never         // link-local, metadata, multicast and reserved addresses
)

// Scope tells what it can without resolving a name.
func (t Target) Scope() Scope {
	if address, err := netip.ParseAddr(t.Host); err == nil {
		return scopeOf(address)
	}
	switch {
	case t.Host == "localhost" || strings.HasSuffix(t.Host, ".localhost"):
		return Local
	case t.Host == "metadata.google.internal" || t.Host == "metadata.goog":
		return Never
	}
	return Public
}

func scopeOf(address netip.Addr) Scope {
	address = address.Unmap()
	// The clouds' metadata services that are not link-local.
	metadata := []string{"100.100.100.200", "168.63.129.16", "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "fd00:c1::a9fe:a9fe"}
	switch {
	case address.Zone() != "" || slices.Contains(metadata, address.String()):
		return Never
	case address.IsLoopback():
		return Local
	case address.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(address):
		return Private
	case ssrf.New(ssrf.WithAnyNetwork(), ssrf.WithAnyPort()).Safe("tcp", netip.AddrPortFrom(address, 1).String(), nil) != nil:
		return Never
	}
	return Public
}

// Rules say where one server's requests may go.
type Rules struct {
	Grants []Target
	// AllPublic grants every public host, and all that Local lists.
	AllPublic bool
	// Local is the config's sandbox.allowLocal.
	Local []string
}

func (r Rules) grants(t Target) bool {
	return slices.ContainsFunc(r.Grants, func(grant Target) bool { return grant.Covers(t) })
}

// ListsLocal reports whether a person has put exactly this host and port in the config.
func (r Rules) ListsLocal(t Target) bool {
	return t.Port != 0 && slices.ContainsFunc(r.Local, func(entry string) bool {
		listed, err := ParseTarget(entry)
		return err == nil && listed == t
	})
}

// CheckName decides before a name is resolved, since a DNS query can carry data too.
func (r Rules) CheckName(t Target) error {
	if t.Scope() == Never {
		return neverReachable(t)
	}
	if r.AllPublic || r.grants(t) {
		return nil
	}
	if t.Scope() == Local && !r.ListsLocal(t) {
		return notListed(t)
	}
	return catalog.Errorf(catalog.Denied, "network access to %s has not been granted", t).
		WithHint("Ask for it with mcpbox_request_network_access.")
}

// Check decides whether a request for t may be sent to the address that t resolved to.
func (r Rules) Check(t Target, address netip.Addr) error {
	if err := r.CheckName(t); err != nil {
		return err
	}
	dialled := Target{address.Unmap().String(), t.Port}
	listed := r.ListsLocal(t) || r.ListsLocal(dialled)
	switch scope := scopeOf(address); {
	case scope == Never:
		return neverReachable(dialled)
	case scope == Local && !listed:
		return notListed(dialled)
	case scope == Private && !listed && !r.grants(dialled):
		return catalog.Errorf(catalog.Denied, "%s is at the private address %s, which needs a grant of its own", t.Host, dialled.Host).
			WithHint("Ask for %s with mcpbox_request_network_access.", dialled.Host)
	}
	return nil
}

func neverReachable(t Target) error {
	return catalog.Errorf(catalog.Denied, "%s is a link-local, metadata or reserved address, which no tool may reach", t.Host)
}

func notListed(t Target) error {
	return catalog.Errorf(catalog.Denied, "%s is a loopback address, and network access to this machine is refused", t).
		WithHint("A person can list the exact host:port in the config's sandbox.allowLocal; then ask for it with mcpbox_request_network_access.")
}
