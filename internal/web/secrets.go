package web

import (
	"maps"
	"slices"

	"toolcrib/internal/crib"
)

// secretList is one server's secrets, or everyone's if Server is "".
type secretList struct {
	Server  string
	Secrets []crib.SecretInfo
}

// secretsOf also lists the keys that a server's entry names and nobody has set.
func (r *request) secretsOf(server string) (secretList, error) {
	secrets, err := r.crib.Secrets(r.ctx, server)
	entries := r.crib.Config().Servers
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		for _, key := range entries[name].Secrets() {
			listed := slices.ContainsFunc(secrets, func(s crib.SecretInfo) bool { return s.Server == name && s.Key == key })
			if !listed && (server == "" || server == name) {
				secrets = append(secrets, crib.SecretInfo{Server: name, Key: key, Description: "Named in the server's entry"})
			}
		}
	}
	return secretList{server, secrets}, err
}

func loadAllSecrets(r *request) (any, error) {
	list, err := r.secretsOf("")
	return struct{ Secrets secretList }{list}, err
}

// withSecrets adds the actions of the "secrets" template to a page's own.
func withSecrets(actions map[string]action) map[string]action {
	actions["set-secret"] = func(r *request) (reply, error) {
		key := r.postedWord("key")
		return reply{notice: "The secret " + key + " is set."}, r.crib.SetSecret(r.ctx, r.who(), r.postedWord("server"), key, r.posted("value"))
	}
	actions["add-secret"] = actions["set-secret"]
	actions["delete-secret"] = func(r *request) (reply, error) {
		key := r.posted("key")
		return reply{notice: "The secret " + key + " is deleted."}, r.crib.DeleteSecret(r.ctx, r.who(), r.posted("server"), key)
	}
	return actions
}
