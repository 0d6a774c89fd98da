package users

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"

	"belay/internal/needle"
)

// A page is what an HTML response shows of whether its reader is logged in.
type page struct {
	asksPassword bool
	form         loginForm // zero unless the page has a login form and no way to log out
	offersLogout bool
}

// A loginForm is a form with one password input and a text input before it. The names have passed through fieldName.
type loginForm struct{ user, password string }

// A pageReader reads pages. Most have neither of the words that it looks for, and are not parsed.
type pageReader struct {
	password needle.Needle
	logout   []needle.Needle
}

func newPageReader() pageReader {
	r := pageReader{password: needle.New("password")}
	for _, word := range []string{"logout", "log-out", "log_out", "signout", "sign-out", "sign_out", "logoff"} {
		r.logout = append(r.logout, needle.New(word))
	}
	return r
}

// read looks for a way to log out only if the page asks for a password, or if wantLogout is set.
func (r pageReader) read(body []byte, wantLogout bool) (p page) {
	p.asksPassword = follows(body, r.password, func(before []byte) bool {
		return bytes.HasSuffix(bytes.ToLower(bytes.TrimRight(before[max(0, len(before)-8):], `"'`)), []byte("type="))
	})
	if !p.asksPassword && !wantLogout {
		return p
	}
	for _, word := range r.logout {
		p.offersLogout = p.offersLogout || follows(body, word, endsInAddress)
	}
	if p.asksPassword && !p.offersLogout {
		p.form = loginFormIn(body)
	}
	return p
}

// follows reports whether a word stands anywhere after text that fits.
func follows(text []byte, word needle.Needle, fits func(before []byte) bool) bool {
	for at := 0; ; at++ {
		i := word.Index(text[at:])
		if i < 0 {
			return false
		}
		at += i
		if fits(text[:at]) {
			return true
		}
	}
}

// endsInAddress reports whether text ends within the address of a link or a form.
func endsInAddress(text []byte) bool {
	const longest = 200
	text = text[max(0, len(text)-longest):]
	quote := bytes.LastIndexAny(text, `"'<> `)
	return quote > 0 && hasAnySuffix(strings.ToLower(string(text[:quote])), "href=", "action=", "url=")
}

func loginFormIn(body []byte) (found loginForm) {
	var texts, passwords []string
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for {
		kind := tokens.Next()
		tag, _ := tokens.TagName()
		switch {
		case kind == html.ErrorToken || string(tag) == "form":
			if len(passwords) == 1 && len(texts) > 0 && len(texts) <= 2 {
				return loginForm{user: fieldName(likeliestUserInput(texts)), password: fieldName(passwords[0])}
			}
			if kind == html.ErrorToken {
				return loginForm{}
			}
			texts, passwords = nil, nil
		case string(tag) == "input":
			switch inputType, name := readInput(tokens); {
			case inputType == "password":
				passwords = append(passwords, name)
			case len(passwords) == 0 && (inputType == "" || inputType == "text" || inputType == "email" || inputType == "tel"):
				texts = append(texts, name)
			}
		}
	}
}

// likeliestUserInput returns no name if there are two inputs, since either may be a tenant's.
func likeliestUserInput(names []string) string {
	if len(names) > 1 {
		return ""
	}
	return names[0]
}

func readInput(tokens *html.Tokenizer) (inputType, name string) {
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		switch string(key) {
		case "type":
			inputType = strings.ToLower(string(value))
		case "name":
			name = string(value)
		}
	}
	return inputType, name
}
