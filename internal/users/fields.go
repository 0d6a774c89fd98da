package users

import (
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

func (f fields) add(name, value string) {
	name = strings.TrimRight(name, "]")
	name = normalizeName(name[strings.LastIndexAny(name, "[.$:")+1:])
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

// user returns the user name in a request, if the request has a password too.
func (f fields) user() string {
	if f.first("password", "passwd", "pass", "pwd", "passphrase", "jpassword",
		"userpassword", "txtpassword", "loginpassword") == "" {
		return ""
	}
	return strings.TrimSpace(f.first(
		"username", "user", "login", "email", "jusername", "userid", "loginid", "loginname", "userlogin", "useremail",
		"emailaddress", "usernameoremail", "identifier", "txtusername", "uname", "uid", "log", "account", "phone", "name",
	))
}

func (f fields) tenant() string {
	return f.first("tenant", "tenantid", "org", "orgid", "organization", "organisation", "company", "realm", "workspace", "domain")
}
