package active

import (
	"slices"
	"strings"

	"belay/agent/internal/checks/local"
	"belay/agent/internal/request"
	"belay/internal/httpmsg"
)

// ChangesState reports whether sending a request again may change something, by its method or by how its URL reads.
func ChangesState(r request.Request) bool {
	return !slices.Contains([]string{"GET", "HEAD", "OPTIONS"}, r.Method) || local.ReadsLikeAction(pathOf(r), strings.Join(r.Headers, "\n"))
}

// pathOf returns the path and query, also of a request line with a whole URL.
func pathOf(r request.Request) string {
	return httpmsg.Message{Line: r.Method + " " + r.Target + " HTTP/1.1"}.Path()
}
