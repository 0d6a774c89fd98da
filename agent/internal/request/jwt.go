package request

import (
	"encoding/base64"
	"errors"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

var jwtShape = regexp.MustCompile(`(ey[\w-]{6,})\.([\w-]{2,})\.([\w-]*)`)

// ChangesJWT reports whether Forge has anything to do.
func (e Edits) ChangesJWT() bool { return e.Alg != "" || len(e.Claims) > 0 }

// Forge edits the request's JWT wherever it stands: the one in Authorization, or
// else the first. With the algorithm none it loses its signature, and otherwise keeps the old one.
func (e Edits) Forge(r Request) (Request, error) {
	text := r.String()
	for _, parts := range jwtShape.FindAllStringSubmatch(r.Get("Authorization")+"\n"+text, -1) {
		header, claims := decodePart(parts[1]), decodePart(parts[2])
		if !gjson.Get(header, "alg").Exists() || !gjson.Valid(header) || !gjson.Valid(claims) {
			continue
		}
		claims, err := editJSON(claims, e.Claims)
		if err == nil && e.Alg != "" {
			header, err = editJSON(header, Fields{"alg": ValueOf(e.Alg)})
		}
		if err != nil {
			return r, err
		}
		if strings.EqualFold(e.Alg, "none") {
			parts[3] = ""
		}
		encode := base64.RawURLEncoding.EncodeToString
		return Read(strings.ReplaceAll(text, parts[0], encode([]byte(header))+"."+encode([]byte(claims))+"."+parts[3]))
	}
	return r, errors.New("the request carries no JWT that can be read; leave out jwtClaims and jwtAlg")
}

func decodePart(part string) string {
	text, _ := base64.RawURLEncoding.DecodeString(part) // what does not decode is no JSON either
	return string(text)
}
