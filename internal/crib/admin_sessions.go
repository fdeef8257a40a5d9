package crib

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// How long a way into the admin UI lasts.
const (
	LoginLinkLife = 10 * time.Minute
	SessionLife   = 7 * 24 * time.Hour
)

// Session is a person's login to the admin UI. Every process and replica honours it.
type Session struct {
	Token        string
	WithPassword bool
	// Address is where the request came from.
	Address string
}

// Who names the person for the audit log.
func (s Session) Who() string {
	if s.WithPassword {
		return "ui:password@" + s.Address
	}
	return "ui:link@" + s.Address
}

func (s Session) kind() store.TicketKind {
	if s.WithPassword {
		return store.PasswordSession
	}
	return store.LinkSession
}

// NewLoginToken makes the token of a one-time link. No MCP tool may reach it.
func (c *Crib) NewLoginToken(ctx context.Context, who string) (string, error) {
	token := rand.Text()
	if err := c.store.AddTicket(ctx, hashToken(token), store.OneTimeLink, time.Now().Add(LoginLinkLife)); err != nil {
		return "", storeError(err)
	}
	return token, c.Audit(ctx, who, "make login link", "admin UI", "")
}

// LogInWithLink spends a one-time link's token.
func (c *Crib) LogInWithLink(ctx context.Context, token, address string) (Session, error) {
	err := c.store.SpendTicket(ctx, hashToken(token), store.OneTimeLink)
	if errors.Is(err, store.ErrNotFound) {
		return Session{}, catalog.Errorf(catalog.Denied, "this link has been used, or has expired").WithHint(`Run "toolcrib ui" for a new one.`)
	} else if err != nil {
		return Session{}, storeError(err)
	}
	return c.beginSession(ctx, Session{Address: address})
}

// LogInWithPassword checks the password; see CheckPassword.
func (c *Crib) LogInWithPassword(ctx context.Context, password, address string) (Session, error) {
	if err := c.CheckPassword(ctx, password, address); err != nil {
		return Session{}, err
	}
	return c.beginSession(ctx, Session{WithPassword: true, Address: address})
}

func (c *Crib) beginSession(ctx context.Context, s Session) (Session, error) {
	s.Token = rand.Text()
	if err := c.store.AddTicket(ctx, hashToken(s.Token), s.kind(), time.Now().Add(SessionLife)); err != nil {
		return Session{}, storeError(err)
	}
	return s, c.Audit(ctx, s.Who(), "log in", "admin UI", "")
}

// SessionOf gives the session of a token, or a catalog.Denied error. It asks the
// database each time, so a logout holds everywhere at once.
func (c *Crib) SessionOf(ctx context.Context, token, address string) (Session, error) {
	kind, err := c.store.Ticket(ctx, hashToken(token))
	if errors.Is(err, store.ErrNotFound) || kind == store.OneTimeLink {
		return Session{}, catalog.Errorf(catalog.Denied, "you are not logged in")
	} else if err != nil {
		return Session{}, storeError(err)
	}
	return Session{token, kind == store.PasswordSession, address}, nil
}

// EndSession logs a person out.
func (c *Crib) EndSession(ctx context.Context, s Session) error {
	if err := c.store.SpendTicket(ctx, hashToken(s.Token), s.kind()); !errors.Is(err, store.ErrNotFound) {
		return storeError(err)
	}
	return nil
}

// Instance is a short public name that all processes of one toolcrib share, and no other has.
func (c *Crib) Instance(ctx context.Context) (string, error) {
	random, err := c.store.SigningKey(ctx, "instance")
	return hashToken(string(random))[:8], storeError(err)
}
