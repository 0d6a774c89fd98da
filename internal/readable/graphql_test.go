package readable

import "testing"

func TestAQuerysOwnEscapesAreAsTheServerReadsThem(t *testing.T) {
	t.Parallel()
	x := redacted(t, post("application/json", `{"query":"{ find(text: \"a\\\"b\\n\") }"}`), answer("application/json", "{}"))
	wantIn(t, View(x, Options{}), `{ find(text: "a\"b\n") }`)
}

func TestAPersistedQueryInAURLIsNamed(t *testing.T) {
	t.Parallel()
	request := "GET /q?operationName=Feed&variables=%7B%22n%22%3A1%7D" +
		"&extensions=%7B%22persistedQuery%22%3A%7B%7D%7D HTTP/1.1\r\n\r\n"
	view := View(redacted(t, request, answer("application/json", "{}")), Options{})
	wantIn(t, view, "GraphQL persisted operation Feed", `variables={"n":1}`)
	wantNotIn(t, view, "query=")
}
