package judge

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
	"belay/internal/users"
)

// OnlyReads reports whether a request is a GET or a GraphQL query.
func OnlyReads(request httpmsg.Message) bool {
	return request.Method() == http.MethodGet || IsQuery(request)
}

// IsQuery reports whether a request is a GraphQL query, which only reads though it is a POST. It is false if any part
// of the request might be a mutation.
func IsQuery(request httpmsg.Message) bool {
	if request.Method() != http.MethodPost || !gjson.ValidBytes(request.Body) {
		return false
	}
	document := Document(string(request.Body))
	starts := strings.HasPrefix(document, "{") || strings.HasPrefix(document, "query") || strings.HasPrefix(document, "fragment")
	return starts && strings.HasSuffix(document, "}") && !gjson.Valid(document) &&
		!strings.Contains(document, "mutation") && !strings.Contains(document, "subscription ")
}

// Document returns the query in the body of a GraphQL request, without its variables.
func Document(body string) string { return strings.TrimSpace(gjson.Get(body, "query").Str) }

// LacksToken reports whether a request that was made from a captured one has lost a CSRF token on the way.
func LacksToken(captured, sent []byte) bool {
	count := func(raw []byte) (tokens int) {
		request := httpmsg.Parse(raw)
		for _, h := range request.Headers {
			if users.IsCSRF(h.Name) {
				tokens++
			}
		}
		for p := range request.Params() {
			if p.Type != httpmsg.InCookie && users.IsCSRF(p.Name) {
				tokens++
			}
		}
		return tokens
	}
	return count(sent) < count(captured)
}
