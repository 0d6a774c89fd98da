package privacy

import (
	"bytes"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"strings"

	"belay/privacy/internal/decode"
	"belay/privacy/internal/detect"
)

// Keys make an engagement's handles and aliases from its salt.
type Keys struct{ salt, handle []byte }

// NewKeys returns the keys of a salt.
func NewKeys(salt []byte) Keys { return Keys{salt, derive(salt, nil, "belay:handle", sha256.Size)} }

func derive(material, salt []byte, info string, size int) []byte {
	pseudorandom := hmac.New(sha256.New, salt) // HKDF's first step, which FIPS mode would refuse for short names
	pseudorandom.Write(material)
	key, _ := hkdf.Expand(sha256.New, pseudorandom.Sum(nil), info, size) // fails only past 255 blocks
	return key
}

// Handle returns a secret's handle, or a host's alias. It is the same for every spelling.
func (k Keys) Handle(s Sighting) string {
	if s.Kind == Host {
		return "host-" + hex.EncodeToString(derive([]byte(s.Value()), k.salt, "burp-ai-agent:host", 6)) + ".local"
	}
	mac := hmac.New(sha256.New, k.handle)
	mac.Write([]byte(s.Value()))
	return strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil))[:detect.HandleLength])
}

// Value returns what all spellings of the secret or host have in common. It identifies, and is not for sending.
func (s Sighting) Value() string {
	plain := decode.Unescape([]byte(s.Spelling))
	if s.Kind == Host {
		return strings.ToLower(string(plain))
	}
	return string(spaced(plain))
}

// spaced makes one of a space and the plus that a form writes for it.
func spaced(v []byte) []byte { return bytes.ReplaceAll(v, []byte("+"), []byte(" ")) }
