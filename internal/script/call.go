package script

import (
	"net/http"
	"slices"
	"strings"
)

// httpMethodOf returns the HTTP method that a string or a function's name stands for, or "".
func httpMethodOf(text string) string {
	text = strings.ToUpper(text)
	switch text {
	case http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodHead:
		return text
	case "GETJSON":
		return http.MethodGet
	case "SENDBEACON":
		return http.MethodPost
	}
	return ""
}

// isCall reports whether what follows these tokens is the address of a request.
func isCall(before [6]token) bool {
	if before[0].is(",") { // xhr.open("GET", …
		return before[1].kind == quoted && before[2].is("(") && httpMethodOf(before[1].text) != ""
	}
	if !before[0].is("(") || before[1].kind != word {
		return false
	}
	switch before[1].text {
	case "fetch", "$fetch", "axios", "ajax", "ky", "Request", "WebSocket", "EventSource", "useFetch", "useSWR":
		return true
	}
	return before[2].is(".") && httpMethodOf(before[1].text) != ""
}

// methodOf returns the method of a call, if the script says, and the object that was called.
func (p *parser) methodOf(before [6]token) (method, client string) {
	method = httpMethodOf(before[1].text)
	switch {
	case before[0].is(","):
		return method, ""
	case method != "":
		return method, "." + before[3].text
	case before[1].text == "axios":
		return p.methodAhead(), ".axios"
	case p.current.is(")"):
		return http.MethodGet, ""
	}
	return p.methodAhead(), ""
}

// methodAhead looks a little way into the options that follow an address.
func (p *parser) methodAhead() string {
	const lookAhead = 200
	if !p.current.is(",") {
		return ""
	}
	ahead := lexer{rest: p.rest[:min(len(p.rest), lookAhead)], last: p.current}
	depth := 0
	for t := ahead.next(); t.kind != endOfInput && depth >= 0; t = ahead.next() {
		switch {
		case t.is("(") || t.is("{"):
			depth++
		case t.is(")") || t.is("}"):
			depth--
		case slices.Contains([]string{"method", "type"}, t.text) && ahead.next().is(":"):
			if method := httpMethodOf(ahead.next().text); method != "" {
				return method
			}
		}
	}
	return ""
}
