package web

import (
	"cmp"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/store"
)

func loadTokens(r *request) (any, error) {
	tokens, err := r.crib.Tokens(r.ctx)
	return struct {
		Tokens    []store.AccessToken
		Lifetimes []choice
	}{tokens, choices(r.posted("expires"), "never", "Never", "24h", "In a day", "720h", "In 30 days", "8760h", "In a year")}, err
}

func createToken(r *request) (reply, error) {
	lifetime, err := config.ParseDuration(cmp.Or(r.posted("expires"), "never"))
	if err != nil {
		return reply{}, catalog.Errorf(catalog.Invalid, "%w", err)
	}
	token, _, err := r.crib.CreateToken(r.ctx, r.who(), r.postedWord("name"), splitList(cmp.Or(r.postedWord("tools"), "*")), time.Duration(lifetime))
	if err != nil {
		return reply{}, err
	}
	clear(r.PostForm) // the form comes back empty
	return reply{outcome: verbatim(token)}, nil
}

func revokeToken(r *request) (reply, error) {
	return reply{notice: "The token is revoked."}, r.crib.RevokeToken(r.ctx, r.who(), r.posted("token"))
}
