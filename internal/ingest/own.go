package ingest

import (
	"belay/internal/httpmsg"
	"belay/internal/store"
)

func toModel(x httpmsg.Exchange) bool { return asksModel(httpmsg.Parse(x.Request)) }

func asksModel(request httpmsg.Message) bool { return request.Get("User-Agent") == httpmsg.ModelAgent }

// withheld reports whether a row is a request to a model. It keeps its place
// in the mirror, and has no exchange.
func withheld(item *store.Pulled) bool {
	return item.Row.Request != 0 && len(item.Exchange.Request) == 0
}
