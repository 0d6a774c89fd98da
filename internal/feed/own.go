package feed

import (
	"belay/internal/httpmsg"
	"belay/internal/store"
)

// ModelAgent is the User-Agent of belay's requests to a model. With via_proxy
// they land in Burp's history, and must not come back from there: they hold the
// key, and each chat would be traffic for the next.
const ModelAgent = "belay-model-client"

func toModel(x httpmsg.Exchange) bool { return asksModel(httpmsg.Parse(x.Request)) }

func asksModel(request httpmsg.Message) bool { return request.Get("User-Agent") == ModelAgent }

// withheld reports whether a row is a request to a model. It keeps its place
// in the mirror, and has no exchange.
func withheld(item *store.Pulled) bool {
	return item.Row.Request != 0 && len(item.Exchange.Request) == 0
}
