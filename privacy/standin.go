package privacy

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"strings"

	"belay/privacy/internal/detect"
)

// Marker returns the stand-in for a secret or for personal data. The handle may be empty. No other code spells out a marker.
func Marker(kind Kind, handle string) string {
	marker := detect.Kind(kind).Marker()
	if handle == "" {
		return marker
	}
	return marker[:len(marker)-1] + ":" + handle + "]"
}

// personalMarkers is a regular expression for the names in the markers of personal data.
const personalMarkers = `EMAIL|PHONE|CARD|IBAN|NATIONAL_ID|BIRTH_DATE|ADDRESS|NAME`

// MarkerPattern is a regular expression for any marker as belay writes it, with or without a handle.
const MarkerPattern = `\[(?:STRIPPED|REDACTED|JWT_REDACTED|` + personalMarkers + `)(?::\w+)?\]`

// AboutStandIns tells a model what the stand-ins in its input mean.
const AboutStandIns = "Markers such as [STRIPPED:handle] and [REDACTED:handle] stand for secrets, " +
	"[EMAIL:handle], [NAME:handle] and the like for personal data, and host-….local for hosts. They are not flaws. " +
	"Equal handles mean equal values."

// uniformAlias stands for any host, where a model could compare a real alias with another.
const uniformAlias = "host-000000000000.local"

// IsAlias reports whether name is a host's alias, in any letter case.
func IsAlias(name string) bool { return detect.IsAlias([]byte(name)) }

// Keys make an engagement's handles and aliases from its salt.
type Keys struct{ salt, handle []byte }

// NewKeys returns the keys of a salt.
func NewKeys(salt []byte) Keys { return Keys{salt, derive(salt, nil, "belay:handle", sha256.Size)} }

// derive is HKDF-SHA256.
func derive(material, salt []byte, info string, size int) []byte {
	pseudorandom := hmac.New(sha256.New, salt) // hkdf.Extract would refuse a short host name in FIPS mode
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
	if s.Kind.IsPersonal() { // or the handles would show that a password is someone's name
		mac.Write([]byte("personal\x00"))
	}
	mac.Write([]byte(s.Value()))
	return strings.ToLower(base32.StdEncoding.EncodeToString(mac.Sum(nil))[:detect.HandleLength])
}
