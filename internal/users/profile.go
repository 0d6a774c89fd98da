package users

import (
	"cmp"
	"encoding/xml"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A profile is what a "who am I" answer, a login's answer or a token says about a user. Any part may be empty.
type profile struct {
	name, mail string
	label      string // a name that other accounts may have too
	id, role   string
}

func (p profile) isEmpty() bool { return p.name == "" && p.mail == "" && p.label == "" && p.id == "" }

// isPlainName reports whether a text can be a user's name or role. That leaves out a payload, and a key.
func isPlainName(text string) bool {
	const longest = 80
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && !strings.ContainsRune(`_.@+\ -`, r)
	}
	return strings.TrimSpace(text) != "" && utf8.RuneCountInString(text) <= longest && !strings.ContainsFunc(text, odd)
}

func isMail(name string) bool { return strings.Contains(name, "@") }

func isNobody(name string) bool {
	name = strings.ToLower(name)
	return name == "anon" || name == "0" || containsAny(name, "anonymous", "guest")
}

// profileOf reads the fields of one record, whose names have passed through normalizeName.
func profileOf(f fields) profile {
	plain := func(names ...string) string {
		for _, name := range names {
			if value := strings.TrimSpace(f[name]); isPlainName(value) && !looksRandom(value) {
				return value
			}
		}
		return ""
	}
	p := profile{
		name: plain("preferredusername", "username", "login", "loginname", "accountname", "uniquename", "handle", "slug",
			"benutzername", "benutzer", "usuario", "utilisateur", "identifiant", "utente", "gebruikersnaam", "uzytkownik"),
		mail:  plain("email", "mail", "emailaddress", "upn", "userprincipalname"),
		label: plain("name", "displayname"),
		id:    f.first("userid", "uid", "sub", "id", "pk", "uuid"),
		role:  plain("role", "rolename", "userrole"),
	}
	// The claim sub, or a field named user, holds a name on some servers, and on others an id or the token's purpose.
	if sub := plain("user", "sub"); p.name == "" && f.first("userid", "uid") == "" && isWordLike(sub) {
		p.name = sub
	}
	if isMail(p.name) {
		p.name, p.mail = "", cmp.Or(p.mail, p.name)
	}
	if !isMail(p.mail) {
		p.mail = ""
	}
	p.role = cmp.Or(p.role, f["roles"])
	for name, value := range f {
		flag := slices.Contains([]string{"admin", "superuser", "siteadmin"}, name) ||
			strings.HasPrefix(name, "is") && hasAnySuffix(name, "admin", "administrator", "superuser")
		if flag && (value == "true" || value == "1") {
			p.role = "admin"
		}
	}
	if isNobody(cmp.Or(p.name, p.mail, p.label, p.id)) || f.first("authenticated", "isauthenticated", "loggedin") == "false" {
		return profile{}
	}
	return p
}

func isWordLike(name string) bool {
	const mostDigits = 4
	digits := 0
	for _, r := range name {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	first, _ := utf8.DecodeRuneInString(name)
	generic := slices.Contains([]string{"user", "access", "refresh", "auth", "token", "session", "login", "api", "true", "false"},
		strings.ToLower(name))
	return isMail(name) || unicode.IsLetter(first) && digits <= mostDigits && !generic
}

// profileInJSON reads the user's record, which may stand in a wrapper such as {"data":{"user":…}}.
func profileInJSON(object gjson.Result) profile {
	f := fields{}
	var inner gjson.Result
	for key, value := range object.ForEach {
		name := normalizeName(key.Str[strings.LastIndexAny(key.Str, "/:")+1:]) // a claim's name may be a URL
		switch {
		case name == "roles" || name == "authorities" || name == "role" && value.Type == gjson.JSON:
			f["roles"] = rolesIn(value)
		case name == "realmaccess":
			f["roles"] = rolesIn(value.Get("roles"))
		case value.IsObject() && isWrapper(name) && (!inner.Exists() || name == "user"):
			inner = value
		case value.Type != gjson.JSON:
			f[name] = value.String()
		}
	}
	p := profileOf(f)
	if inner.Exists() && p.name == "" && p.mail == "" {
		if wrapped := profileInJSON(inner); !wrapped.isEmpty() {
			wrapped.role = cmp.Or(wrapped.role, p.role)
			return wrapped
		}
	}
	return p
}

func isWrapper(name string) bool {
	return slices.Contains([]string{
		"user", "data", "me", "viewer", "currentuser", "whoami", "identity", "account", "profile", "result", "attributes",
		"principal", "userinfo", "record", "ocs", "daten", "datos", "dados", "donnees", "dati", "dane", "benutzer", "usuario",
		"utilisateur", "utente",
	}, name)
}

// rolesIn joins the first few roles of a list, without those that Keycloak gives to everyone.
func rolesIn(list gjson.Result) string {
	const most = 3
	var roles []string
	for _, item := range list.Array() {
		role := cmp.Or(item.Str, item.Get("name").Str, item.Get("authority").Str)
		if isPlainName(role) && !looksRandom(role) && !hasAnyPrefix(role, "default-roles", "offline_access", "uma_auth") {
			roles = append(roles, role)
		}
	}
	return strings.Join(roles[:min(most, len(roles))], ", ")
}

// profileInXML reads the children of the root, or of a wrapper below it.
func profileInXML(text string) profile {
	f := fields{}
	var open []string
	decoder := xml.NewDecoder(strings.NewReader(text))
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return profileOf(f)
		}
		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, normalizeName(token.Name.Local))
		case xml.EndElement:
			open = open[:max(0, len(open)-1)]
		case xml.CharData:
			if n := len(open); n == 2 || n == 3 && isWrapper(open[1]) {
				f.add(open[n-1], strings.TrimSpace(string(token)))
			}
		}
	}
}

// asksWhoAmI reports whether a request asks for the record of whoever sends it.
func (e *exchange) asksWhoAmI() bool {
	if e.method == http.MethodPost && strings.Contains(e.route, "graphql") {
		_, selection, _ := strings.Cut(e.fields()["query"], "{")
		selection = strings.TrimSpace(selection)
		first := selection[:max(0, strings.IndexAny(selection, "{(:"))]
		return slices.Contains([]string{"me", "viewer", "currentuser", "whoami"}, normalizeName(strings.TrimSpace(first))) &&
			selection[len(first)] == '{'
	}
	before, last := splitLast(e.route)
	last = normalizeName(strings.TrimSuffix(strings.TrimSuffix(last, ".json"), ".xml"))
	switch last {
	case "me", "@me", "whoami", "userinfo", "currentuser", "myself", "ich", "moi", "yo":
		return (e.method == http.MethodGet || last == "userinfo") && !e.namesRecord()
	case "current", "self":
		return e.method == http.MethodGet && hasAnySuffix(before, "user", "users", "account", "accounts") && !e.namesRecord()
	case "user", "account", "profile", "session", "profil", "perfil", "profilo":
		return e.method == http.MethodGet && isAPIRoot(before) && !e.namesRecord()
	}
	return false
}

// splitLast cuts the last segment off a path.
func splitLast(path string) (before, last string) {
	path = strings.TrimSuffix(path, "/")
	i := strings.LastIndexByte(path, '/')
	return path[:max(0, i)], path[i+1:]
}

// isAPIRoot reports whether a path ends in a place such as /api/v1 or /my, and not in some record that has a user.
func isAPIRoot(path string) bool {
	before, last := splitLast(path)
	if version := strings.TrimPrefix(last, "v"); version != "" && strings.Trim(version, "0123456789.") == "" {
		return version != last || hasAnySuffix(before, "/api", "/rest")
	}
	return slices.Contains([]string{"", "api", "rest", "auth", "my", "me", "user", "account", "oauth", "oauth2"}, last)
}

// namesRecord reports whether the query says whose record is wanted.
func (e *exchange) namesRecord() bool {
	for name := range e.fields() {
		if name == "q" || name == "u" || hasAnySuffix(name, "id", "user", "name", "login", "mail", "sudo") {
			return true
		}
	}
	return false
}

// answeredProfile reads a successful response as a user's record.
func (e *exchange) answeredProfile() profile {
	if e.status/100 != 2 {
		return profile{}
	}
	body := smallBody(e.response)
	switch {
	case strings.HasPrefix(body, "{") && gjson.Valid(body):
		return profileInJSON(gjson.Parse(body))
	case strings.HasSuffix(e.mediaType, "/xml"):
		return profileInXML(body)
	}
	return profile{}
}
