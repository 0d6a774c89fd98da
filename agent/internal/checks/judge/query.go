package judge

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"belay/internal/httpmsg"
)

func reads(request httpmsg.Message) bool {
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
