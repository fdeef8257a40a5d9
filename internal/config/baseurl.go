package config

import "strings"

// BaseURL is PublicURL without the "/mcp" or "/" that people put at its end.
func (h HTTP) BaseURL() string {
	return strings.TrimSuffix(strings.TrimSuffix(h.PublicURL, "/"), "/mcp")
}
