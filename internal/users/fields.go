package users

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
)

// maxForm bounds the bodies that are read for a login's fields or tokens.
const maxForm = 64 << 10

// fields holds values by the last word of their name, normalised: user[e_mail] is stored under email.
type fields map[string]string

// normalizeName puts a name in lower case, and drops dashes and underscores.
func normalizeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

func fieldsOf(request httpmsg.Message) fields {
	if len(request.Body) > maxForm {
		request.Body = nil
	}
	f := fields{}
	for p := range request.Params() {
		if p.Type != httpmsg.InCookie {
			f.add(p.Name, p.Value)
		}
	}
	return f
}

func smallBody(m httpmsg.Message) string {
	if len(m.Body) == 0 || len(m.Body) > maxForm {
		return ""
	}
	text, _ := m.Text()
	return strings.TrimSpace(string(text[:min(len(text), maxForm)]))
}

// fieldName returns the name under which fields holds a parameter.
func fieldName(name string) string {
	name = strings.TrimRight(name, "]")
	return normalizeName(name[strings.LastIndexAny(name, "[.$:@")+1:])
}

func (f fields) add(name, value string) {
	name = fieldName(name)
	if f[name] == "" {
		f[name] = value
	}
}

// addJSON adds the fields of a JSON object, unless the text was cut. It leaves out arrays, which tend to list other
// people's data.
func (f fields) addJSON(text string) {
	const deepest = 4
	var walk func(object gjson.Result, depth int)
	walk = func(object gjson.Result, depth int) {
		for name, value := range object.ForEach {
			if value.Type != gjson.JSON {
				f.add(name.Str, value.String())
			} else if value.IsObject() && depth < deepest {
				walk(value, depth+1)
			}
		}
	}
	if strings.HasSuffix(text, "}") {
		walk(gjson.Parse(text), 1)
	}
}

func (f fields) first(names ...string) string {
	for _, name := range names {
		if f[name] != "" {
			return f[name]
		}
	}
	return ""
}

// password returns the name of the field that holds a password to log in with, if there is one.
func (f fields) password() (found string) {
	for name, value := range f {
		named := slices.Contains([]string{"pass", "pw", "psw", "mdp", "pin", "clave", "parola", "sifre", "пароль", "密码"}, name) ||
			hasAnySuffix(name, "password", "passwd", "pwd", "passphrase", "passwort", "kennwort", "contrasena", "contraseña",
				"senha", "motdepasse", "wachtwoord", "haslo", "heslo", "losenord", "salasana")
		if named && value != "" && !containsAny(name, "new", "old", "confirm", "current", "show", "usable", "remember") {
			found = max(found, name) // any of them, but the same one each time
		}
	}
	return found
}

// findTersePassword gives the name "password" to a field that can be taken for one only in a request to a login's address.
func (f fields) findTersePassword() {
	for _, name := range []string{"p", "secret", "passcode"} {
		if f[name] != "" && f.password() == "" {
			f["password"] = f[name]
			delete(f, name)
		}
	}
}

// user returns the user name in a request, if the request has a password too.
func (f fields) user() string {
	if f.password() == "" {
		return ""
	}
	return f.first(
		"username", "user", "login", "email", "jusername", "userid", "loginid", "loginname", "userlogin", "useremail",
		"emailaddress", "usernameoremail", "identifier", "identity", "txtusername", "uname", "uid", "log", "account",
		"phone", "name", "u",
	)
}

// onlyOther returns the one field beside the password that could hold a user name, however it is called.
func (f fields) onlyOther() (found string) {
	password := f.password()
	if password == "" {
		return ""
	}
	for name, value := range f {
		if name == password || IsCSRF(name) || !isPlainName(value) || looksRandom(value) || len(value) < 2 ||
			containsAny(name, "submit", "button", "btn", "commit", "action", "remember", "lang", "token", "code") ||
			slices.Contains([]string{"on", "off", "true", "false", "yes", "no", "login"}, strings.ToLower(value)) {
			continue
		}
		if found != "" {
			return ""
		}
		found = value
	}
	return found
}

func (f fields) tenant() string {
	return f.first("tenant", "tenantid", "org", "orgid", "organization", "organisation", "company", "realm", "workspace", "domain")
}
