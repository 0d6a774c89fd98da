package users

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"
)

// A subject is a user as one issuer knows them: the claims of a signed JWT, or the id in a "who am I" answer.
// The zero value is nobody.
type subject struct {
	issuer string
	claims string // the id, and then further claims in a fixed order, each after a zero byte
}

// differ reports whether two subjects of one issuer are different users. A claim that only one of them has says nothing.
func differ(claims, others string) bool {
	for claims != "" && others != "" {
		var one, other string
		one, claims, _ = strings.Cut(claims, "\x00")
		other, others, _ = strings.Cut(others, "\x00")
		if one != other && one != "" && other != "" {
			return true
		}
	}
	return false
}

func claimsOf(token string) gjson.Result {
	if !strings.HasPrefix(token, "eyJ") {
		return gjson.Result{}
	}
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 3 || parts[2] == "" {
		return gjson.Result{}
	}
	claims, _ := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	return gjson.ParseBytes(claims)
}

// subjectOf returns whom a JWT is about. A token that names no issuer is taken to be the application's own.
func subjectOf(token, application string) subject {
	claims := claimsOf(token)
	if !claims.IsObject() {
		return subject{}
	}
	all := claims.Map()
	id := cmp.Or(all["sub"].String(), all["user_id"].String(), all["userId"].String(), all["uid"].String())
	if id == "" || isNobody(id) {
		return subject{}
	}
	parts := []string{id}
	// Some servers give all users one sub, and some number the users of each tenant.
	for _, claim := range []string{"user_id", "userId", "uid", "username", "email", "tid", "tenant", "tenant_id", "org_id"} {
		parts = append(parts, all[claim].String())
	}
	return subject{cmp.Or(all["iss"].String(), application), strings.Join(parts, "\x00")}
}

// expiryOf returns when a JWT expires in Unix seconds, or 0.
func expiryOf(token string) int64 { return claimsOf(token).Get("exp").Int() }

// basicLogin reads HTTP Basic. Where that only wraps an API key, it returns the key and no name.
func (c Credential) basicLogin() (name, key string) {
	if c.scheme() != "basic" {
		return "", ""
	}
	plain, _ := base64.StdEncoding.DecodeString(c.Secret)
	name, password, _ := strings.Cut(string(plain), ":")
	switch normalizeName(name) {
	case "", "api", "apikey", "token", "oauth2", "xaccesstoken", "xtokenauth":
		return "", password
	}
	if looksRandom(name) || len(password) <= 1 || password == "x-oauth-basic" || password == "api_token" {
		return "", name
	}
	return name, ""
}

// profile returns what a credential itself says about its user.
func (c Credential) profile() profile {
	if name, _ := c.basicLogin(); isPlainName(name) {
		return profile{name: name}
	}
	if claims := claimsOf(c.Secret); claims.IsObject() {
		return profileInJSON(claims)
	}
	return profile{}
}
