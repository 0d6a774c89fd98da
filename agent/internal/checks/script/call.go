package script

import (
	"net/http"
	"slices"
	"strings"
)

func verb(text string) string {
	switch text = strings.ToUpper(text); text {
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
		return before[1].kind == quoted && before[2].is("(") && verb(before[1].text) != ""
	}
	if !before[0].is("(") || before[1].kind != word {
		return false
	}
	switch before[1].text {
	case "fetch", "$fetch", "axios", "ajax", "ky", "Request", "WebSocket", "EventSource", "useFetch", "useSWR":
		return true
	}
	return before[2].is(".") && verb(before[1].text) != ""
}

// methodOf returns the method of a call, if the script says, and the object that was called.
func (r *reader) methodOf(before [6]token) (method, client string) {
	switch method = verb(before[1].text); {
	case before[0].is(","):
		return method, ""
	case method != "":
		return method, "." + before[3].text
	case before[1].text == "axios":
		return r.methodAhead(), ".axios"
	case r.now.is(")"):
		return http.MethodGet, ""
	}
	return r.methodAhead(), ""
}

// methodAhead looks a little way into the options that follow an address.
func (r *reader) methodAhead() string {
	const reach = 200
	if !r.now.is(",") {
		return ""
	}
	ahead, depth := lexer{rest: r.rest[:min(len(r.rest), reach)], last: r.now}, 0
	for t := ahead.next(); t.kind != end && depth >= 0; t = ahead.next() {
		switch {
		case t.is("(") || t.is("{"):
			depth++
		case t.is(")") || t.is("}"):
			depth--
		case slices.Contains([]string{"method", "type"}, t.text) && ahead.next().is(":"):
			if method := verb(ahead.next().text); method != "" {
				return method
			}
		}
	}
	return ""
}
