package protocol

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	"toolcrib/internal/catalog"
)

// signer makes tokens that a client holds for us and cannot alter.
type signer []byte

// sign encodes a value. It opens only with the same binding: its purpose and its holder.
func (s signer) sign(value any, binding ...string) string {
	payload := base64.RawURLEncoding.EncodeToString(catalog.JSON(value))
	return payload + "." + s.signature(payload, binding)
}

func (s signer) open(token string, into any, binding ...string) bool {
	payload, signature, _ := strings.Cut(token, ".")
	if !hmac.Equal([]byte(signature), []byte(s.signature(payload, binding))) {
		return false
	}
	encoded, err := base64.RawURLEncoding.DecodeString(payload)
	return err == nil && json.Unmarshal(encoded, into) == nil
}

func (s signer) signature(payload string, binding []string) string {
	mac := hmac.New(sha256.New, s)
	mac.Write(catalog.JSON(binding))
	mac.Write([]byte(payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}
