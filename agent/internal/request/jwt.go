package request

import (
	"encoding/base64"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/lazyregexp"
)

var jwtShape = lazyregexp.New(`(ey[\w-]{6,})\.([\w-]{2,})\.([\w-]*)`)

// A jwt is a token as a request has it. Its header and its claims are decoded.
type jwt struct{ written, header, claims, signature string }

// findJWT returns the request's JWT, which is the one in Authorization or else the first.
func (r Request) findJWT() (jwt, bool) {
	for _, parts := range jwtShape().FindAllStringSubmatch(r.Get("Authorization")+"\n"+r.String(), -1) {
		t := jwt{written: parts[0], header: decodePart(parts[1]), claims: decodePart(parts[2]), signature: parts[3]}
		if gjson.Get(t.header, "alg").Exists() && gjson.Valid(t.header) && gjson.Valid(t.claims) {
			return t, true
		}
	}
	return jwt{}, false
}

// HasSignedJWT reports whether the head of a request holds a JWT with a signature.
func (r Request) HasSignedJWT() bool {
	r.Body = ""
	t, found := r.findJWT()
	return found && t.signature != ""
}

// changeJWT replaces every copy of the request's JWT.
func changeJWT(r Request, change func(jwt) (string, error)) (Request, error) {
	t, found := r.findJWT()
	if !found {
		return r, errors.New("the request carries no JWT that can be read; leave out jwtClaims and jwtAlg")
	}
	changed, err := change(t)
	if err != nil {
		return r, err
	}
	return Read(strings.ReplaceAll(r.String(), t.written, changed))
}

// ChangesJWT reports whether Forge has anything to do.
func (e Edits) ChangesJWT() bool { return e.Alg != "" || len(e.Claims) > 0 }

// Forge edits the request's JWT. With the algorithm none it loses its signature, and otherwise it keeps the old one.
func (e Edits) Forge(r Request) (Request, error) {
	return changeJWT(r, func(t jwt) (string, error) {
		claims, err := editJSON(t.claims, e.Claims)
		if err == nil && e.Alg != "" {
			t.header, err = editJSON(t.header, Fields{"alg": ValueOf(e.Alg)})
		}
		if strings.EqualFold(e.Alg, "none") {
			t.signature = ""
		}
		encode := base64.RawURLEncoding.EncodeToString
		return encode([]byte(t.header)) + "." + encode([]byte(claims)) + "." + t.signature, err
	})
}

// CutJWTSignature takes the signature off the request's JWT, and changes nothing else in it.
func CutJWTSignature(r Request) (Request, error) {
	return changeJWT(r, func(t jwt) (string, error) { return strings.TrimSuffix(t.written, t.signature), nil })
}

// SpoilJWT puts a word in the place of the request's JWT.
func SpoilJWT(r Request) (Request, error) {
	return changeJWT(r, func(jwt) (string, error) { return "belay", nil })
}

func decodePart(part string) string {
	text, _ := base64.RawURLEncoding.DecodeString(part) // a part that does not decode fails later, as JSON
	return string(text)
}
